/* SPDX-License-Identifier: BSD-2-Clause */
#include <ibpm/sections.h>

#include "tools/query/periods.h"

#define SELECT_PERIODS                                                      \
	"SELECT " IBPM_SQL_PERIOD_COLUMNS ", time,"                         \
	" ifnull((SELECT max(id) FROM period AS p WHERE p.id < period.id)," \
	"  (SELECT id FROM horizon WHERE part = 2)) FROM period"
#define HISTORY_START                                                                           \
	"(SELECT min(time - ns / 1e9, ifnull((SELECT time FROM horizon WHERE part = 0), time))" \
	" FROM period ORDER BY time LIMIT 1)"
#define IN_SPAN " WHERE time > :since AND time <= :until"
#define WAITING \
	" period CROSS JOIN rollup ON rollup.period = id AND scope = 0" IN_SPAN " AND xmit_wait"

struct ibpm_span ibpm_span_as_read(struct ibpm_db *db, struct ibpm_span span, bool merged)
{
	static const char sql[] =
		"SELECT period.time, tier, ns, interval_ns, duration_ns,"
		" EXISTS (SELECT 1 FROM period" IN_SPAN ") FROM period JOIN sweep USING (id)"
		" WHERE id = (SELECT id FROM period WHERE time > :until ORDER BY time LIMIT 1)"
		" AND :until - 0.001 > CASE WHEN tier = 0 THEN period.time - ns / 1e9"
		/* A merged period's ns lacks the time across a new epoch. */
		"  ELSE max(period.time - max(ns / 1e9, CASE tier WHEN 1 THEN 60 ELSE 3600 END), " HISTORY_START
		") END";
	sqlite3_stmt *row = ibpm_db_query(db, sql, &span);

	while (ibpm_db_next(db, row)) {
		bool ends_hole = sqlite3_column_int64(row, 2) >
				 ibpm_fresh_for_ns(sqlite3_column_int64(row, 3),
						   sqlite3_column_int64(row, 4));

		if (sqlite3_column_int(row, 1) ? merged : !sqlite3_column_int(row, 5) && !ends_hole)
			span.until_ns = ibpm_db_time_ns(row, 0) + 1000;
	}
	return span;
}

static struct ibpm_period read_period(struct ibpm_db *db, sqlite3_stmt *row)
{
	return (struct ibpm_period){ ibpm_sql_read_period(&db->sql, row),
				     ibpm_db_time_ns(row, IBPM_SQL_PERIOD_COLUMN_COUNT),
				     sqlite3_column_int64(row, IBPM_SQL_PERIOD_COLUMN_COUNT + 1) };
}

static struct ibpm_periods read_periods(struct ibpm_db *db, sqlite3_stmt *row)
{
	struct ibpm_periods periods = { 0 };

	while (ibpm_db_next(db, row)) {
		periods.items =
			ibpm_db_grow(db, periods.items, periods.count, sizeof(*periods.items));
		if (!periods.items)
			return (struct ibpm_periods){ 0 };
		periods.items[periods.count++] = read_period(db, row);
	}
	return periods;
}

struct ibpm_periods ibpm_find_periods(struct ibpm_db *db, struct ibpm_span span)
{
	return read_periods(db, ibpm_db_query(db, SELECT_PERIODS IN_SPAN " ORDER BY +id", &span));
}

struct ibpm_period ibpm_find_last_period(struct ibpm_db *db, struct ibpm_span span)
{
	sqlite3_stmt *row = ibpm_db_query(
		db,
		span.until_ns == IBPM_NEVER ? SELECT_PERIODS " ORDER BY id DESC LIMIT 1"
					    : SELECT_PERIODS IN_SPAN " ORDER BY time DESC LIMIT 1",
		&span);
	struct ibpm_period period = { 0 };

	while (ibpm_db_next(db, row))
		period = read_period(db, row);
	return period;
}

struct ibpm_period ibpm_find_last_reading(struct ibpm_db *db, struct ibpm_span span)
{
	struct ibpm_period period = ibpm_find_last_period(db, ibpm_span_as_read(db, span, true));

	return period.time_ns > span.since_ns ? period : (struct ibpm_period){ 0 };
}

struct ibpm_periods ibpm_find_waiting_periods(struct ibpm_db *db, struct ibpm_span span,
					      size_t most, size_t *total)
{
	sqlite3_stmt *row = ibpm_db_query(db, "SELECT count(*) FROM" WAITING, &span);

	*total = 0;
	while (ibpm_db_next(db, row))
		*total = (size_t)sqlite3_column_int64(row, 0);
	row = ibpm_db_query(db,
			    SELECT_PERIODS
			    " WHERE id IN (SELECT id FROM" WAITING
			    " ORDER BY xmit_wait_per_s DESC LIMIT :most) ORDER BY id",
			    &span);
	ibpm_db_bind(row, ":most", (int64_t)most);
	return read_periods(db, row);
}

struct ibpm_kept ibpm_find_kept(struct ibpm_db *db)
{
	static const char sql[] = "SELECT " HISTORY_START ", time, interval_ns,"
				  " duration_ns FROM sweep ORDER BY id DESC LIMIT 1";
	sqlite3_stmt *row = ibpm_db_query(db, sql, NULL);
	struct ibpm_kept kept = { 0 };

	while (ibpm_db_next(db, row)) {
		kept.span = (struct ibpm_span){ ibpm_db_time_ns(row, 0), ibpm_db_time_ns(row, 1) };
		kept.interval_ns = sqlite3_column_int64(row, 2);
		kept.fresh_for_ns =
			ibpm_fresh_for_ns(kept.interval_ns, sqlite3_column_int64(row, 3));
	}
	return kept;
}

size_t ibpm_period_of(struct ibpm_periods periods, int64_t id)
{
	size_t low = 0, high = periods.count - 1;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (periods.items[middle].stored.id < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
