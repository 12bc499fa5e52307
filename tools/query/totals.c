/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "tools/query/past.h"
#include "tools/query/totals.h"

enum {
	ID,
	TIME,
	EPOCH,
	STALE,
	LOWER_BOUND,
	SERIES,
	MONO,
	TOTALS,
	UNSAMPLED = TOTALS + IBPM_COUNTER_COUNT
};

int64_t ibpm_read_totals(struct ibpm_db *db, struct ibpm_snapshot *snapshot, uint32_t index,
			 bool as_sampled)
{
	static const char sql[] =
		"SELECT id, time, epoch, stale, lower_bound, series, mono_ns {all:, @} {rated:, unsampled_@}"
		" FROM port JOIN total ON total.port = id WHERE guid = :guid AND number = :port";
	struct ibpm_port *port = (struct ibpm_port *)ibpm_snapshot_port(snapshot, index);
	uint64_t *totals = (uint64_t *)ibpm_port_totals(snapshot, port);
	sqlite3_stmt *row = ibpm_db_query(db, sql, NULL);
	int64_t found = 0;

	port->valid = 0;
	ibpm_db_bind_port(row, port->guid, port->number);
	while (ibpm_db_next(db, row)) {
		int column = UNSAMPLED;

		found = sqlite3_column_int64(row, ID);
		port->time_ns = ibpm_db_time_ns(row, TIME);
		port->epoch = (uint64_t)sqlite3_column_int64(row, EPOCH);
		port->stale = (uint8_t)sqlite3_column_int(row, STALE);
		port->lower_bound = (uint64_t)sqlite3_column_int64(row, LOWER_BOUND);
		port->series = (uint64_t)sqlite3_column_int64(row, SERIES);
		port->mono_ns = sqlite3_column_int64(row, MONO);
		/* An edge of an older manager may have fewer. */
		for (int id = 0; id < (int)IBPM_MIN(snapshot->counter_count, IBPM_COUNTER_COUNT);
		     id++) {
			if (sqlite3_column_type(row, TOTALS + id) != SQLITE_NULL)
				port->valid |= IBPM_BIT(id);
			totals[id] = (uint64_t)sqlite3_column_int64(row, TOTALS + id);
		}
		for (unsigned id = 0; as_sampled && id <= IBPM_XMIT_WAIT;
		     id = ibpm_sql_next_rated(id)) {
			uint64_t unsampled = (uint64_t)sqlite3_column_int64(row, column++);

			totals[id] -= IBPM_MIN(unsampled, totals[id]);
		}
	}
	return found;
}

static struct ibpm_snapshot *with_room_for_totals(struct ibpm_db *db,
						  const struct ibpm_snapshot *fabric)
{
	size_t port_offset = fabric->node_offset + (size_t)fabric->node_count * fabric->node_stride;
	size_t stride = sizeof(struct ibpm_port) + IBPM_COUNTER_COUNT * sizeof(uint64_t);
	size_t size = port_offset + fabric->port_count * stride;
	struct ibpm_snapshot *snapshot = ibpm_db_calloc(db, size, 1);

	if (!snapshot)
		return NULL;
	memcpy(snapshot, fabric, port_offset);
	snapshot->size = size;
	snapshot->port_offset = port_offset;
	snapshot->port_stride = (uint32_t)stride;
	snapshot->totals_offset = sizeof(struct ibpm_port);
	snapshot->counter_count = IBPM_COUNTER_COUNT;
	for (uint32_t i = 0; i < fabric->port_count; i++)
		*(struct ibpm_port *)ibpm_snapshot_port(snapshot, i) =
			*ibpm_snapshot_port(fabric, i);
	return snapshot;
}

struct ibpm_snapshot *ibpm_query_totals(struct ibpm_db *db, struct ibpm_error *error)
{
	struct ibpm_snapshot *snapshot = NULL;
	struct ibpm_past past;

	ibpm_db_begin(db);
	if (ibpm_past_load(&past, db, (struct ibpm_span){ IBPM_NEVER, IBPM_NEVER }, error) == 0)
		snapshot = with_room_for_totals(db, past.fabric);
	ibpm_past_release(&past);
	for (uint32_t i = 0; snapshot && i < snapshot->port_count; i++)
		if (!ibpm_read_totals(db, snapshot, i, false))
			((struct ibpm_port *)ibpm_snapshot_port(snapshot, i))->stale = true;
	if (snapshot)
		snapshot->time_ns = ibpm_find_kept(db).span.until_ns;
	if (ibpm_db_end(db, error) == 0)
		return snapshot;
	free(snapshot);
	return NULL;
}
