/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include <ibpm/cable.h>

#include "tools/query/cables.h"
#include "tools/query/coverage.h"
#include "tools/query/modules.h"
#include "tools/query/rises.h"

static const int64_t look_back_ns[IBPM_LOOK_BACKS] = { IBPM_DAY, 7 * IBPM_DAY };

struct place {
	const struct ibpm_cable_facts *cable;
	struct ibpm_end_facts *end;
};

struct gathering {
	struct ibpm_db *db;
	struct place *by_id;
	struct ibpm_port_ids ids;
};

static struct ibpm_end_facts no_facts(const struct ibpm_snapshot *fabric, uint32_t index)
{
	struct ibpm_end end = ibpm_end_at(fabric, index);

	return (struct ibpm_end_facts){ .index = index,
					.diagnostics =
						ibpm_diagnostics_unread(end.guid, end.port) };
}

struct ibpm_cable_facts *ibpm_list_cables(const struct ibpm_scope *scope, struct ibpm_span span,
					  size_t *count)
{
	const struct ibpm_snapshot *fabric = scope->fabric;
	int64_t time_ns = IBPM_MIN(span.until_ns, ibpm_wall_ns());
	struct ibpm_cable_facts *cables =
		calloc(ibpm_scope_count(scope) + 1, sizeof(struct ibpm_cable_facts));

	*count = 0;
	for (uint32_t i = 0; cables && i < fabric->port_count; i++) {
		uint32_t peer = ibpm_cable_has_both_ends(fabric, i)
					? ibpm_snapshot_port(fabric, i)->peer
					: IBPM_NO_PORT;

		if (!scope->chosen[i] || (peer < i && scope->chosen[peer]))
			continue;
		cables[(*count)++] = (struct ibpm_cable_facts){
			.fabric = fabric,
			.time_ns = time_ns,
			.ends = { no_facts(fabric, i),
				  no_facts(fabric, peer == i ? IBPM_NO_PORT : peer) },
		};
	}
	return cables;
}

/* Returns the port's id, or 0, and notes when it got its peer. */
static int64_t find_port(struct ibpm_db *db, struct ibpm_cable_facts *cable,
			 const struct ibpm_port *port)
{
	static const char sql[] =
		"SELECT id,"
		" (SELECT min(time) FROM link WHERE link.port = id AND since >"
		"  (SELECT max(since) FROM link WHERE link.port = id AND time <= :until"
		"   AND (peer_guid, peer_port) IS NOT (:peer, :peer_port)))"
		" FROM port WHERE guid = :guid AND number = :port";
	sqlite3_stmt *row = ibpm_db_query(db, sql, &(struct ibpm_span){ 0, cable->time_ns });

	ibpm_db_bind_port(row, port->guid, port->number);
	ibpm_sql_bind_guid(row, sqlite3_bind_parameter_index(row, ":peer"), port->peer_guid,
			   port->peer_guid);
	ibpm_sql_bind_if(row, sqlite3_bind_parameter_index(row, ":peer_port"), port->peer_guid,
			 port->peer_number);
	if (!ibpm_db_next(db, row))
		return 0;
	cable->cabled_ns = IBPM_MAX(cable->cabled_ns, ibpm_db_time_ns(row, 1));
	return sqlite3_column_int64(row, 0);
}

/* Only the newest totals are stored, and not whether a counter that stuck has been cleared. */
static void find_totals(struct ibpm_db *db, int64_t id, int64_t time_ns, struct ibpm_end_facts *end)
{
	sqlite3_stmt *row = ibpm_db_query(
		db, "SELECT lower_bound {all:, @} FROM total WHERE port = :id AND time <= :until",
		&(struct ibpm_span){ 0, time_ns });

	ibpm_db_bind(row, ":id", id);
	while (ibpm_db_next(db, row)) {
		end->stuck = end->lower_bound = (uint64_t)sqlite3_column_int64(row, 0);
		for (int counter = 0; counter < IBPM_COUNTER_COUNT; counter++) {
			end->totals[counter] = sqlite3_column_int64(row, 1 + counter);
			if (ibpm_db_count(row, 1 + counter) >= 0)
				end->has_total |= IBPM_BIT(counter);
		}
	}
}

static void add_end(struct gathering *gathering, struct ibpm_cable_facts *cable,
		    struct ibpm_end_facts *end)
{
	const struct ibpm_port *port = ibpm_snapshot_port(cable->fabric, end->index);
	int64_t id = find_port(gathering->db, cable, port), read_ns;

	cable->has_history = true;
	if (id <= 0)
		return;
	read_ns = ibpm_last_reading(gathering->db, port->guid, port->number, cable->time_ns);
	for (int back = 0; back < IBPM_LOOK_BACKS; back++)
		end->was_read[back] = read_ns > cable->time_ns - look_back_ns[back];
	if (!end->has_total)
		find_totals(gathering->db, id, cable->time_ns, end);
	gathering->by_id[id] = (struct place){ cable, end };
	gathering->ids.ids[gathering->ids.count++] = id;
	if (!end->diagnostics.time_ns)
		end->has_diagnostics |=
			ibpm_find_reading(gathering->db, id, cable->time_ns, &end->diagnostics);
	ibpm_find_stays(gathering->db, cable, id, end);
	if (*end->predecessor.serial_number)
		cable->cabled_ns = IBPM_MAX(cable->cabled_ns, end->present.since_ns);
}

static void add_rise(void *context, const struct ibpm_stored_rise *rise)
{
	const struct place *place = &((struct gathering *)context)->by_id[rise->port];

	for (int back = 0; back < IBPM_LOOK_BACKS; back++) {
		int64_t *all = &place->end->rises[back][rise->counter];
		int64_t *own = &place->end->own[back][rise->counter];

		if (rise->last_ns <= place->cable->time_ns - look_back_ns[back])
			continue;
		place->end->was_read[back] = true;
		*all = ibpm_add_counts(*all, rise->increase);
		if (rise->last_ns > place->cable->cabled_ns)
			*own = ibpm_add_counts(*own, rise->increase);
	}
}

int ibpm_query_cables(struct ibpm_db *db, struct ibpm_cable_facts *cables, size_t count,
		      struct ibpm_error *error)
{
	struct gathering gathering = { .db = db };

	ibpm_db_begin(db);
	gathering.by_id = ibpm_db_calloc(db, (size_t)ibpm_last_port_id(db), sizeof(struct place));
	gathering.ids.ids = ibpm_db_calloc(db, 2 * count, sizeof(int64_t));
	if (count && gathering.by_id && gathering.ids.ids) {
		for (size_t i = 0; i < 2 * count; i++)
			if (cables[i / 2].ends[i % 2].index != IBPM_NO_PORT)
				add_end(&gathering, &cables[i / 2], &cables[i / 2].ends[i % 2]);
		ibpm_sort_port_ids(&gathering.ids);
		ibpm_find_rises(db,
				&(struct ibpm_rise_search){
					.span = { cables->time_ns - look_back_ns[IBPM_LAST_WEEK],
						  cables->time_ns },
					.ports = &gathering.ids,
					.counters = UINT64_MAX,
					.each = add_rise,
					.context = &gathering });
	}
	free(gathering.by_id);
	free(gathering.ids.ids);
	return ibpm_db_end(db, error);
}
