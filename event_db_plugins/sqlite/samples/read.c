/* SPDX-License-Identifier: BSD-2-Clause */
#include "event_db_plugins/sqlite/samples/read.h"

#include <stdio.h>

#include "common/util/base.h"
#include "event_db_plugins/sqlite/samples/packing.h"

/* Passing over the rows of this many ports costs about as much as another search. */
#define MOST_SKIPPED 64
#define ALL_SLOTS "0123456789:;<=>?@ABCDEFGHIJKLMNO"

/* ?1 is the period's first key, ?2 and ?3 are the first and last port, and ?4 is the period. */
#define PACKED_SQL "SELECT * FROM %s WHERE key BETWEEN ?1 + (?2 >> 5) AND ?1 + (?3 >> 5)"
#define OLD_SQL                                                                            \
	"SELECT id, CASE WHEN key IS NULL THEN (SELECT counters FROM idle WHERE port = id" \
	" AND since <= ?4 ORDER BY since DESC LIMIT 1) END, s.*"                           \
	" FROM port LEFT JOIN %s AS s ON key = ?1 + id WHERE id BETWEEN ?2 AND ?3"

static void fail_as_damaged(struct ibpm_sql *db)
{
	ibpm_sql_fail_as(db, SQLITE_CORRUPT, "%s", sqlite3_errstr(SQLITE_CORRUPT));
}

struct ibpm_sql_period ibpm_sql_read_period(struct ibpm_sql *db, sqlite3_stmt *row)
{
	int64_t id = sqlite3_column_int64(row, 0), tier = sqlite3_column_int64(row, 2);

	if (tier < 0 || tier >= IBPM_SQL_TIERS || id < 0 || id >= INT64_MAX >> IBPM_SQL_PORT_BITS) {
		fail_as_damaged(db);
		return (struct ibpm_sql_period){ 0 };
	}
	return (struct ibpm_sql_period){
		.id = id,
		.ns = sqlite3_column_int64(row, 1),
		.tier = (enum ibpm_sql_tier)tier,
		.packed = sqlite3_column_int(row, 3),
		.bytes = sqlite3_column_int64(row, 4),
		.untimed = sqlite3_column_int(row, 5),
	};
}

static bool read_integer(sqlite3_stmt *row, int column, uint64_t *value)
{
	*value = (uint64_t)sqlite3_column_int64(row, column);
	return *value || sqlite3_column_type(row, column) != SQLITE_NULL;
}

/* False if the port was not read. */
static bool read_old_sample(sqlite3_stmt *row, const struct ibpm_sql_period *period,
			    struct ibpm_sql_sample *sample)
{
	uint64_t skew_ns;
	int column = 2;

	*sample = (struct ibpm_sql_sample){ .ns = period->ns,
					    .valid = (uint64_t)sqlite3_column_int64(row, 1) };
	if (sqlite3_column_type(row, column++) == SQLITE_NULL)
		return sample->valid;
	sample->ns = read_integer(row, column++, &skew_ns)
			     ? (int64_t)((uint64_t)period->ns + skew_ns)
			     : 0;
	sample->lower_bound = sqlite3_column_int(row, column++);
	for (unsigned id = 0; id <= IBPM_XMIT_WAIT; id = ibpm_sql_next_rated(id)) {
		if (read_integer(row, column++, &sample->counts[id]))
			sample->valid |= IBPM_BIT(id);
	}
	for (unsigned id = 0; id <= IBPM_XMIT_WAIT; id = ibpm_sql_next_rated(id)) {
		sample->peaks[id] = period->tier == IBPM_SQL_SWEEPS
					    ? ibpm_sql_whole_rate(sample->counts[id], sample->ns)
					    : (uint64_t)sqlite3_column_int64(row, column++);
	}
	return true;
}

static bool read_row(struct ibpm_sql *db, sqlite3_stmt *columns, struct ibpm_sql_row *row)
{
	const char *slots = (const char *)sqlite3_column_text(columns, 2);

	*row = (struct ibpm_sql_row){
		.idle = (uint32_t)sqlite3_column_int64(columns, 1),
		.stride = (unsigned)sqlite3_column_int(columns, 3),
		.ends = (uint64_t)sqlite3_column_int64(columns, 4),
		.ns = sqlite3_column_int64(columns, 5),
		.unit = (unsigned)sqlite3_column_int(columns, 6),
		.packets = { sqlite3_column_int64(columns, 7), sqlite3_column_int64(columns, 8) },
		.peak_ends = (uint64_t)sqlite3_column_int64(columns, 9),
		.peak_packets = { sqlite3_column_int64(columns, 10),
				  sqlite3_column_int64(columns, 11) },
		.data = sqlite3_column_blob(columns, 12),
	};
	ibpm_sql_check_memory(db);
	snprintf(row->slots, sizeof(row->slots), "%s", slots ? slots : ALL_SLOTS);
	if (!ibpm_sql_row_is_sound(row, (size_t)sqlite3_column_bytes(columns, 12)))
		fail_as_damaged(db);
	return !ibpm_sql_failed(db);
}

static sqlite3_stmt *rows_of(struct ibpm_sql_sample_reader *reader,
			     const struct ibpm_sql_period *period)
{
	sqlite3_stmt **rows = &reader->rows[period->packed][period->tier];
	char sql[512];

	if (!*rows) {
		snprintf(sql, sizeof(sql), period->packed ? PACKED_SQL : OLD_SQL,
			 ibpm_sql_sample_table(period));
		*rows = ibpm_sql_prepare(reader->db, sql);
	}
	return *rows;
}

/* Asked in rising order, up to the list's last port. Without a list, all are wanted. */
static bool is_wanted(const int64_t **list, int64_t port)
{
	while (*list && **list < port)
		++*list;
	return !*list || **list == port;
}

static void read_samples(struct ibpm_sql_sample_reader *reader,
			 const struct ibpm_sql_period *period, int64_t first, int64_t last,
			 const int64_t *list, ibpm_sql_take_sample *take, void *context)
{
	int64_t first_key = period->id << ibpm_sql_key_bits(period);
	sqlite3_stmt *rows = rows_of(reader, period);
	struct ibpm_sql_sample sample;
	struct ibpm_sql_row row;

	sqlite3_bind_int64(rows, 1, first_key);
	sqlite3_bind_int64(rows, 2, first);
	sqlite3_bind_int64(rows, 3, last);
	if (!period->packed) {
		sqlite3_bind_int64(rows, 4, period->id);
		while (ibpm_sql_step(reader->db, rows))
			if (is_wanted(&list, sqlite3_column_int64(rows, 0)) &&
			    read_old_sample(rows, period, &sample))
				take(context, sqlite3_column_int64(rows, 0), &sample);
		return;
	}
	while (ibpm_sql_step(reader->db, rows) && read_row(reader->db, rows, &row)) {
		int64_t start = (sqlite3_column_int64(rows, 0) - first_key) * IBPM_SQL_ROW_PORTS;
		int64_t end = IBPM_MIN(start + IBPM_SQL_ROW_PORTS - 1, last);

		for (int64_t port = IBPM_MAX(start, first); port <= end; port++)
			if (is_wanted(&list, port) &&
			    ibpm_sql_unpack(&row, period, (unsigned)(port - start), &sample))
				take(context, port, &sample);
	}
}

void ibpm_sql_read_samples(struct ibpm_sql_sample_reader *reader,
			   const struct ibpm_sql_period *period, int64_t first, int64_t last,
			   ibpm_sql_take_sample *take, void *context)
{
	read_samples(reader, period, first, last, NULL, take, context);
}

void ibpm_sql_read_samples_of(struct ibpm_sql_sample_reader *reader,
			      const struct ibpm_sql_period *period, const int64_t *ports,
			      size_t count, ibpm_sql_take_sample *take, void *context)
{
	for (size_t first = 0, end = 1; first < count; first = end++) {
		while (end < count && ports[end] - ports[end - 1] <= MOST_SKIPPED)
			end++;
		read_samples(reader, period, ports[first], ports[end - 1], ports + first, take,
			     context);
	}
}
