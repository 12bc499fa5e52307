/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * An incident is known by its id and its opening time, since ids start again if the manager's state
 * is lost. A row that changes is deleted and added anew, so closed ones are in the order of their
 * closing, and the oldest can be deleted as in any other log. The row that it had before goes to
 * `former_incident`, so that a past time can be shown as it was.
 */
#include <stdlib.h>

#include "common/util/base.h"
#include "event_db_plugins/sqlite/schema/schema.h"
#include "event_db_plugins/sqlite/write/incidents.h"

/* A row must fit the smallest WAL. */
#define MOST_PORTS 2048
/* What a changed row costs the WAL at least, in the table and its indexes. */
#define WAL_BYTES_PER_ROW 8192

int ibpm_sql_incidents_set(struct ibpm_sql_incidents *incidents,
			   const struct ibpm_state_table *table)
{
	bool is_known = table && ibpm_incidents_are_known(table);

	free(incidents->table);
	incidents->table = is_known ? malloc(table->size) : NULL;
	if (incidents->table)
		memcpy(incidents->table, table, table->size);
	ibpm_sql_incidents_start_again(incidents);
	return is_known && !incidents->table ? -1 : 0;
}

void ibpm_sql_incidents_start_again(struct ibpm_sql_incidents *incidents)
{
	incidents->stored_rows = 0;
	incidents->waits = incidents->table;
}

static int64_t hash_of(const struct ibpm_incident *incident, int64_t *bytes)
{
	const struct ibpm_incident_row *row = &incident->row;
	const char *const texts[] = { incident->node_name, incident->peer_name, incident->hosts,
				      incident->message, incident->note };
	size_t ports = (size_t)row->port_count * IBPM_INCIDENT_PORT_SIZE;
	uint64_t hash = ibpm_hash(0, row, offsetof(struct ibpm_incident_row, ports));

	*bytes = IBPM_SQL_INCIDENT_BYTES + (row->port_count <= MOST_PORTS ? (int64_t)ports : 0);
	for (size_t i = 0; i < IBPM_COUNT(texts); i++) {
		hash = ibpm_hash(hash, texts[i], strlen(texts[i]) + 1);
		*bytes += (int64_t)strlen(texts[i]);
	}
	return (int64_t)ibpm_hash(hash, incident->ports, ports);
}

static void bind_unless_empty(sqlite3_stmt *statement, int index, const char *text)
{
	ibpm_sql_bind_text(statement, index, *text ? text : NULL);
}

static void insert_row(struct ibpm_sql *db, sqlite3_stmt *insert,
		       const struct ibpm_incident *incident, int64_t hash, int64_t bytes)
{
	const struct ibpm_incident_row *row = &incident->row;
	const int64_t integers[] = { (int64_t)row->id, row->opened_ns, hash,	   bytes,
				     row->kind,	       row->severity,  row->state, row->flags,
				     row->links,       row->host_count };
	int at = 0;

	for (size_t i = 0; i < IBPM_COUNT(integers); i++)
		sqlite3_bind_int64(insert, ++at, integers[i]);
	ibpm_sql_bind_time(insert, ++at, row->opened_ns);
	ibpm_sql_bind_time(insert, ++at, row->closed_ns);
	ibpm_sql_bind_guid(insert, ++at, row->guid, row->guid);
	ibpm_sql_bind_if(insert, ++at, row->port, row->port);
	ibpm_sql_bind_guid(insert, ++at, row->peer_guid, row->peer_guid);
	ibpm_sql_bind_if(insert, ++at, row->peer_port, row->peer_port);
	bind_unless_empty(insert, ++at, incident->node_name);
	bind_unless_empty(insert, ++at, incident->peer_name);
	ibpm_sql_bind_text(insert, ++at, incident->hosts);
	ibpm_sql_bind_text(insert, ++at, incident->message);
	bind_unless_empty(insert, ++at, incident->note);
	sqlite3_bind_blob(insert, ++at, row->port_count <= MOST_PORTS ? incident->ports : NULL,
			  (int)IBPM_MIN(row->port_count, MOST_PORTS) * IBPM_INCIDENT_PORT_SIZE,
			  SQLITE_STATIC);
	ibpm_sql_step(db, insert);
}

static void keep_former(struct ibpm_sql *db, int64_t id, int64_t until_ns)
{
	ibpm_sql_run_on_range(
		db,
		"INSERT INTO former_incident SELECT NULL, number, opened_ns, hash, bytes, kind,"
		" severity, state, flags, links, host_count, opened, time, guid, port, peer_guid,"
		" peer_port, node_name, peer_name, hosts, message, note, ports, ?2 / 1e9, 0"
		" FROM incident WHERE id = ?1 AND time IS NULL",
		id, until_ns);
}

/*
 * The figures in a message may change with every sweep. Such a former row is minor, unless it is
 * the first to end in its hour.
 */
static void judge_newest_former(struct ibpm_sql *db)
{
	ibpm_sql_exec(
		db,
		"UPDATE former_incident SET is_minor = 1 WHERE id = (SELECT max(id) FROM former_incident)"
		" AND (number, kind, severity, state, flags, links, hosts, note, ports) IS"
		"  (SELECT number, kind, severity, state, flags, links, hosts, note, ports"
		"   FROM incident ORDER BY id DESC LIMIT 1)"
		" AND EXISTS (SELECT 1 FROM former_incident AS f WHERE f.number = former_incident.number"
		"  AND f.opened_ns = former_incident.opened_ns AND f.id < former_incident.id"
		"  AND f.until >= CAST(former_incident.until / 3600 AS INTEGER) * 3600)");
}

/* Writes the rows from `index` on that have changed. Returns the index that it got to. */
static uint32_t write_rows(struct ibpm_sql *db, const struct ibpm_state_table *table,
			   uint32_t index, int64_t *budget)
{
	sqlite3_stmt *find = ibpm_sql_prepare(
		db, "SELECT id, hash FROM incident WHERE number = ? AND opened_ns = ?");
	sqlite3_stmt *insert = ibpm_sql_prepare(
		db,
		"INSERT INTO incident VALUES(NULL,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)");
	/* A closed incident that has been deleted for room must not come back. */
	int64_t horizon_ns = ibpm_sql_integer_of(
		db, "SELECT time * 1e9 + 1000 FROM horizon WHERE part = %d", IBPM_SQL_INCIDENTS);
	struct ibpm_incident incident;

	for (; *budget > 0 && ibpm_incident_read(table, index, &incident); index++) {
		int64_t bytes, hash = hash_of(&incident, &bytes), id = 0, stored_hash = 0;

		sqlite3_bind_int64(find, 1, (int64_t)incident.row.id);
		sqlite3_bind_int64(find, 2, incident.row.opened_ns);
		while (ibpm_sql_step(db, find)) {
			id = sqlite3_column_int64(find, 0);
			stored_hash = sqlite3_column_int64(find, 1);
		}
		if (id ? stored_hash == hash
		       : incident.row.closed_ns && incident.row.closed_ns <= horizon_ns)
			continue;
		if (id)
			keep_former(db, id,
				    incident.row.closed_ns ? incident.row.closed_ns
							   : table->time_ns);
		ibpm_sql_run_on_range(db, "DELETE FROM incident WHERE id IN (?1, ?2)", id, id);
		insert_row(db, insert, &incident, hash, bytes);
		if (id)
			judge_newest_former(db);
		*budget -= (bytes + WAL_BYTES_PER_ROW) * (id ? 2 : 1);
	}
	return index;
}

/*
 * An open incident that the table lacks either ended while it was settling, and so never was, or
 * closed while this plugin was away. Then its time of closing is only known to be no later than
 * now.
 */
static void close_absent(struct ibpm_sql *db, const struct ibpm_state_table *table, int64_t *budget)
{
	sqlite3_stmt *next =
		ibpm_sql_prepare(db, "SELECT id, number, opened_ns, flags FROM incident"
				     " WHERE time IS NULL AND id > ? ORDER BY id LIMIT 1");
	struct ibpm_incident incident;

	for (int64_t id = 0; *budget > 0;) {
		bool is_listed, was_settling;

		sqlite3_bind_int64(next, 1, id);
		if (!ibpm_sql_step(db, next))
			return;
		id = sqlite3_column_int64(next, 0);
		is_listed = ibpm_incident_find(table, (uint64_t)sqlite3_column_int64(next, 1),
					       &incident) &&
			    incident.row.opened_ns == sqlite3_column_int64(next, 2);
		was_settling = sqlite3_column_int(next, 3) & IBPM_INCIDENT_SETTLING;
		sqlite3_reset(next);
		if (is_listed)
			continue;
		if (!was_settling)
			keep_former(db, id, table->time_ns);
		ibpm_sql_run_on_range(db,
				      was_settling ? "DELETE FROM incident WHERE id = ?1 AND ?2"
						   : "UPDATE incident SET state = 3, hash = 0,"
						     " time = max(opened, ?2 / 1e9) WHERE id = ?1",
				      id, table->time_ns);
		*budget -= 2L * WAL_BYTES_PER_ROW;
	}
}

_Static_assert(IBPM_INCIDENT_CLOSED == 3, "this SQL has it as a number");

int ibpm_sql_incidents_store(struct ibpm_sql *db, struct ibpm_sql_incidents *incidents,
			     int64_t most_bytes)
{
	uint32_t stored_rows;

	ibpm_sql_begin(db);
	stored_rows = write_rows(db, incidents->table, incidents->stored_rows, &most_bytes);
	close_absent(db, incidents->table, &most_bytes);
	if (ibpm_sql_end(db) < 0)
		return -1;
	incidents->stored_rows = stored_rows;
	incidents->waits = most_bytes <= 0;
	return 0;
}
