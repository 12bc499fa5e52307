/* SPDX-License-Identifier: BSD-2-Clause */
/* Loads and saves the port cache, and keeps its list of ports equal to the snapshot's. */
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
	cached->idle = (uint64_t)sqlite3_column_int64(row, column++);
	cached->port.valid = read_counters(row, &column, UINT64_MAX, cached->totals);
	cached->unsampled_valid = read_counters(row, &column, IBPM_SQL_RATED, cached->unsampled);
}

void ibpm_sql_port_cache_load(struct ibpm_sql *db, struct ibpm_sql_port_cache *cache)
{
	static const char sql[] =
		"SELECT guid, number, id, stale, epoch, series, mono_ns,"
		" (SELECT counters FROM idle WHERE idle.port = id ORDER BY since DESC LIMIT 1)"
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

/* A port that was listed before gets its old id, and so its history. */
static void list_port(struct ibpm_sql *db, sqlite3_stmt *list, const struct ibpm_port *port,
		      struct ibpm_sql_cached_port *cached)
{
	cached->port.guid = port->guid;
	cached->port.number = port->number;
	ibpm_sql_bind_guid(list, 1, true, port->guid);
	sqlite3_bind_int(list, 2, port->number);
	while (ibpm_sql_step(db, list))
		cached->id = sqlite3_column_int64(list, 0);
	if (cached->id >> IBPM_SQL_PORT_BITS)
		ibpm_sql_fail(db, "the database has seen more than %d ports",
			      (1 << IBPM_SQL_PORT_BITS) - 1);
}

static void unlist_missing(struct ibpm_sql *db, const struct ibpm_sql_port_cache *cache,
			   const struct ibpm_snapshot *snapshot, int64_t period,
			   struct ibpm_sql_cached_port *kept)
{
	sqlite3_stmt *unlist[] = {
		ibpm_sql_prepare(db, "REPLACE INTO idle VALUES(?1, ?2, 0)"),
		ibpm_sql_prepare(db, "UPDATE port SET listed = 0 WHERE id = ?1"),
		ibpm_sql_prepare(db, "DELETE FROM total WHERE port = ?1"),
	};

	sqlite3_bind_int64(unlist[0], 2, period);
	for (uint32_t i = 0; i < cache->count; i++) {
		const struct ibpm_sql_cached_port *cached = &cache->entries[i];
		uint32_t index =
			ibpm_snapshot_find(snapshot, cached->port.guid, cached->port.number);

		if (index != IBPM_NO_PORT) {
			kept[index] = *cached;
			continue;
		}
		for (size_t step = 0; step < sizeof(unlist) / sizeof(unlist[0]); step++) {
			sqlite3_bind_int64(unlist[step], 1, cached->id);
			ibpm_sql_step(db, unlist[step]);
		}
	}
}

static bool is_aligned(const struct ibpm_sql_port_cache *cache,
		       const struct ibpm_snapshot *snapshot)
{
	if (cache->count != snapshot->port_count)
		return false;
	for (uint32_t i = 0; i < cache->count; i++) {
		const struct ibpm_port *ours = &cache->entries[i].port;
		const struct ibpm_port *theirs = ibpm_snapshot_port(snapshot, i);

		if (ours->guid != theirs->guid || ours->number != theirs->number)
			return false;
	}
	return true;
}

void ibpm_sql_port_cache_align(struct ibpm_sql *db, struct ibpm_sql_port_cache *cache,
			       const struct ibpm_snapshot *snapshot, int64_t period)
{
	struct ibpm_sql_cached_port *entries;
	sqlite3_stmt *list;

	if (ibpm_sql_failed(db) || is_aligned(cache, snapshot))
		return;
	entries = allocate(db, snapshot->port_count);
	if (!entries)
		return;
	unlist_missing(db, cache, snapshot, period, entries);
	list = ibpm_sql_prepare(db, "INSERT INTO port(guid, number, listed)"
				    " VALUES(?, ?, 1)"
				    " ON CONFLICT DO UPDATE SET listed = 1 RETURNING id");
	for (uint32_t i = 0; i < snapshot->port_count; i++)
		if (!entries[i].id)
			list_port(db, list, ibpm_snapshot_port(snapshot, i), &entries[i]);
	free(cache->entries);
	*cache = (struct ibpm_sql_port_cache){ entries, snapshot->port_count };
}
