/* SPDX-License-Identifier: BSD-2-Clause */
/* The steps of a snapshot's transaction. */
#include "event_db_plugins/sqlite/write/sweep.h"

#include "event_db_plugins/sqlite/write/counts.h"
#include "event_db_plugins/sqlite/write/topology.h"

/* A restarted plugin is given the sweep that it has already stored; that ends no period. */
static struct ibpm_sql_period next_period(struct ibpm_sql *db, const struct ibpm_snapshot *snapshot)
{
	sqlite3_stmt *last = ibpm_sql_prepare(
		db, "SELECT id, epoch, number, mono_ns FROM sweep ORDER BY id DESC LIMIT 1");
	struct ibpm_sql_period period = { .id = 1, .ended = snapshot->sweep > 0 };

	while (ibpm_sql_step(db, last)) {
		int64_t last_ns = sqlite3_column_int64(last, 3);

		period.id = sqlite3_column_int64(last, 0) + 1;
		if ((uint64_t)sqlite3_column_int64(last, 1) != snapshot->epoch)
			continue;
		if ((uint64_t)sqlite3_column_int64(last, 2) == snapshot->sweep)
			period.ended = false;
		if (snapshot->mono_ns > last_ns)
			period.ns = snapshot->mono_ns - last_ns;
	}
	return period;
}

static void write_period(struct ibpm_sql *db, const struct ibpm_snapshot *snapshot,
			 const struct ibpm_sql_period *period)
{
	sqlite3_stmt *insert = ibpm_sql_prepare(
		db,
		"INSERT INTO period VALUES(?, ?, ?, 0,"
		" ? + ifnull((SELECT clock_ns FROM period ORDER BY id DESC LIMIT 1), 0), ?, ?)");

	sqlite3_bind_int64(insert, 1, period->id);
	ibpm_sql_bind_time(insert, 2, snapshot->time_ns);
	sqlite3_bind_int64(insert, 3, period->ns);
	/* The length is unknown across an epoch or a reboot, so the age rises by one interval. */
	sqlite3_bind_int64(insert, 4, period->ns ? period->ns : snapshot->interval_ns);
	sqlite3_bind_int64(insert, 5, period->bytes);
	sqlite3_bind_int(insert, 6, period->untimed);
	ibpm_sql_step(db, insert);
}

static void write_sweep(struct ibpm_sql *db, const struct ibpm_snapshot *snapshot, int64_t id)
{
	sqlite3_stmt *insert =
		ibpm_sql_prepare(db, "INSERT INTO sweep VALUES(?,?,?,?,?,?,?,?,?,?)");

	sqlite3_bind_int64(insert, 1, id);
	ibpm_sql_bind_time(insert, 2, snapshot->time_ns);
	sqlite3_bind_int64(insert, 3, (int64_t)snapshot->epoch);
	sqlite3_bind_int64(insert, 4, (int64_t)snapshot->sweep);
	sqlite3_bind_int64(insert, 5, snapshot->mono_ns);
	sqlite3_bind_int64(insert, 6, snapshot->duration_ns);
	sqlite3_bind_int64(insert, 7, snapshot->interval_ns);
	sqlite3_bind_int64(insert, 8, snapshot->mads);
	sqlite3_bind_int64(insert, 9, snapshot->ports_linked);
	sqlite3_bind_int64(insert, 10, snapshot->ports_missed);
	ibpm_sql_step(db, insert);
}

/* Returns true if the cache had to be loaded. */
static bool refresh_cache(struct ibpm_sql *db, struct ibpm_sql_sweeps *sweeps)
{
	int64_t data_version = ibpm_sql_integer(db, "PRAGMA data_version");

	if (sweeps->cache.entries && data_version == sweeps->data_version)
		return false;
	sweeps->data_version = data_version;
	ibpm_sql_port_cache_load(db, &sweeps->cache);
	return true;
}

int ibpm_sql_store_snapshot(struct ibpm_sql *db, struct ibpm_sql_sweeps *sweeps,
			    const struct ibpm_snapshot *snapshot,
			    const struct ibpm_snapshot *stored)
{
	struct ibpm_sql_port_cache *cache = &sweeps->cache;
	struct ibpm_sql_period period;

	ibpm_sql_begin(db);
	if (refresh_cache(db, sweeps))
		stored = NULL;
	period = next_period(db, snapshot);
	ibpm_sql_port_cache_align(db, cache, snapshot, period.id);
	ibpm_sql_write_topology(db, cache, snapshot, stored, period.id);
	ibpm_sql_write_counts(db, cache, snapshot, &period);
	if (period.ended) {
		write_period(db, snapshot, &period);
		write_sweep(db, snapshot, period.id);
	}
	if (ibpm_sql_end(db) == 0)
		return 0;
	ibpm_sql_port_cache_clear(cache);
	return -1;
}
