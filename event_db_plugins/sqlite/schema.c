/* SPDX-License-Identifier: BSD-2-Clause */
/* The schema. docs/database.md describes the views. */
#include "schema.h"

#define QUOTE(text) #text
#define NUMBER(macro) QUOTE(macro)

_Static_assert(IBPM_COUNTER_COUNT == 25, "a new counter needs a new schema version");

/* clang-format off */
static const char topology_tables[] =
	"CREATE TABLE node(guid TEXT PRIMARY KEY, name TEXT, type TEXT) WITHOUT ROWID;"
	"CREATE INDEX node_by_name ON node(name);"

	/* Every port that history refers to. `listed`: it is in the newest snapshot. */
	"CREATE TABLE port(id INTEGER PRIMARY KEY, guid TEXT NOT NULL, number INTEGER NOT NULL,"
	" listed INTEGER NOT NULL, UNIQUE(guid, number));"

	/* A row holds from period `since` until the port's next row. */
	"CREATE TABLE link(port INTEGER, since INTEGER, time REAL, port_guid TEXT, lid INTEGER,"
	" state TEXT, width INTEGER, speed TEXT, bytes_per_s INTEGER, peer_guid TEXT,"
	" peer_port INTEGER, widths_supported INTEGER, speeds_supported INTEGER,"
	" PRIMARY KEY(port, since)) WITHOUT ROWID;";

static const char counter_tables[] =
	"CREATE TABLE counter(id INTEGER PRIMARY KEY, name TEXT NOT NULL);"
	"{all:INSERT INTO counter VALUES(#, '@');}"

	/*
	 * The newest totals, and what the next differences start from: they are committed
	 * together, so no count is lost or repeated. A port that answers in part has counts that
	 * no sample holds yet; those are `unsampled`, and they began at mono_ns.
	 */
	"CREATE TABLE total(port INTEGER PRIMARY KEY, time REAL, epoch INTEGER, stale INTEGER,"
	" lower_bound INTEGER, series INTEGER, mono_ns INTEGER"
	" {all:, @ INTEGER} {rated:, unsampled_@ INTEGER});"

	/* What samples cover. Ids give the order, because the wall clock may step back. */
	"CREATE TABLE period(id INTEGER PRIMARY KEY, time REAL, ns INTEGER NOT NULL);"
	"CREATE INDEX period_by_time ON period(time);"

	/*
	 * Differences. With the period in the key's high bits a sweep only appends, old periods
	 * are one range, and no index is needed. The port's own interval is period.ns + skew_ns.
	 */
	"CREATE TABLE sample(key INTEGER PRIMARY KEY, skew_ns INTEGER, lower_bound INTEGER"
	" {rated:, @ INTEGER});"

	/*
	 * What the lack of a sample means, from period `since` until the port's next row: this
	 * mask of counters was read and had not moved. With 0 or no row, the port has no rate.
	 */
	"CREATE TABLE idle(port INTEGER, since INTEGER, counters INTEGER NOT NULL,"
	" PRIMARY KEY(port, since)) WITHOUT ROWID;"

	"CREATE TABLE rise(id INTEGER PRIMARY KEY, time REAL, port INTEGER NOT NULL,"
	" counter INTEGER NOT NULL, increase INTEGER NOT NULL);"
	"CREATE INDEX rise_by_time ON rise(time);"
	"CREATE INDEX rise_by_port ON rise(port, time);";

static const char log_tables[] =
	/* Its id is also that of the period that it ends. */
	"CREATE TABLE sweep(id INTEGER PRIMARY KEY, time REAL, epoch INTEGER, number INTEGER,"
	" mono_ns INTEGER, duration_ns INTEGER, interval_ns INTEGER, mads INTEGER, ports INTEGER,"
	" ports_missed INTEGER);"
	"CREATE INDEX sweep_by_time ON sweep(time);"

	"CREATE TABLE event(id INTEGER PRIMARY KEY, time REAL, type TEXT, severity TEXT,"
	" guid TEXT, port INTEGER, peer_guid TEXT, peer_port INTEGER, counters INTEGER,"
	" value INTEGER, message TEXT);"
	"CREATE INDEX event_by_time ON event(time);"
	"CREATE INDEX event_by_guid ON event(guid, time) WHERE guid IS NOT NULL;"
	"CREATE INDEX event_by_peer ON event(peer_guid, time) WHERE peer_guid IS NOT NULL;";

#define PORT_COLUMNS "port.guid AS guid, port.number AS port, node.name AS node_name"
#define NAMED_PORTS "node JOIN port ON port.guid = node.guid"
#define LINK_IN_PERIOD(column) \
	"(SELECT " column " FROM link WHERE link.port = port.id AND since <= period.id" \
	" ORDER BY since DESC LIMIT 1) AS " column
#define SAMPLE_SECONDS "((period.ns + iif(sample.key IS NULL, 0, sample.skew_ns)) / 1e9)"
#define SAMPLE_COUNT "coalesce(sample.@, iif((idle.counters >> #) & 1, 0, NULL))"

/*
 * Each view is one plain join, which SQLite merges into the reader's query. Behind a UNION or a
 * GROUP BY, a condition such as `time = (SELECT ...)` would no longer reach the indexes.
 */
static const char views[] =
	"CREATE VIEW ports AS SELECT " PORT_COLUMNS ", port_guid, node.type AS node_type, lid,"
	" state, width, speed, bytes_per_s, peer_guid, peer_port,"
	" (SELECT name FROM node AS peer WHERE peer.guid = peer_guid) AS peer_name"
	" FROM " NAMED_PORTS " CROSS JOIN link ON link.port = port.id"
	"  AND link.since = (SELECT max(since) FROM link AS l WHERE l.port = port.id)"
	" WHERE port.listed;"

	"CREATE VIEW port_totals AS SELECT " PORT_COLUMNS ", time, epoch, stale,"
	" lower_bound != 0 AS lower_bound {all:, @}"
	" FROM " NAMED_PORTS " JOIN total ON total.port = port.id;"

	"CREATE VIEW port_rates AS SELECT " PORT_COLUMNS ", period.time AS time,"
	" " SAMPLE_SECONDS " AS seconds"
	" {rated:, " SAMPLE_COUNT " / " SAMPLE_SECONDS " AS @_per_s}"
	" {rated:, " SAMPLE_COUNT " AS @},"
	" coalesce(sample.lower_bound, 0) AS lower_bound,"
	" " LINK_IN_PERIOD("peer_guid") ", " LINK_IN_PERIOD("peer_port")
	" FROM " NAMED_PORTS " CROSS JOIN period"
	" LEFT JOIN sample ON sample.key = (period.id << " NUMBER(IBPM_SQL_PORT_BITS) ") + port.id"
	" LEFT JOIN idle ON idle.port = port.id AND idle.since = iif(sample.key IS NULL,"
	"  (SELECT max(since) FROM idle AS i WHERE i.port = port.id AND since <= period.id), NULL)"
	" WHERE coalesce(sample.key, idle.counters);"

	"CREATE VIEW port_errors AS SELECT " PORT_COLUMNS ", time, counter.name AS counter, increase"
	" FROM " NAMED_PORTS " JOIN rise ON rise.port = port.id"
	" CROSS JOIN counter ON counter.id = rise.counter;"

	"CREATE VIEW events AS SELECT time, event.type AS type, severity, event.guid AS guid, port,"
	" message, node.name AS node_name, peer_guid, peer_port, value, id"
	" FROM event LEFT JOIN node ON node.guid = event.guid;"

	"CREATE VIEW sweeps AS SELECT time, duration_ns / 1e9 AS seconds, mads, ports,"
	" ports_missed, interval_ns / 1e9 AS interval, epoch, id FROM sweep;";

static const char identity[] =
	"PRAGMA application_id = " NUMBER(IBPM_SQL_APPLICATION_ID) ";"
	"PRAGMA user_version = " NUMBER(IBPM_SQL_SCHEMA_VERSION);
/* clang-format on */

void ibpm_sql_create_schema(struct ibpm_sql *db)
{
	ibpm_sql_exec(db, topology_tables);
	ibpm_sql_exec(db, counter_tables);
	ibpm_sql_exec(db, log_tables);
	ibpm_sql_exec(db, views);
	ibpm_sql_exec(db, identity);
}
