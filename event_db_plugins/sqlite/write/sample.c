/* SPDX-License-Identifier: BSD-2-Clause */
/* Writes, reads and deletes the samples of any tier. */
#include "event_db_plugins/sqlite/write/sample.h"

#include <stdio.h>

/* A row's pointer, length, key and header. bind_counts() adds the header byte of each count. */
#define ROW_BYTES 14

static const char *const tables[IBPM_SQL_TIERS] = { "sample", "minute_sample", "hour_sample" };

static int64_t first_key(int64_t period)
{
	return period << IBPM_SQL_PORT_BITS;
}

struct ibpm_sql_sample_writer ibpm_sql_sample_writer(struct ibpm_sql *db, enum ibpm_sql_tier tier,
						     struct ibpm_sql_period *period)
{
	char sql[128];

	snprintf(sql, sizeof(sql), "INSERT INTO %s VALUES(?,?,? {rated:,?} %s)", tables[tier],
		 tier == IBPM_SQL_SWEEPS ? "" : "{rated:,?}");
	return (struct ibpm_sql_sample_writer){ db, period, tier, ibpm_sql_prepare(db, sql) };
}

/* The bytes that SQLite uses for an integer. Asking it for a table's size would read the table. */
static int integer_bytes(uint64_t value)
{
	int bytes = value > 1 ? (64 - __builtin_clzll(value)) / 8 + 1 : 0;

	return bytes <= 4 ? bytes : bytes <= 6 ? 6 : 8;
}

static void bind_counts(const struct ibpm_sql_sample_writer *writer, int *index, uint64_t valid,
			const uint64_t *counts)
{
	for (unsigned id = 0; id <= IBPM_XMIT_WAIT; id = ibpm_sql_next_rated(id)) {
		ibpm_sql_bind_if(writer->insert, (*index)++, valid & IBPM_BIT(id), counts[id]);
		writer->period->bytes += 1 + integer_bytes(counts[id]);
	}
}

void ibpm_sql_write_sample(const struct ibpm_sql_sample_writer *writer, int64_t port,
			   const struct ibpm_sql_sample *sample)
{
	struct ibpm_sql_period *period = writer->period;
	int64_t skew_ns = sample->ns - period->ns;
	int index = 1;

	sqlite3_bind_int64(writer->insert, index++, first_key(period->id) + port);
	ibpm_sql_bind_if(writer->insert, index++, sample->ns, (uint64_t)skew_ns);
	sqlite3_bind_int(writer->insert, index++, sample->lower_bound);
	bind_counts(writer, &index, sample->valid, sample->counts);
	if (writer->tier != IBPM_SQL_SWEEPS)
		bind_counts(writer, &index, sample->ns ? sample->valid : 0, sample->peaks);
	ibpm_sql_step(writer->db, writer->insert);

	period->bytes += ROW_BYTES + integer_bytes((uint64_t)(skew_ns < 0 ? -skew_ns : skew_ns));
	period->untimed |= !sample->ns;
}

static sqlite3_stmt *prepare_for_period(struct ibpm_sql *db, const char *verb,
					enum ibpm_sql_tier tier, int64_t period)
{
	sqlite3_stmt *statement;
	char sql[128];

	snprintf(sql, sizeof(sql), "%s FROM %s WHERE key >= ? AND key < ?", verb, tables[tier]);
	statement = ibpm_sql_prepare(db, sql);
	sqlite3_bind_int64(statement, 1, first_key(period));
	sqlite3_bind_int64(statement, 2, first_key(period + 1));
	return statement;
}

sqlite3_stmt *ibpm_sql_select_samples(struct ibpm_sql *db, enum ibpm_sql_tier tier, int64_t period)
{
	return prepare_for_period(db, "SELECT *", tier, period);
}

void ibpm_sql_delete_samples(struct ibpm_sql *db, enum ibpm_sql_tier tier, int64_t period)
{
	ibpm_sql_step(db, prepare_for_period(db, "DELETE", tier, period));
}

static bool read_integer(sqlite3_stmt *row, int column, uint64_t *value)
{
	*value = (uint64_t)sqlite3_column_int64(row, column);
	return *value || sqlite3_column_type(row, column) != SQLITE_NULL;
}

/* Rounded up, so that a peak is never below the mean. */
static uint64_t whole_rate(uint64_t count, int64_t ns)
{
	double rate = ns > 0 ? (double)count / ((double)ns / 1e9) : 0;
	uint64_t whole;

	if (rate >= (double)INT64_MAX)
		return INT64_MAX;
	whole = (uint64_t)rate;
	return whole + ((double)whole < rate);
}

int64_t ibpm_sql_read_sample(sqlite3_stmt *row, enum ibpm_sql_tier tier, int64_t period_ns,
			     struct ibpm_sql_sample *sample)
{
	int64_t key = sqlite3_column_int64(row, 0);
	uint64_t skew_ns;
	int column = 1;

	sample->ns = read_integer(row, column++, &skew_ns) ? period_ns + (int64_t)skew_ns : 0;
	sample->lower_bound = sqlite3_column_int(row, column++);
	sample->valid = 0;
	for (unsigned id = 0; id <= IBPM_XMIT_WAIT; id = ibpm_sql_next_rated(id)) {
		if (read_integer(row, column++, &sample->counts[id]))
			sample->valid |= IBPM_BIT(id);
	}
	for (unsigned id = 0; id <= IBPM_XMIT_WAIT; id = ibpm_sql_next_rated(id)) {
		sample->peaks[id] = tier == IBPM_SQL_SWEEPS
					    ? whole_rate(sample->counts[id], sample->ns)
					    : (uint64_t)sqlite3_column_int64(row, column++);
	}
	return key & (first_key(1) - 1);
}

void ibpm_sql_run_on_range(struct ibpm_sql *db, const char *sql, int64_t first, int64_t last)
{
	sqlite3_stmt *statement = ibpm_sql_prepare(db, sql);

	sqlite3_bind_int64(statement, 1, first);
	sqlite3_bind_int64(statement, 2, last);
	ibpm_sql_step(db, statement);
}
