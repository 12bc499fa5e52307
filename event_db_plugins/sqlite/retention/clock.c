/* SPDX-License-Identifier: BSD-2-Clause */
#include "event_db_plugins/sqlite/retention/clock.h"

#include "common/util/base.h"

/*
 * Two steps that are further apart than an hour, and than their size, are taken as unrelated. If
 * one is a reboot, the other gives the size, and the correction must leave the sweeps in their
 * order.
 */
static const char excursion_sql[] =
	"SELECT a.period, b.period, a.entered_at, b.left_at, ifnull(b.seconds, -a.seconds) AS size, a.moved"
	" FROM clock_step AS a, clock_step AS b"
	" WHERE b.period = (SELECT max(period) FROM clock_step)"
	" AND a.period = (SELECT max(period) FROM clock_step WHERE period < b.period)"
	" AND (b.clock_ns - a.clock_ns) / 1e9 <= max(3600, abs(size)) AND CASE"
	"  WHEN a.seconds IS NULL"
	"   THEN b.clock_ns - a.clock_ns <= 3600e9 AND a.entered_at + 60 + size > a.left_at"
	"  WHEN b.seconds IS NULL THEN b.entered_at + 60 BETWEEN b.left_at + size AND b.left_at"
	"  ELSE abs(a.seconds + size) < abs(size) / 10 END";

/* The columns of that query are the parameters of these, and ?7 is the last event to move. */
#define MOVE(table, column, rows)                           \
	"UPDATE " table " SET " column " = " column " + ?5" \
	" WHERE " rows " AND " column " BETWEEN ?3 AND ?4"
#define SWEPT "id >= ?1 AND id < ?2"
#define NOTED "period BETWEEN ?1 AND ?2"

static const char *const event_steps[] = {
	MOVE("event", "time", "id > ?6 AND id <= ?7"),
	"UPDATE clock_step SET moved = ?7 WHERE period = ?1",
};

static const char *const other_steps[] = {
	MOVE("period", "time", SWEPT),
	MOVE("sweep", "time", SWEPT),
	MOVE("error_batch", "first", SWEPT),
	MOVE("error_batch", "time", SWEPT),
	MOVE("error_batch", "first_end", SWEPT),
	MOVE("error_batch", "last_end", SWEPT),
	MOVE("link", "time", "since > ?1 - 1 AND since <= ?2"),
	MOVE("former_name", "time", NOTED),
	MOVE("routing", "time", NOTED),
	MOVE("round", "time", NOTED),
	MOVE("module", "first", NOTED),
	MOVE("former_module", "first", NOTED),
	MOVE("open_lapse", "since", NOTED),
	MOVE("lapse", "since", "period >= ?1"),
	MOVE("lapse", "time", NOTED),
	"DELETE FROM hole WHERE period IN (?1, ?2) AND reason = 'clock'",
	MOVE("hole", "since", "period >= ?1 AND (period < ?2 OR since > time)"),
	MOVE("hole", "time", "period >= ?1 AND period < ?2"),
	/* The step after a reboot may itself be wrong. It is kept, so that it can still be undone.
	 */
	"DELETE FROM clock_step WHERE period > ?1 OR (period = ?1 AND seconds IS NOT NULL)",
	"UPDATE clock_step SET (seconds, entered_at, moved) = (?5, entered_at + ?5, event)"
	" WHERE period = ?1",
};

/* The time between two steps. */
struct excursion {
	int64_t first, end;  /* the periods that the steps came before */
	double since, until; /* by the wrong clock */
	double seconds;	     /* the second step */
	int64_t event;	     /* events up to this one need no correction */
};

static bool find_excursion(struct ibpm_sql *db, struct excursion *excursion)
{
	sqlite3_stmt *row = ibpm_sql_prepare(db, excursion_sql);
	bool found = ibpm_sql_step(db, row);

	if (found)
		*excursion = (struct excursion){
			sqlite3_column_int64(row, 0),  sqlite3_column_int64(row, 1),
			sqlite3_column_double(row, 2), sqlite3_column_double(row, 3),
			sqlite3_column_double(row, 4), sqlite3_column_int64(row, 5),
		};
	sqlite3_finalize(row);
	return found;
}

static void run_steps(struct ibpm_sql *db, const char *const *steps, size_t count,
		      const struct excursion *excursion, int64_t last_event)
{
	for (size_t i = 0; i < count; i++) {
		sqlite3_stmt *step = ibpm_sql_prepare(db, steps[i]);

		sqlite3_bind_int64(step, 1, excursion->first);
		sqlite3_bind_int64(step, 2, excursion->end);
		sqlite3_bind_double(step, 3, excursion->since);
		sqlite3_bind_double(step, 4, excursion->until);
		sqlite3_bind_double(step, 5, excursion->seconds);
		sqlite3_bind_int64(step, 6, excursion->event);
		sqlite3_bind_int64(step, 7, last_event);
		ibpm_sql_step(db, step);
	}
}

bool ibpm_sql_correct_times(struct ibpm_sql *db, int64_t most_events)
{
	int64_t newest, last;
	struct excursion excursion;

	if (!find_excursion(db, &excursion))
		return false;
	ibpm_sql_begin(db);
	newest = ibpm_sql_integer(db, "SELECT max(id) FROM event");
	last = IBPM_MIN(newest, excursion.event + most_events);
	run_steps(db, event_steps, IBPM_COUNT(event_steps), &excursion, last);
	if (last == newest)
		run_steps(db, other_steps, IBPM_COUNT(other_steps), &excursion, last);
	return ibpm_sql_end(db) == 0;
}
