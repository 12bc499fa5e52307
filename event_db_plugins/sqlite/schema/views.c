/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The views, which ibpm-sql(7) describes. Most are one plain join, which SQLite merges into
 * the reader's query. Behind a GROUP BY, a condition such as `time = (SELECT ...)`
 * would no longer reach the indexes. A column that is a subquery costs nothing unless it is used.
 */
#include <stdio.h>

#include <ibpm/diagnostics.h>
#include <ibpm/incidents.h>

#include "common/util/base.h"
#include "common/util/text.h"
#include "event_db_plugins/sqlite/schema/rounds.h"
#include "event_db_plugins/sqlite/schema/samples_view.h"
#include "event_db_plugins/sqlite/schema/schema.h"
#include "event_db_plugins/sqlite/schema/views.h"

/* clang-format off */
#define PORT_COLUMNS "port.guid AS guid, port.number AS port, node.name AS node_name"
#define NAMED_PORTS "node JOIN port ON port.guid = node.guid"
#define NAME_OF(guid) "(SELECT name FROM node AS named WHERE named.guid = " guid ")"
/* A node that only version 1 saw has no host stored, and an HCA then goes by its name's first word. */
#define HOST \
	"ifnull(host, CASE node.type WHEN 'hca'" \
	" THEN substr(node.name, 1, instr(replace(node.name, '.', ' ') || ' ', ' ') - 1) ELSE node.name END)"
#define HOST_COLUMNS ", " HOST " AS host, node.type AS node_type"
#define OF_GUID(value, guid) " (SELECT " value " FROM node WHERE node.guid = " guid ")"
#define HOST_COLUMNS_OF(guid) \
	"," OF_GUID(HOST, guid) " AS host," OF_GUID("node.type", guid) " AS node_type"
#define LABEL_OF(guid, port) \
	" (SELECT label FROM port AS labelled WHERE labelled.guid = " guid " AND number = " port ")"
#define PEER_LABEL LABEL_OF("peer_guid", "peer_port") " AS peer_label"
#define LINK_COLUMNS \
	"port_guid, node.type AS node_type, lid, state, width, speed, bytes_per_s, peer_guid," \
	" peer_port, " NAME_OF("peer_guid") " AS peer_name, widths_supported, speeds_supported," \
	" label," PEER_LABEL ", " HOST " AS host"
#define LINK_OF(port, period, column) \
	"(SELECT " column " FROM link WHERE link.port = " port " AND since <= " period \
	" ORDER BY since DESC LIMIT 1)"
#define PEER_OF(port, period) \
	LINK_OF(port, period, "peer_guid") " AS peer_guid, " \
	LINK_OF(port, period, "peer_port") " AS peer_port," \
	LINK_OF(port, period, NAME_OF("peer_guid")) " AS peer_name"
#define LABELS_OF(port, period) \
	" (SELECT label FROM port AS labelled WHERE id = " port ") AS label," \
	LINK_OF(port, period, LABEL_OF("peer_guid", "peer_port")) " AS peer_label"

static const char topology_views[] =
	"CREATE VIEW ports AS SELECT " PORT_COLUMNS ", " LINK_COLUMNS
	" FROM " NAMED_PORTS " CROSS JOIN link ON link.port = port.id"
	"  AND link.since = (SELECT max(since) FROM link AS l WHERE l.port = port.id)"
	" WHERE port.listed;"

	"CREATE VIEW port_history AS SELECT " PORT_COLUMNS ", time,"
	" (SELECT time FROM link AS next WHERE next.port = port.id AND next.since > link.since"
	"  ORDER BY since LIMIT 1) AS until, " LINK_COLUMNS
	" FROM " NAMED_PORTS " CROSS JOIN link ON link.port = port.id WHERE state IS NOT NULL;"

	"CREATE VIEW port_ticks AS SELECT " PORT_COLUMNS ", speed, tick, label" HOST_COLUMNS
	" FROM " NAMED_PORTS " CROSS JOIN tick ON tick.port = port.id;"

	"CREATE VIEW former_names AS SELECT guid, name AS node_name, time AS until FROM former_name;"

	/* A row for each cable, by its key: this is ibpm_port_is_cable_key() in SQL. */
	"CREATE VIEW links AS SELECT guid, port, node_name, node_type, peer_guid, peer_port,"
	" peer_name, (SELECT type FROM node WHERE node.guid = a.peer_guid) AS peer_type,"
	" state, width, speed, bytes_per_s, label, peer_label, host,"
	OF_GUID(HOST, "a.peer_guid") " AS peer_host FROM ports AS a"
	" WHERE peer_guid IS NOT NULL AND ((guid, port) <= (peer_guid, peer_port) OR NOT EXISTS"
	"  (SELECT 1 FROM ports AS b WHERE b.guid = a.peer_guid AND b.port = a.peer_port"
	"   AND b.peer_guid = a.guid AND b.peer_port = a.port));";

static const char port_rates_view[] =
	"CREATE VIEW port_rates AS SELECT guid, port, node_name, time, seconds"
	" {rated:, @ / seconds AS @_per_s} {rated:, @}"
	" {rated:, coalesce(peak_@ + 0.0, @ / seconds) AS peak_@_per_s},"
	" xmit_bytes / seconds / " LINK_OF("port_id", "sweep", "bytes_per_s") " AS xmit_utilisation,"
	" rcv_bytes / seconds / " LINK_OF("port_id", "sweep", "bytes_per_s") " AS rcv_utilisation,"
	" lower_bound, " PEER_OF("port_id", "sweep") ", sweep," LABELS_OF("port_id", "sweep")
	HOST_COLUMNS_OF("private_samples.guid") " FROM private_samples;";

#define OF_NODE(value) \
	"(SELECT " value " FROM port_rates AS r WHERE r.guid = node.guid AND r.sweep = period.id)"
#define ROLLUP_VIEW(name, scope) \
	"CREATE VIEW " name " AS SELECT time, rollup.ns / 1e9 AS seconds {rated:, @_per_s}" \
	" {rated:, @} {rated:, peak_@_per_s}, errors, period.id AS sweep" \
	" FROM period CROSS JOIN rollup ON rollup.period = period.id AND scope = " #scope ";"

static const char summary_views[] =
	"CREATE VIEW current_rates AS SELECT guid, port, node_name, time, seconds"
	" {rated:, @_per_s}, xmit_utilisation, rcv_utilisation, lower_bound,"
	" peer_guid, peer_port, peer_name, label, peer_label, host, node_type"
	" FROM port_rates WHERE sweep = (SELECT max(id) FROM period);"

	"CREATE VIEW node_rates AS SELECT guid, name AS node_name, type AS node_type, time,"
	" " OF_NODE("count(*)") " AS ports"
	" {rated:, " OF_NODE("sum(@_per_s)") " AS @_per_s}"
	" {rated:, " OF_NODE("sum(@)") " AS @}, period.id AS sweep, " HOST " AS host"
	" FROM node CROSS JOIN period WHERE EXISTS " OF_NODE("1") ";"

	ROLLUP_VIEW("fabric_rates", 0)
	ROLLUP_VIEW("fabric_hca_rates", 1);

static const char other_views[] =
	"CREATE VIEW port_totals AS SELECT " PORT_COLUMNS ", time, epoch, stale,"
	" lower_bound != 0 AS lower_bound {all:, @}, label" HOST_COLUMNS
	" FROM " NAMED_PORTS " JOIN total ON total.port = port.id;"

	/* The plus and the test of `time` make SQLite walk the batches, and search each one. */
	"CREATE VIEW port_errors AS SELECT guid, port, node_name, time, counter, increase,"
	" " PEER_OF("port_id", "sweep") "," LABELS_OF("port_id", "sweep")
	HOST_COLUMNS_OF("errors.guid") " FROM"
	" (SELECT " PORT_COLUMNS ", time, counter.name AS counter, increase, port.id AS port_id,"
	"  rise.period AS sweep FROM " NAMED_PORTS " JOIN rise ON rise.port = port.id"
	"  CROSS JOIN counter ON counter.id = rise.counter"
	" UNION ALL SELECT " PORT_COLUMNS ", time, counter.name, increase, port.id, error_batch.id"
	"  FROM " NAMED_PORTS " JOIN error_batch"
	"  JOIN error ON error.batch = +error_batch.id AND error.port = port.id"
	"  CROSS JOIN counter ON counter.id = error.counter WHERE time > 0) AS errors;"

	"CREATE VIEW unread AS SELECT NULL AS guid, NULL AS port, NULL AS node_name, since AS time,"
	" time AS until, reason, NULL AS label, NULL AS host, NULL AS node_type"
	" FROM hole WHERE hole.time > since"
	" UNION ALL SELECT " PORT_COLUMNS ", since, time, reason, label" HOST_COLUMNS
	"  FROM " NAMED_PORTS " JOIN lapse ON lapse.port = port.id"
	" UNION ALL SELECT " PORT_COLUMNS ", since, NULL, reason, label" HOST_COLUMNS
	"  FROM " NAMED_PORTS " JOIN open_lapse ON open_lapse.port = port.id;"

	"CREATE VIEW events AS SELECT time, event.type AS type, severity, event.guid AS guid, port,"
	" message, node.name AS node_name, peer_guid, peer_port,"
	" " NAME_OF("peer_guid") " AS peer_name, value, id,"
	LABEL_OF("event.guid", "event.port") " AS label," PEER_LABEL HOST_COLUMNS ","
	" CASE WHEN counters THEN rtrim('' {all:|| CASE WHEN counters >> # & 1 THEN '@,' ELSE '' END }, ',')"
	" END AS counter"
	" FROM event LEFT JOIN node ON node.guid = event.guid;"

	"CREATE VIEW sweeps AS SELECT time, duration_ns / 1e9 AS seconds, mads, ports,"
	" ports_missed, interval_ns / 1e9 AS interval, epoch, id FROM sweep;";

#define MODULES_OF(table, until) \
	" SELECT " PORT_COLUMNS ", label, first AS time, " table ".time AS last_seen, " until " AS until," \
	" CASE kind WHEN 1 THEN 'active_cable' WHEN 2 THEN 'optical' WHEN 3 THEN 'copper' END AS kind," \
	" vendor, part_number, serial_number, revision, length_m" HOST_COLUMNS \
	" FROM " NAMED_PORTS " JOIN " table " ON " table ".port = port.id"

_Static_assert(IBPM_MODULE_ACTIVE_CABLE == 1 && IBPM_MODULE_COPPER == 3 && IBPM_MODULE_UNPLUGGED == 4,
	       "the views have them as numbers");

static const char cable_views[] =
	"CREATE VIEW port_modules AS" MODULES_OF("former_module", "until")
	" UNION ALL" MODULES_OF("module", "NULL") ";"

	"CREATE VIEW port_diagnostics AS SELECT " PORT_COLUMNS ", label,"
	" round.time + ms / 1e3 AS time, reading.kind = 4 AS unplugged,"
	" temperature / " IBPM_SQL_NUMBER(IBPM_SQL_PER_DEGREE) " AS temperature_c,"
	" rx_power / " IBPM_SQL_NUMBER(IBPM_SQL_PER_DB) " AS rx_power_dbm,"
	" tx_power / " IBPM_SQL_NUMBER(IBPM_SQL_PER_DB) " AS tx_power_dbm,"
	" raw_ber + 0.0 AS raw_ber, effective_ber + 0.0 AS effective_ber,"
	" symbol_ber + 0.0 AS symbol_ber, ber_seconds,"
	" drop_reason AS drop_code, peer_drop_reason AS peer_drop_code" HOST_COLUMNS
	" FROM " NAMED_PORTS " JOIN round"
	" CROSS JOIN reading ON reading.round = round.id AND reading.port = port.id;";

static const char incidents_view[] =
	"CREATE VIEW incidents AS SELECT number AS id, CASE kind %sELSE 'unknown' END AS kind,"
	" CASE severity WHEN 0 THEN 'info' WHEN 1 THEN 'warning' ELSE 'critical' END AS severity,"
	" CASE state WHEN 1 THEN 'open' WHEN 2 THEN 'acknowledged' ELSE 'closed' END AS state,"
	" opened, time AS closed, guid, port, node_name, peer_name, links, hosts, message, note,"
	" peer_guid, peer_port, host_count, (flags & %d) != 0 AS muted,"
	" (flags & %d) != 0 AS maintenance, (flags & %d) != 0 AS problem,"
	LABEL_OF("incident.guid", "incident.port") " AS label,"
	PEER_LABEL " FROM incident;";
/* clang-format on */

static void create_incidents_view(struct ibpm_sql *db)
{
	char kinds[512] = "", sql[sizeof(incidents_view) + sizeof(kinds)];

	for (unsigned kind = 1; kind < IBPM_INCIDENT_KIND_COUNT; kind++)
		ibpm_text_append(kinds, sizeof(kinds), "WHEN %u THEN '%s' ", kind,
				 ibpm_incident_kind_name(kind));
	snprintf(sql, sizeof(sql), incidents_view, kinds, IBPM_INCIDENT_MUTED,
		 IBPM_INCIDENT_IN_MAINTENANCE, IBPM_INCIDENT_IS_PROBLEM);
	ibpm_sql_exec(db, sql);
}

void ibpm_sql_create_views(struct ibpm_sql *db)
{
	ibpm_sql_exec(db, topology_views);
	ibpm_sql_create_samples_view(db);
	ibpm_sql_exec(db, port_rates_view);
	ibpm_sql_exec(db, summary_views);
	ibpm_sql_exec(db, other_views);
	ibpm_sql_exec(db, cable_views);
	create_incidents_view(db);
}

void ibpm_sql_drop_views(struct ibpm_sql *db)
{
	static const char *const names[] = {
		"ports",	   "port_history",     "former_names",	   "links",
		"private_samples", "port_rates",       "current_rates",	   "node_rates",
		"fabric_rates",	   "fabric_hca_rates", "port_totals",	   "port_errors",
		"unread",	   "events",	       "sweeps",	   "incidents",
		"port_ticks",	   "port_modules",     "port_diagnostics",
	};

	for (size_t i = 0; i < IBPM_COUNT(names); i++)
		ibpm_sql_integer_of(db, "DROP VIEW IF EXISTS %s", names[i]);
}
