/* SPDX-License-Identifier: BSD-2-Clause */
#include "tools/query/incidents.h"

#define SELECT_INCIDENTS                                                                       \
	"SELECT number, kind, severity, state, flags, opened_ns, time, guid, port, peer_guid," \
	" peer_port, links, host_count, node_name, peer_name, hosts, message, note, ports"
#define IN_SPAN " FROM incident WHERE opened <= :until AND (time IS NULL OR time > :since)"
#define OF_NUMBER                                                                   \
	" FROM incident WHERE id = (SELECT id FROM incident WHERE number = :number" \
	" AND opened <= :until ORDER BY opened_ns DESC LIMIT 1)"
#define FORMER_ROW                                                              \
	"(SELECT id FROM former_incident AS f WHERE f.number = incident.number" \
	" AND f.opened_ns = incident.opened_ns AND until > :until ORDER BY until, id LIMIT 1)"
#define AS_THEY_WERE(which)                                                              \
	SELECT_INCIDENTS which " AND " FORMER_ROW " IS NULL UNION ALL " SELECT_INCIDENTS \
			       " FROM former_incident WHERE id IN (SELECT " FORMER_ROW which ")"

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

/* If its former rows have been deleted, all that is known is that it had not closed yet. */
static struct ibpm_incident read_incident_at(sqlite3_stmt *row, int64_t time_ns)
{
	struct ibpm_incident incident = read_incident(row);

	if (incident.row.closed_ns > time_ns) {
		incident.row.closed_ns = 0;
		incident.row.state = IBPM_INCIDENT_OPEN;
		if (incident.row.severity > IBPM_INFO)
			incident.row.flags |= IBPM_INCIDENT_IS_PROBLEM;
	}
	return incident;
}

/* The ports of a very large incident are not stored. It may touch any node. */
static bool is_in_scope(struct ibpm_db *db, sqlite3_stmt *row, const struct ibpm_scope *scope,
			const struct ibpm_incident *incident)
{
	ibpm_sql_check_memory(&db->sql);
	return sqlite3_column_type(row, PORTS) == SQLITE_NULL ||
	       ibpm_scope_has_incident(scope, incident);
}

int ibpm_query_incidents(struct ibpm_db *db, struct ibpm_span span, const struct ibpm_scope *scope,
			 ibpm_incident_taker each, void *context, struct ibpm_error *error)
{
	sqlite3_stmt *row;

	ibpm_db_begin(db);
	row = ibpm_db_query(db, SELECT_INCIDENTS IN_SPAN " ORDER BY opened, number", &span);
	while (ibpm_db_next(db, row)) {
		struct ibpm_incident incident = read_incident(row);

		if (is_in_scope(db, row, scope, &incident))
			each(context, &incident);
	}
	return ibpm_db_end(db, error);
}

bool ibpm_had_incident(struct ibpm_db *db, struct ibpm_span span, const struct ibpm_scope *scope,
		       enum ibpm_incident_kind kind)
{
	sqlite3_stmt *row = ibpm_db_query(db, SELECT_INCIDENTS IN_SPAN " AND kind = :kind", &span);

	ibpm_db_bind(row, ":kind", kind);
	while (ibpm_db_next(db, row)) {
		struct ibpm_incident incident = read_incident(row);

		if (is_in_scope(db, row, scope, &incident))
			return true;
	}
	return false;
}

int ibpm_query_incidents_then(struct ibpm_db *db, struct ibpm_span span,
			      const struct ibpm_scope *scope, uint64_t states,
			      ibpm_incident_taker each, void *context, struct ibpm_error *error)
{
	sqlite3_stmt *row;

	ibpm_db_begin(db);
	row = ibpm_db_query(
		db, AS_THEY_WERE(IN_SPAN) " ORDER BY state, severity DESC, opened_ns DESC, number",
		&span);
	while (ibpm_db_next(db, row)) {
		struct ibpm_incident incident = read_incident_at(row, span.until_ns);

		if (incident.row.state <= IBPM_INCIDENT_CLOSED &&
		    (states & IBPM_BIT(incident.row.state)) &&
		    is_in_scope(db, row, scope, &incident))
			each(context, &incident);
	}
	return ibpm_db_end(db, error);
}

int ibpm_query_incident(struct ibpm_db *db, int64_t id, int64_t time_ns, ibpm_incident_taker take,
			void *context, struct ibpm_error *error)
{
	sqlite3_stmt *row;
	bool is_found;

	ibpm_db_begin(db);
	row = ibpm_db_query(db, AS_THEY_WERE(OF_NUMBER), &(struct ibpm_span){ 0, time_ns });
	ibpm_db_bind(row, ":number", id);
	is_found = ibpm_db_next(db, row);
	if (is_found) {
		struct ibpm_incident incident = read_incident_at(row, time_ns);

		ibpm_sql_check_memory(&db->sql);
		take(context, &incident);
	}
	return ibpm_db_end(db, error) < 0 ? -1 : is_found;
}
