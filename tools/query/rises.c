/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "tools/query/rises.h"

/* Looking for one port in a batch takes as long as reading this many of its rows. */
#define ROWS_PER_SEEK 8

#define SELECT_BATCHES "SELECT id, first, time, bytes FROM error_batch WHERE counters & :counters"
#define SELECT_ROWS "SELECT port, counter, increase FROM error WHERE batch = ?"
#define SELECT_OLD                                                                   \
	"SELECT port, counter, increase, period, time FROM rise WHERE time > :since" \
	" AND time <= :until AND period > :after AND period <= :last"

static const char by_time_sql[] =
	SELECT_BATCHES " AND last_end > :since AND first_end <= :until ORDER BY +id";
static const char by_period_sql[] = SELECT_BATCHES
	" AND +last_end > :since AND first_end <= :until AND id > :after AND id <= :last";

static int by_id(const void *left, const void *right)
{
	int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;

	return (a > b) - (a < b);
}

void ibpm_sort_port_ids(struct ibpm_port_ids *ids)
{
	size_t kept = 0;

	if (ids->count)
		qsort(ids->ids, ids->count, sizeof(*ids->ids), by_id);
	for (size_t i = 0; i < ids->count; i++)
		if (!kept || ids->ids[i] != ids->ids[kept - 1])
			ids->ids[kept++] = ids->ids[i];
	ids->count = kept;
}

const int64_t *ibpm_find_port_id(const struct ibpm_port_ids *ids, int64_t id)
{
	return bsearch(&id, ids->ids, ids->count, sizeof(*ids->ids), by_id);
}

static void take_row(const struct ibpm_rise_search *search, sqlite3_stmt *row,
		     struct ibpm_stored_rise *rise)
{
	const struct ibpm_port_ids *ports = search->ports;

	rise->port = sqlite3_column_int64(row, 0);
	rise->counter = (unsigned)sqlite3_column_int(row, 1);
	if (rise->counter >= IBPM_COUNTER_COUNT || !(search->counters & IBPM_BIT(rise->counter)) ||
	    (ports && !ibpm_find_port_id(ports, rise->port)))
		return;
	rise->increase = sqlite3_column_int64(row, 2);
	search->each(search->context, rise);
}

static void read_batch(struct ibpm_db *db, const struct ibpm_rise_search *search,
		       sqlite3_stmt *batch)
{
	struct ibpm_stored_rise rise = { .period = sqlite3_column_int64(batch, 0),
					 .first_ns = ibpm_db_time_ns(batch, 1),
					 .last_ns = ibpm_db_time_ns(batch, 2) };
	size_t rows = (size_t)sqlite3_column_int64(batch, 3) / IBPM_SQL_ERROR_BYTES;
	bool seeks = search->ports && search->ports->count * ROWS_PER_SEEK < rows;
	sqlite3_stmt *row =
		ibpm_db_query(db, seeks ? SELECT_ROWS " AND port = ?" : SELECT_ROWS, NULL);

	sqlite3_bind_int64(row, 1, rise.period);
	for (size_t i = 0; i < (seeks ? search->ports->count : 1); i++) {
		if (seeks)
			sqlite3_bind_int64(row, 2, search->ports->ids[i]);
		while (ibpm_db_next(db, row))
			take_row(search, row, &rise);
	}
}

static void read_old_rises(struct ibpm_db *db, const struct ibpm_rise_search *search)
{
	sqlite3_stmt *row = ibpm_db_query(
		db, search->ports ? SELECT_OLD " AND port = :id" : SELECT_OLD, &search->span);

	ibpm_db_bind(row, ":after", search->after);
	ibpm_db_bind(row, ":last", search->last ? search->last : INT64_MAX);
	for (size_t i = 0; i < (search->ports ? search->ports->count : 1); i++) {
		if (search->ports)
			ibpm_db_bind(row, ":id", search->ports->ids[i]);
		while (ibpm_db_next(db, row))
			take_row(search, row,
				 &(struct ibpm_stored_rise){ .period = sqlite3_column_int64(row, 3),
							     .first_ns = ibpm_db_time_ns(row, 4),
							     .last_ns = ibpm_db_time_ns(row, 4) });
	}
}

void ibpm_find_rises(struct ibpm_db *db, const struct ibpm_rise_search *search)
{
	sqlite3_stmt *batch;

	if (search->ports && !search->ports->count)
		return;
	read_old_rises(db, search);
	batch = ibpm_db_query(db, search->last ? by_period_sql : by_time_sql, &search->span);
	ibpm_db_bind(batch, ":counters", (int64_t)search->counters);
	ibpm_db_bind(batch, ":after", search->after);
	ibpm_db_bind(batch, ":last", search->last);
	while (ibpm_db_next(db, batch))
		read_batch(db, search, batch);
}

struct ibpm_span ibpm_span_of_rises(struct ibpm_db *db, struct ibpm_span span)
{
	static const char sql[] =
		"SELECT min(first_end) <= :since, min(first), max(+last_end) > :until, max(+last_end)"
		" FROM error_batch WHERE last_end > :since AND first_end <= :until";
	sqlite3_stmt *row = ibpm_db_query(db, sql, &span);

	while (ibpm_db_next(db, row)) {
		if (sqlite3_column_int(row, 0))
			span.since_ns = ibpm_db_time_ns(row, 1);
		if (sqlite3_column_int(row, 2))
			span.until_ns = ibpm_db_time_ns(row, 3) + 1000;
	}
	return span;
}
