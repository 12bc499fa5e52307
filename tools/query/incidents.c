/* SPDX-License-Identifier: BSD-2-Clause */
#include "tools/query/incidents.h"

static const char sql[] =
	"SELECT number, kind, severity, state, flags, opened_ns, time, guid, port, peer_guid,"
	" peer_port, links, host_count, node_name, peer_name, hosts, message, note, ports"
	" FROM incident WHERE opened <= :until AND (time IS NULL OR time > :since)"
	" ORDER BY opened, number";

enum {
	NUMBER,
	KIND,
	SEVERITY,
	STATE,
	FLAGS,
	OPENED,
	CLOSED,
	END,
	PEER = END + 2,
	LINKS = PEER + 2,
	HOST_COUNT,
	NODE_NAME,
	PEER_NAME,
	HOSTS,
	MESSAGE,
	NOTE,
	PORTS
};

static const char *text(sqlite3_stmt *row, int column)
{
	const char *value = ibpm_db_text(row, column);

	return value ? value : "";
}

static struct ibpm_incident read_incident(sqlite3_stmt *row)
{
	const struct ibpm_end end = ibpm_db_port(row, END), peer = ibpm_db_port(row, PEER);
	const uint8_t *ports = sqlite3_column_blob(row, PORTS);

	return (struct ibpm_incident){
		.row = { .id = (uint64_t)sqlite3_column_int64(row, NUMBER),
			 .opened_ns = sqlite3_column_int64(row, OPENED),
			 .closed_ns = ibpm_db_time_ns(row, CLOSED),
			 .guid = end.guid,
			 .peer_guid = peer.guid,
			 .links = (uint32_t)sqlite3_column_int(row, LINKS),
			 .host_count = (uint32_t)sqlite3_column_int(row, HOST_COUNT),
			 .kind = (uint8_t)sqlite3_column_int(row, KIND),
			 .severity = (uint8_t)sqlite3_column_int(row, SEVERITY),
			 .state = (uint8_t)sqlite3_column_int(row, STATE),
			 .flags = (uint8_t)sqlite3_column_int(row, FLAGS),
			 .port = (uint8_t)end.port,
			 .peer_port = (uint8_t)peer.port,
			 .port_count = ports ? (uint32_t)sqlite3_column_bytes(row, PORTS) /
						       IBPM_INCIDENT_PORT_SIZE
					     : 0 },
		.fabric = "",
		.label = "",
		.peer_label = "",
		.node_name = text(row, NODE_NAME),
		.peer_name = text(row, PEER_NAME),
		.hosts = text(row, HOSTS),
		.message = text(row, MESSAGE),
		.note = text(row, NOTE),
		.ports = ports,
	};
}

int ibpm_query_incidents(struct ibpm_db *db, struct ibpm_span span, const struct ibpm_scope *scope,
			 void (*each)(void *context, const struct ibpm_incident *incident),
			 void *context, struct ibpm_error *error)
{
	sqlite3_stmt *row;

	ibpm_db_begin(db);
	row = ibpm_db_query(db, sql, &span);
	while (ibpm_db_next(db, row)) {
		/* The ports of a very large incident are not stored. It may touch any node. */
		bool is_large = sqlite3_column_type(row, PORTS) == SQLITE_NULL;
		struct ibpm_incident incident = read_incident(row);

		ibpm_sql_check_memory(&db->sql);
		if (is_large || ibpm_scope_has_incident(scope, &incident))
			each(context, &incident);
	}
	return ibpm_db_end(db, error);
}
