/* SPDX-License-Identifier: BSD-2-Clause */
#include <ibpm/sections.h>

#include "common/util/base.h"
#include "event_db_plugins/sqlite/write/unread.h"

/* A port that is down has nothing to count, and one that has just come is read next. */
static enum ibpm_unread why_missed(const struct ibpm_snapshot *snapshot, uint32_t index)
{
	enum ibpm_unread reason = ibpm_port_unread(snapshot, index);

	if (reason == IBPM_UNREAD_DOWN || reason == IBPM_UNREAD_NEW ||
	    ibpm_snapshot_port(snapshot, index)->link.state <= IBPM_PORT_DOWN)
		return IBPM_UNREAD_NO;
	return reason;
}

/* A lapse lasts from the sweep before the first that missed the port, to the last that did. */
static void write_lapses(struct ibpm_sql *db, struct ibpm_sql_port_cache *cache,
			 const struct ibpm_sql_update *update)
{
	const struct ibpm_snapshot *snapshot = update->snapshot;
	sqlite3_stmt *begin = ibpm_sql_prepare(db, "REPLACE INTO open_lapse VALUES(?,?,?,?)");
	struct ibpm_sql_lapse_ender ender = ibpm_sql_lapse_ender(db, update->period.id);

	sqlite3_bind_int64(begin, 2, update->period.id);
	ibpm_sql_bind_time(begin, 3,
			   update->last_time_ns ? update->last_time_ns : snapshot->time_ns);
	for (uint32_t i = 0; i < cache->count && !ibpm_sql_failed(db); i++) {
		struct ibpm_sql_cached_port *cached = &cache->entries[i];
		enum ibpm_unread reason = why_missed(snapshot, i);
		bool ignored = reason == IBPM_UNREAD_IGNORED;

		/* Reports pass over ignored ports, so only that reason makes a new lapse. */
		if (cached->missed && (!reason || cached->ignored != ignored))
			ibpm_sql_end_lapse(&ender, cached);
		if (cached->missed || !reason)
			continue;
		sqlite3_bind_int64(begin, 1, cached->id);
		ibpm_sql_bind_text(begin, 4, ibpm_unread_name(reason));
		ibpm_sql_step(db, begin);
		cached->missed = true;
		cached->ignored = ignored;
	}
}

static void add_hole(struct ibpm_sql *db, const struct ibpm_sql_update *update, int64_t since_ns,
		     int64_t until_ns, const char *reason)
{
	sqlite3_stmt *insert = ibpm_sql_prepare(db, "INSERT INTO hole VALUES(NULL,?,?,?,?)");

	sqlite3_bind_int64(insert, 1, update->period.id);
	ibpm_sql_bind_time(insert, 2, since_ns);
	ibpm_sql_bind_time(insert, 3, until_ns);
	ibpm_sql_bind_text(insert, 4, reason);
	ibpm_sql_step(db, insert);
}

/* There is a hole if the last sweep had gone stale. It begins when the next sweep was due. */
static void write_hole(struct ibpm_sql *db, const struct ibpm_sql_update *update)
{
	const struct ibpm_snapshot *snapshot = update->snapshot;
	int64_t interval_ns = IBPM_MAX(snapshot->interval_ns, update->last_interval_ns);
	int64_t fresh_ns = ibpm_fresh_for_ns(interval_ns, snapshot->duration_ns);
	int64_t began_ns = snapshot->time_ns - update->period.ns; /* by the present clock */

	if (!update->last_time_ns)
		return;
	if (!update->period.ns) {
		add_hole(db, update, update->last_time_ns, snapshot->time_ns,
			 snapshot->epoch == update->last_epoch ? "stopped" : "new_epoch");
		return;
	}
	if (began_ns - update->last_time_ns + interval_ns > fresh_ns)
		add_hole(db, update, update->last_time_ns + interval_ns,
			 IBPM_MIN(began_ns + interval_ns, snapshot->time_ns), "clock");
	if (update->period.ns > fresh_ns)
		add_hole(db, update, began_ns + interval_ns, snapshot->time_ns, "stopped");
}

void ibpm_sql_write_unread(struct ibpm_sql *db, struct ibpm_sql_port_cache *cache,
			   const struct ibpm_sql_update *update)
{
	write_lapses(db, cache, update);
	write_hole(db, update);
}
