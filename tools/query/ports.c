/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>

#include "common/util/text.h"
#include "tools/query/ports.h"

void ibpm_find_name(struct ibpm_db *db, struct ibpm_end *end, int64_t time_ns,
		    char name[IBPM_NAME_SIZE])
{
	static const char sql[] = "SELECT " IBPM_NAME_THEN " FROM node WHERE guid = :guid";
	sqlite3_stmt *row;

	end->name = NULL;
	if (!end->guid)
		return;
	row = ibpm_db_query(db, sql, &(struct ibpm_span){ 0, time_ns });
	ibpm_db_bind_port(row, end->guid, 0);
	while (ibpm_db_next(db, row)) {
		const char *text = ibpm_db_text(row, 0);

		ibpm_text_clean(name, IBPM_NAME_SIZE, text ? text : "", IBPM_NAME_SIZE);
		end->name = name;
	}
}

void ibpm_find_panels(struct ibpm_db *db, void (*each)(const struct ibpm_node *node))
{
	sqlite3_stmt *row =
		ibpm_db_query(db, "SELECT guid, last_port, panel FROM model WHERE panel", NULL);

	while (ibpm_db_next(db, row))
		each(&(struct ibpm_node){ .guid = ibpm_db_guid(row, 0),
					  .last_port = (uint8_t)sqlite3_column_int(row, 1),
					  .panel = (uint8_t)sqlite3_column_int(row, 2) });
}

void ibpm_find_cabling(struct ibpm_db *db, int64_t port, int64_t period,
		       struct ibpm_cabling *cabling)
{
	static const char sql[] =
		"SELECT since, (SELECT min(since) FROM link WHERE port = :id AND since > :period),"
		" guid, number, peer_guid, peer_port,"
		" (SELECT id FROM port WHERE guid = peer_guid AND number = peer_port),"
		" (SELECT bytes_per_s FROM link WHERE port = :id AND since <= :period AND bytes_per_s"
		"  ORDER BY since DESC LIMIT 1)"
		" FROM port LEFT JOIN link ON link.port = :id"
		"  AND since = (SELECT max(since) FROM link WHERE port = :id AND since <= :period)"
		" WHERE id = :id";
	sqlite3_stmt *row;

	if ((double)period >= cabling->first && (double)period < cabling->next)
		return;
	row = ibpm_db_query(db, sql, NULL);
	ibpm_db_bind(row, ":id", port);
	ibpm_db_bind(row, ":period", period);
	while (ibpm_db_next(db, row))
		*cabling = (struct ibpm_cabling){
			.first = sqlite3_column_double(row, 0),
			.next = fmin(ibpm_db_real(row, 1), INFINITY),
			.end = ibpm_db_port(row, 2),
			.peer = ibpm_db_port(row, 4),
			.peer_id = sqlite3_column_int64(row, 6),
			.bytes_per_s = ibpm_db_real(row, 7),
		};
}

static void add_ids(struct ibpm_db *db, const char *sql, struct ibpm_end end,
		    struct ibpm_port_ids *ids)
{
	sqlite3_stmt *row = ibpm_db_query(db, sql, NULL);

	ibpm_db_bind_port(row, end.guid, end.port);
	while (ibpm_db_next(db, row)) {
		ids->ids = ibpm_db_grow(db, ids->ids, ids->count, sizeof(*ids->ids));
		if (ids->ids)
			ids->ids[ids->count++] = sqlite3_column_int64(row, 0);
		else
			ids->count = 0;
	}
}

void ibpm_find_port_ids(struct ibpm_db *db, struct ibpm_end end, struct ibpm_port_ids *ids)
{
	add_ids(db, "SELECT id FROM port WHERE guid = :guid AND :port IN (0, number) ORDER BY +id",
		end, ids);
}

void ibpm_find_peer_ids(struct ibpm_db *db, struct ibpm_end end, struct ibpm_port_ids *ids)
{
	add_ids(db,
		"SELECT DISTINCT peer.id FROM port CROSS JOIN link ON link.port = port.id"
		" CROSS JOIN port AS peer ON peer.guid = peer_guid AND peer.number = peer_port"
		" WHERE port.guid = :guid AND port.number = :port",
		end, ids);
}

int64_t ibpm_last_port_id(struct ibpm_db *db)
{
	return ibpm_sql_integer(&db->sql, "SELECT max(id) FROM port");
}
