/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The views, which docs/database.md describes. Each is one plain join, which SQLite merges into
 * the reader's query. Behind a UNION or a GROUP BY, a condition such as `time = (SELECT ...)`
 * would no longer reach the indexes. A column that is a subquery costs nothing unless it is used.
 */
#include "event_db_plugins/sqlite/schema/views.h"

#include "event_db_plugins/sqlite/schema/schema.h"

/* clang-format off */
#define PORT_COLUMNS "port.guid AS guid, port.number AS port, node.name AS node_name"
#define NAMED_PORTS "node JOIN port ON port.guid = node.guid"
#define NAME_OF(guid) "(SELECT name FROM node AS named WHERE named.guid = " guid ")"
#define LINK_COLUMNS \
	"port_guid, node.type AS node_type, lid, state, width, speed, bytes_per_s, peer_guid," \
	" peer_port, " NAME_OF("peer_guid") " AS peer_name, widths_supported, speeds_supported"
#define LINK_IN(period, column) \
	"(SELECT " column " FROM link WHERE link.port = port.id AND since <= " period \
	" ORDER BY since DESC LIMIT 1)"
#define PEER_IN(period) \
	LINK_IN(period, "peer_guid") " AS peer_guid, " \
	LINK_IN(period, "peer_port") " AS peer_port," \
	LINK_IN(period, NAME_OF("peer_guid")) " AS peer_name"

static const char topology_views[] =
	"CREATE VIEW ports AS SELECT " PORT_COLUMNS ", " LINK_COLUMNS
	" FROM " NAMED_PORTS " CROSS JOIN link ON link.port = port.id"
	"  AND link.since = (SELECT max(since) FROM link AS l WHERE l.port = port.id)"
	" WHERE port.listed;"

	"CREATE VIEW port_history AS SELECT " PORT_COLUMNS ", time,"
	" (SELECT time FROM link AS next WHERE next.port = port.id AND next.since > link.since"
	"  ORDER BY since LIMIT 1) AS until, " LINK_COLUMNS
	" FROM " NAMED_PORTS " CROSS JOIN link ON link.port = port.id;"

	/* A row for each cable, by its key: this is ibpm_port_is_cable_key() in SQL. */
	"CREATE VIEW links AS SELECT guid, port, node_name, node_type, peer_guid, peer_port,"
	" peer_name, (SELECT type FROM node WHERE node.guid = a.peer_guid) AS peer_type,"
	" state, width, speed, bytes_per_s FROM ports AS a"
	" WHERE peer_guid IS NOT NULL AND ((guid, port) <= (peer_guid, peer_port) OR NOT EXISTS"
	"  (SELECT 1 FROM ports AS b WHERE b.guid = a.peer_guid AND b.port = a.peer_port"
	"   AND b.peer_guid = a.guid AND b.peer_port = a.port));";

/* A period is in one tier, so at most one of the three tables has the port's row. */
#define JOIN_TIER(table, tier) \
	" LEFT JOIN " table ".key = iif(period.tier = " #tier "," \
	" (period.id << " IBPM_SQL_NUMBER(IBPM_SQL_PORT_BITS) ") + port.id, NULL)"
#define SAMPLED(column) "s." column ", m." column ", h." column
#define NO_SAMPLE "coalesce(" SAMPLED("key") ") IS NULL"
#define SECONDS "((period.ns + iif(" NO_SAMPLE ", 0, coalesce(" SAMPLED("skew_ns") "))) / 1e9)"
#define COUNT "coalesce(" SAMPLED("@") ", iif((idle.counters >> #) & 1, 0, NULL))"
#define UTILISATION(way, id) \
	"coalesce(" SAMPLED(way "_bytes") ", iif((idle.counters >> " #id ") & 1, 0, NULL))" \
	" / " SECONDS " / " LINK_IN("period.id", "bytes_per_s") " AS " way "_utilisation"

_Static_assert(IBPM_XMIT_BYTES == 0 && IBPM_RCV_BYTES == 1, "port_rates has these as numbers");

static const char port_rates_view[] =
	"CREATE VIEW port_rates AS SELECT " PORT_COLUMNS ", period.time AS time,"
	" " SECONDS " AS seconds"
	" {rated:, " COUNT " / " SECONDS " AS @_per_s}"
	" {rated:, " COUNT " AS @}"
	" {rated:, coalesce(m.peak_@ + 0.0, h.peak_@ + 0.0, " COUNT " / " SECONDS ")"
	"  AS peak_@_per_s},"
	" " UTILISATION("xmit", 0) ", " UTILISATION("rcv", 1) ","
	" coalesce(" SAMPLED("lower_bound") ", 0) AS lower_bound,"
	" " PEER_IN("period.id") ", period.id AS sweep"
	" FROM " NAMED_PORTS " CROSS JOIN period"
	JOIN_TIER("sample AS s ON s", 0)
	JOIN_TIER("minute_sample AS m ON m", 1)
	JOIN_TIER("hour_sample AS h ON h", 2)
	" LEFT JOIN idle ON idle.port = port.id AND idle.since = iif(" NO_SAMPLE ","
	"  (SELECT max(since) FROM idle AS i WHERE i.port = port.id AND since <= period.id), NULL)"
	" WHERE coalesce(" SAMPLED("key") ", idle.counters);";

#define OF_NODE(value) \
	"(SELECT " value " FROM port_rates AS r WHERE r.guid = node.guid AND r.sweep = period.id)"
#define ROLLUP_VIEW(name, scope) \
	"CREATE VIEW " name " AS SELECT time, rollup.ns / 1e9 AS seconds {rated:, @_per_s}" \
	" {rated:, @} {rated:, peak_@_per_s}, errors, period.id AS sweep" \
	" FROM period CROSS JOIN rollup ON rollup.period = period.id AND scope = " #scope ";"

static const char summary_views[] =
	"CREATE VIEW current_rates AS SELECT guid, port, node_name, time, seconds"
	" {rated:, @_per_s}, xmit_utilisation, rcv_utilisation, lower_bound,"
	" peer_guid, peer_port, peer_name"
	" FROM port_rates WHERE sweep = (SELECT max(id) FROM period);"

	"CREATE VIEW node_rates AS SELECT guid, name AS node_name, type AS node_type, time,"
	" " OF_NODE("count(*)") " AS ports"
	" {rated:, " OF_NODE("sum(@_per_s)") " AS @_per_s}"
	" {rated:, " OF_NODE("sum(@)") " AS @}, period.id AS sweep"
	" FROM node CROSS JOIN period WHERE EXISTS " OF_NODE("1") ";"

	ROLLUP_VIEW("fabric_rates", 0)
	ROLLUP_VIEW("fabric_hca_rates", 1);

static const char other_views[] =
	"CREATE VIEW port_totals AS SELECT " PORT_COLUMNS ", time, epoch, stale,"
	" lower_bound != 0 AS lower_bound {all:, @}"
	" FROM " NAMED_PORTS " JOIN total ON total.port = port.id;"

	"CREATE VIEW port_errors AS SELECT " PORT_COLUMNS ", time, counter.name AS counter,"
	" increase, " PEER_IN("rise.period")
	" FROM " NAMED_PORTS " JOIN rise ON rise.port = port.id"
	" CROSS JOIN counter ON counter.id = rise.counter;"

	"CREATE VIEW events AS SELECT time, event.type AS type, severity, event.guid AS guid, port,"
	" message, node.name AS node_name, peer_guid, peer_port,"
	" " NAME_OF("peer_guid") " AS peer_name, value, id"
	" FROM event LEFT JOIN node ON node.guid = event.guid;"

	"CREATE VIEW sweeps AS SELECT time, duration_ns / 1e9 AS seconds, mads, ports,"
	" ports_missed, interval_ns / 1e9 AS interval, epoch, id FROM sweep;";
/* clang-format on */

void ibpm_sql_create_views(struct ibpm_sql *db)
{
	ibpm_sql_exec(db, topology_views);
	ibpm_sql_exec(db, port_rates_view);
	ibpm_sql_exec(db, summary_views);
	ibpm_sql_exec(db, other_views);
}
