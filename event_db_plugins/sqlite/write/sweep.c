/* SPDX-License-Identifier: BSD-2-Clause */
/* The steps of a snapshot's transaction. */
#include <ibpm/sections.h>

#include "event_db_plugins/sqlite/write/sweep.h"
#include "event_db_plugins/sqlite/write/unread.h"

#include <stdlib.h>

#include "common/util/base.h"
#include "event_db_plugins/sqlite/write/counts.h"
#include "event_db_plugins/sqlite/write/topology.h"

/* A restarted plugin is given the sweep that it has already stored; that ends no period. */
static struct ibpm_sql_update update_for(struct ibpm_sql *db, const struct ibpm_snapshot *snapshot)
{
	sqlite3_stmt *last = ibpm_sql_prepare(
		db,
		"SELECT id, epoch, number, mono_ns, interval_ns, CAST(round(time * 1e6) AS INTEGER) * 1000"
		" FROM sweep ORDER BY id DESC LIMIT 1");
	int64_t seen_ns = ibpm_snapshot_times(snapshot).topology_ns;
	struct ibpm_sql_update update = { .snapshot = snapshot,
					  .period.id = 1,
					  .ends_period = snapshot->sweep > 0,
					  .topology_ns = seen_ns ? seen_ns : snapshot->time_ns };

	while (ibpm_sql_step(db, last)) {
		int64_t last_ns = sqlite3_column_int64(last, 3);

		update.period.id = sqlite3_column_int64(last, 0) + 1;
		update.last_epoch = (uint64_t)sqlite3_column_int64(last, 1);
		update.last_interval_ns = sqlite3_column_int64(last, 4);
		update.last_time_ns = sqlite3_column_int64(last, 5);
		if (update.last_epoch != snapshot->epoch)
			continue;
		if ((uint64_t)sqlite3_column_int64(last, 2) == snapshot->sweep)
			update.ends_period = false;
		if (snapshot->mono_ns > last_ns)
			update.period.ns = snapshot->mono_ns - last_ns;
	}
	return update;
}

/* Call after the period has been written. */
static void note_clock_step(struct ibpm_sql *db, const struct ibpm_sql_update *update,
			    int64_t last_event)
{
	int64_t now_ns = update->snapshot->time_ns, ns = update->period.ns;
	int64_t step_ns = now_ns - update->last_time_ns - ns;
	sqlite3_stmt *insert;

	if (!update->last_time_ns || (ns && llabs(step_ns) < IBPM_LEAST_STEP_NS))
		return;
	insert = ibpm_sql_prepare(
		db, "INSERT INTO clock_step SELECT id, ?2 / 1e9, ?3, ?4, ?5, clock_ns, ?5"
		    " FROM period WHERE id = ?1");
	sqlite3_bind_int64(insert, 1, update->period.id);
	ibpm_sql_bind_if(insert, 2, ns, (uint64_t)step_ns);
	ibpm_sql_bind_time(insert, 3, update->last_time_ns + ns);
	ibpm_sql_bind_time(insert, 4, now_ns - (ns ? ns : IBPM_MINUTE));
	sqlite3_bind_int64(insert, 5, last_event);
	ibpm_sql_step(db, insert);
	ibpm_sql_exec(db, "DELETE FROM clock_step WHERE period NOT IN"
			  " (SELECT period FROM clock_step ORDER BY period DESC LIMIT 8)");
}

static void write_period(struct ibpm_sql *db, const struct ibpm_snapshot *snapshot,
			 const struct ibpm_sql_period *period)
{
	sqlite3_stmt *insert = ibpm_sql_prepare(
		db,
		"INSERT INTO period VALUES(?, ?, ?, 0,"
		" ? + ifnull((SELECT clock_ns FROM period ORDER BY id DESC LIMIT 1), 0), ?, ?, 1)");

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
	struct ibpm_sql_update update;
	int64_t last_event;

	ibpm_sql_begin(db);
	last_event = ibpm_sql_integer(db, "SELECT max(id) FROM event");
	if (refresh_cache(db, sweeps)) {
		stored = NULL;
		sweeps->last_event = last_event;
	}
	update = update_for(db, snapshot);
	ibpm_sql_port_cache_align(db, cache, &update);
	ibpm_sql_write_topology(db, cache, &update, stored);
	ibpm_sql_write_counts(db, cache, &update);
	if (update.ends_period) {
		ibpm_sql_write_unread(db, cache, &update);
		write_period(db, snapshot, &update.period);
		write_sweep(db, snapshot, update.period.id);
		if (!update.last_time_ns)
			ibpm_sql_exec(db,
				      "REPLACE INTO horizon SELECT 0, 0, min(time) FROM period");
		note_clock_step(db, &update, sweeps->last_event);
		sweeps->last_event = last_event;
	}
	if (ibpm_sql_end(db) == 0)
		return 0;
	ibpm_sql_port_cache_clear(cache);
	return -1;
}
