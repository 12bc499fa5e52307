/* SPDX-License-Identifier: BSD-2-Clause */
/* Loads and saves the port cache, and keeps its list of ports equal to the snapshot's. */
#include "common/util/base.h"
#include "event_db_plugins/sqlite/write/port_cache.h"

#include <stdlib.h>

#include "event_db_plugins/sqlite/schema/schema.h"

_Static_assert(IBPM_SQL_RATED < IBPM_BIT(IBPM_XMIT_WAIT + 1), "`unsampled` is too short");

static struct ibpm_sql_cached_port *allocate(struct ibpm_sql *db, size_t count)
{
	struct ibpm_sql_cached_port *entries = calloc(count + 1, sizeof(*entries));

	if (!entries)
		ibpm_sql_fail(db, "out of memory");
	return entries;
}

/* Reads a column for each `wanted` counter. Returns the mask of those that are not NULL. */
static uint64_t read_counters(sqlite3_stmt *row, int *column, uint64_t wanted, uint64_t *values)
{
	uint64_t valid = 0;

	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++) {
		if (!(wanted & IBPM_BIT(id)))
			continue;
		if (sqlite3_column_type(row, *column) != SQLITE_NULL)
			valid |= IBPM_BIT(id);
		values[id] = (uint64_t)sqlite3_column_int64(row, (*column)++);
	}
	return valid;
}

static void read_entry(sqlite3_stmt *row, struct ibpm_sql_cached_port *cached)
{
	const char *guid = (const char *)sqlite3_column_text(row, 0);
	int column = 1;

	cached->port.guid = guid ? strtoull(guid, NULL, 16) : 0;
	cached->port.number = (uint8_t)sqlite3_column_int(row, column++);
	cached->id = sqlite3_column_int64(row, column++);
	cached->port.stale = (uint8_t)sqlite3_column_int(row, column++);
	cached->port.epoch = (uint64_t)sqlite3_column_int64(row, column++);
	cached->port.series = (uint64_t)sqlite3_column_int64(row, column++);
	cached->port.mono_ns = sqlite3_column_int64(row, column++);
	cached->missed = sqlite3_column_type(row, column) != SQLITE_NULL;
	cached->ignored = sqlite3_column_int(row, column++);
	cached->port.valid = read_counters(row, &column, UINT64_MAX, cached->totals);
	cached->unsampled_valid = read_counters(row, &column, IBPM_SQL_RATED, cached->unsampled);
}

void ibpm_sql_port_cache_load(struct ibpm_sql *db, struct ibpm_sql_port_cache *cache)
{
	static const char sql[] =
		"SELECT guid, number, id, stale, epoch, series, mono_ns,"
		" (SELECT reason = 'ignored' FROM open_lapse WHERE open_lapse.port = id)"
		" {all:, @} {rated:, unsampled_@}"
		" FROM port JOIN total ON total.port = id ORDER BY guid, number";
	int64_t count = ibpm_sql_integer(db, "SELECT count(*) FROM total");
	sqlite3_stmt *rows = ibpm_sql_prepare(db, sql);

	ibpm_sql_port_cache_clear(cache);
	cache->entries = allocate(db, (size_t)count);
	while (cache->entries && cache->count < count && ibpm_sql_step(db, rows))
		read_entry(rows, &cache->entries[cache->count++]);
	sqlite3_reset(rows);
}

void ibpm_sql_port_cache_clear(struct ibpm_sql_port_cache *cache)
{
	free(cache->entries);
	free(cache->by_id);
	*cache = (struct ibpm_sql_port_cache){ 0 };
}

sqlite3_stmt *ibpm_sql_prepare_save(struct ibpm_sql *db)
{
	return ibpm_sql_prepare(db, "REPLACE INTO total VALUES(?,?,?,?,?,?,? {all:,?} {rated:,?})");
}

void ibpm_sql_cached_port_save(struct ibpm_sql *db, sqlite3_stmt *save,
			       const struct ibpm_sql_cached_port *cached,
			       const struct ibpm_port *reading)
{
	const struct ibpm_port *port = &cached->port;
	int index = 1;

	sqlite3_bind_int64(save, index++, cached->id);
	ibpm_sql_bind_time(save, index++, reading->time_ns);
	sqlite3_bind_int64(save, index++, (int64_t)port->epoch);
	sqlite3_bind_int(save, index++, port->stale != 0);
	sqlite3_bind_int64(save, index++, (int64_t)(reading->lower_bound & port->valid));
	sqlite3_bind_int64(save, index++, (int64_t)port->series);
	sqlite3_bind_int64(save, index++, port->mono_ns);
	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
		ibpm_sql_bind_if(save, index++, port->valid & IBPM_BIT(id), cached->totals[id]);
	for (unsigned id = 0; id <= IBPM_XMIT_WAIT; id++)
		if (IBPM_SQL_RATED & IBPM_BIT(id))
			ibpm_sql_bind_if(save, index++, cached->unsampled_valid & IBPM_BIT(id),
					 cached->unsampled[id]);
	ibpm_sql_step(db, save);
}

struct ibpm_sql_lapse_ender ibpm_sql_lapse_ender(struct ibpm_sql *db, int64_t period)
{
	struct ibpm_sql_lapse_ender ender = {
		db,
		ibpm_sql_prepare(db, "INSERT INTO lapse SELECT NULL, port, ?2, since,"
				     " (SELECT time FROM period ORDER BY id DESC LIMIT 1), reason"
				     " FROM open_lapse WHERE port = ?1"),
		ibpm_sql_prepare(db, "DELETE FROM open_lapse WHERE port = ?1"),
	};

	sqlite3_bind_int64(ender.copy, 2, period);
	return ender;
}

void ibpm_sql_end_lapse(const struct ibpm_sql_lapse_ender *ender,
			struct ibpm_sql_cached_port *cached)
{
	sqlite3_bind_int64(ender->copy, 1, cached->id);
	sqlite3_bind_int64(ender->remove, 1, cached->id);
	ibpm_sql_step(ender->db, ender->copy);
	ibpm_sql_step(ender->db, ender->remove);
	cached->missed = false;
}

/* A port that was listed before gets its old id, and so its history. */
static void list_new(struct ibpm_sql *db, const struct ibpm_snapshot *snapshot,
		     struct ibpm_sql_cached_port *entries)
{
	sqlite3_stmt *list[] = {
		ibpm_sql_prepare(db, "INSERT INTO port(guid, number, listed) VALUES(?, ?, 1)"
				     " ON CONFLICT(guid, number) DO UPDATE SET listed = 1"),
		ibpm_sql_prepare(db, "SELECT id FROM port WHERE guid = ? AND number = ?"),
	};

	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, i);
		struct ibpm_sql_cached_port *cached = &entries[i];

		if (cached->id)
			continue;
		cached->port.guid = port->guid;
		cached->port.number = port->number;
		for (size_t step = 0; step < IBPM_COUNT(list); step++) {
			ibpm_sql_bind_guid(list[step], 1, true, port->guid);
			sqlite3_bind_int(list[step], 2, port->number);
			while (ibpm_sql_step(db, list[step]))
				cached->id = sqlite3_column_int64(list[step], 0);
		}
		if (cached->id >> IBPM_SQL_PORT_BITS)
			ibpm_sql_fail(db, "the database has seen more than %d ports",
				      (1 << IBPM_SQL_PORT_BITS) - 1);
	}
}

static void unlist_missing(struct ibpm_sql *db, const struct ibpm_sql_port_cache *cache,
			   const struct ibpm_sql_update *update, struct ibpm_sql_cached_port *kept)
{
	const struct ibpm_snapshot *snapshot = update->snapshot;
	struct ibpm_sql_lapse_ender ender = ibpm_sql_lapse_ender(db, update->period.id);
	sqlite3_stmt *unlist[] = {
		ibpm_sql_prepare(db, "REPLACE INTO link(port, since, time) VALUES(?1, ?2, ?3)"),
		ibpm_sql_prepare(db, "UPDATE port SET listed = 0 WHERE id = ?1"),
		ibpm_sql_prepare(db, "DELETE FROM total WHERE port = ?1"),
	};

	sqlite3_bind_int64(unlist[0], 2, update->period.id);
	ibpm_sql_bind_time(unlist[0], 3, update->topology_ns);
	for (uint32_t i = 0; i < cache->count; i++) {
		struct ibpm_sql_cached_port *cached = &cache->entries[i];
		uint32_t index =
			ibpm_snapshot_find(snapshot, cached->port.guid, cached->port.number);

		if (index != IBPM_NO_PORT) {
			kept[index] = *cached;
			continue;
		}
		if (cached->missed)
			ibpm_sql_end_lapse(&ender, cached);
		for (size_t step = 0; step < IBPM_COUNT(unlist); step++) {
			sqlite3_bind_int64(unlist[step], 1, cached->id);
			ibpm_sql_step(db, unlist[step]);
		}
	}
}

static bool is_aligned(const struct ibpm_sql_port_cache *cache,
		       const struct ibpm_snapshot *snapshot)
{
	if (!cache->by_id || cache->count != snapshot->port_count)
		return false;
	for (uint32_t i = 0; i < cache->count; i++) {
		const struct ibpm_port *ours = &cache->entries[i].port;
		const struct ibpm_port *theirs = ibpm_snapshot_port(snapshot, i);

		if (ours->guid != theirs->guid || ours->number != theirs->number)
			return false;
	}
	return true;
}

static int by_id(const void *left, const void *right, void *context)
{
	const struct ibpm_sql_cached_port *entries = context;

	return entries[*(const uint32_t *)left].id < entries[*(const uint32_t *)right].id ? -1 : 1;
}

static uint32_t *order_by_id(struct ibpm_sql *db, struct ibpm_sql_cached_port *entries,
			     uint32_t count)
{
	uint32_t *order = calloc((size_t)count + 1, sizeof(*order));

	if (!order) {
		ibpm_sql_fail(db, "out of memory");
		return NULL;
	}
	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), by_id, entries);
	return order;
}

void ibpm_sql_port_cache_align(struct ibpm_sql *db, struct ibpm_sql_port_cache *cache,
			       const struct ibpm_sql_update *update)
{
	uint32_t count = update->snapshot->port_count;
	struct ibpm_sql_cached_port *entries;

	if (ibpm_sql_failed(db) || is_aligned(cache, update->snapshot))
		return;
	entries = allocate(db, count);
	if (!entries)
		return;
	unlist_missing(db, cache, update, entries);
	list_new(db, update->snapshot, entries);
	ibpm_sql_port_cache_clear(cache);
	*cache = (struct ibpm_sql_port_cache){ entries, count, order_by_id(db, entries, count) };
}
