/* SPDX-License-Identifier: BSD-2-Clause */
/* The private tables of version 1. This SQL never changes: version2.c builds on it. */
#include "event_db_plugins/sqlite/schema/schema.h"

_Static_assert(IBPM_COUNTER_COUNT == 25, "a new counter needs a new schema version");

/* clang-format off */
static const char topology_tables[] =
	"CREATE TABLE node(guid TEXT PRIMARY KEY, name TEXT, type TEXT) WITHOUT ROWID;"
	"CREATE INDEX node_by_name ON node(name);"

	/* Every port that history refers to. `listed`: it is in the newest snapshot. */
	"CREATE TABLE port(id INTEGER PRIMARY KEY, guid TEXT NOT NULL, number INTEGER NOT NULL,"
	" listed INTEGER NOT NULL, UNIQUE(guid, number));"

	/*
	 * A row holds from period `since` until the port's next row. One that was replaced before
	 * that period's sweep has a fraction in `since`. With a NULL state, the port was unlisted.
	 */
	"CREATE TABLE link(port INTEGER, since INTEGER, time REAL, port_guid TEXT, lid INTEGER,"
	" state TEXT, width INTEGER, speed TEXT, bytes_per_s INTEGER, peer_guid TEXT,"
	" peer_port INTEGER, widths_supported INTEGER, speeds_supported INTEGER,"
	" PRIMARY KEY(port, since)) WITHOUT ROWID;";

#define MERGED_SAMPLES(table) \
	"CREATE TABLE " table "(key INTEGER PRIMARY KEY, skew_ns INTEGER, lower_bound INTEGER" \
	" {rated:, @ INTEGER} {rated:, peak_@ INTEGER});"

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

	/*
	 * A period is the time that samples cover: one sweep, or several merged under the last
	 * one's id. Ids give the order and clock_ns the age, because the wall clock may step.
	 * `untimed`: some sample's interval is unknown.
	 */
	"CREATE TABLE period(id INTEGER PRIMARY KEY, time REAL, ns INTEGER NOT NULL,"
	" tier INTEGER NOT NULL, clock_ns INTEGER NOT NULL,"
	" bytes INTEGER NOT NULL, untimed INTEGER NOT NULL);"
	"CREATE INDEX period_by_time ON period(time);"
	"CREATE INDEX period_by_tier ON period(tier);"

	"CREATE TABLE rollup(period INTEGER, scope INTEGER, ns INTEGER, errors REAL"
	" {rated:, @ REAL} {rated:, @_per_s REAL} {rated:, peak_@_per_s REAL},"
	" PRIMARY KEY(period, scope)) WITHOUT ROWID;"

	/*
	 * From here on, these tables are only read and pruned: version 2 stores samples and errors
	 * elsewhere. A key is the period's id and then the port's. The port's own interval is
	 * period.ns + skew_ns.
	 */
	"CREATE TABLE sample(key INTEGER PRIMARY KEY, skew_ns INTEGER, lower_bound INTEGER"
	" {rated:, @ INTEGER});"
	MERGED_SAMPLES("minute_sample")
	MERGED_SAMPLES("hour_sample")

	/*
	 * What the lack of a sample means, from period `since` until the port's next row: this
	 * mask of counters was read and had not moved. With 0 or no row, the port has no rate.
	 */
	"CREATE TABLE idle(port INTEGER, since INTEGER, counters INTEGER NOT NULL,"
	" PRIMARY KEY(port, since)) WITHOUT ROWID;"
	"CREATE INDEX idle_by_since ON idle(since);"

	"CREATE TABLE rise(id INTEGER PRIMARY KEY, time REAL, port INTEGER NOT NULL,"
	" counter INTEGER NOT NULL, increase INTEGER NOT NULL, period INTEGER NOT NULL);"
	"CREATE INDEX rise_by_time ON rise(time);"
	"CREATE INDEX rise_by_port ON rise(port, time);";

static const char log_tables[] =
	/* A sweep has the same id as the period that it ends. */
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

#define PERIOD_SPACE(sign, row) \
	" UPDATE space SET bytes = bytes " sign " (" row ".bytes + " \
	IBPM_SQL_NUMBER(IBPM_SQL_PERIOD_BYTES) ") WHERE part = " row ".tier;"
#define EVENT_SPACE(sign, row) \
	" UPDATE space SET bytes = bytes " sign \
	" (ifnull(length(CAST(" row ".message AS BLOB)), 0)" \
	" + " IBPM_SQL_NUMBER(IBPM_SQL_EVENT_BYTES) ") WHERE part = 4;"
#define QUEUE_CHANGES(table, is_link) \
	"CREATE TRIGGER " table "_changed AFTER INSERT ON " table \
	" WHEN EXISTS (SELECT 1 FROM " table " WHERE port = new.port AND since < new.since)" \
	" BEGIN INSERT INTO change VALUES(NULL, " #is_link ", new.port, new.since); END;" \
	"CREATE TRIGGER " table "_pruned AFTER DELETE ON change WHEN old.is_link = " #is_link \
	" BEGIN DELETE FROM " table " WHERE port = old.port AND since < old.since; END;"

_Static_assert(IBPM_SQL_EVENTS == 4, "the table `space` has this as a number");

static const char retention_tables[] =
	/* About how much each tier and the events take. */
	"CREATE TABLE space(part INTEGER PRIMARY KEY, bytes INTEGER NOT NULL);"
	"INSERT INTO space VALUES(0, 0), (1, 0), (2, 0), (4, 0);"
	"CREATE TRIGGER period_added AFTER INSERT ON period BEGIN" PERIOD_SPACE("+", "new") " END;"
	"CREATE TRIGGER period_gone AFTER DELETE ON period BEGIN" PERIOD_SPACE("-", "old") " END;"
	"CREATE TRIGGER period_merged AFTER UPDATE ON period"
	" BEGIN" PERIOD_SPACE("-", "old") PERIOD_SPACE("+", "new") " END;"
	"CREATE TRIGGER event_added AFTER INSERT ON event BEGIN" EVENT_SPACE("+", "new") " END;"
	"CREATE TRIGGER event_gone AFTER DELETE ON event BEGIN" EVENT_SPACE("-", "old") " END;"

	/*
	 * The `link` and `idle` rows that ended an earlier one, oldest first. Deleting from here
	 * deletes that earlier row, so a port never loses the one that holds now.
	 */
	"CREATE TABLE change(id INTEGER PRIMARY KEY, is_link INTEGER, port INTEGER, since INTEGER);"
	QUEUE_CHANGES("link", 1)
	QUEUE_CHANGES("idle", 0);

static const char identity[] =
	"PRAGMA application_id = " IBPM_SQL_NUMBER(IBPM_SQL_APPLICATION_ID) ";"
	"PRAGMA user_version = 1";
/* clang-format on */

void ibpm_sql_create_version_1(struct ibpm_sql *db)
{
	ibpm_sql_exec(db, topology_tables);
	ibpm_sql_exec(db, counter_tables);
	ibpm_sql_exec(db, log_tables);
	ibpm_sql_exec(db, retention_tables);
	ibpm_sql_exec(db, identity);
}

void ibpm_sql_create_event_position(struct ibpm_sql *db)
{
	ibpm_sql_exec(db, "CREATE TABLE IF NOT EXISTS event_position(id INTEGER PRIMARY KEY,"
			  " stream INTEGER NOT NULL UNIQUE, sequence INTEGER NOT NULL)");
}
