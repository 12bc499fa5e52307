/* SPDX-License-Identifier: BSD-2-Clause */
/* A port's counts in one period, and the rows that hold them. */
#ifndef IBPM_SQLITE_WRITE_SAMPLE_H
#define IBPM_SQLITE_WRITE_SAMPLE_H

#include "event_db_plugins/sqlite/database.h"
#include "event_db_plugins/sqlite/schema/schema.h"

/* The next counter in IBPM_SQL_RATED after `id`, for loops from 0 up to IBPM_XMIT_WAIT. */
static inline unsigned ibpm_sql_next_rated(unsigned id)
{
	do
		id++;
	while (id < IBPM_XMIT_WAIT && !(IBPM_SQL_RATED & IBPM_BIT(id)));
	return id;
}

struct ibpm_sql_period {
	int64_t id;
	int64_t ns; /* since the last stored sweep; 0 if unknown */
	bool ended; /* false if the snapshot brings no new sweep, and so no samples */

	/* These two are updated as the period's samples are written. */
	int64_t bytes;
	bool untimed;
};

struct ibpm_sql_sample {
	int64_t ns; /* 0 if unknown */
	bool lower_bound;
	uint64_t valid;
	uint64_t counts[IBPM_XMIT_WAIT + 1];
	uint64_t peaks[IBPM_XMIT_WAIT + 1]; /* per second; not stored in the tier of sweeps */
};

struct ibpm_sql_sample_writer {
	struct ibpm_sql *db;
	struct ibpm_sql_period *period;
	enum ibpm_sql_tier tier;
	sqlite3_stmt *insert;
};

struct ibpm_sql_sample_writer ibpm_sql_sample_writer(struct ibpm_sql *db, enum ibpm_sql_tier tier,
						     struct ibpm_sql_period *period);
void ibpm_sql_write_sample(const struct ibpm_sql_sample_writer *writer, int64_t port,
			   const struct ibpm_sql_sample *sample);

/* The rows of a period, for ibpm_sql_read_sample. */
sqlite3_stmt *ibpm_sql_select_samples(struct ibpm_sql *db, enum ibpm_sql_tier tier, int64_t period);
/* Returns the port's id. */
int64_t ibpm_sql_read_sample(sqlite3_stmt *row, enum ibpm_sql_tier tier, int64_t period_ns,
			     struct ibpm_sql_sample *sample);
void ibpm_sql_delete_samples(struct ibpm_sql *db, enum ibpm_sql_tier tier, int64_t period);

/* Runs one statement with two ids as ?1 and ?2. */
void ibpm_sql_run_on_range(struct ibpm_sql *db, const char *sql, int64_t first, int64_t last);

#endif
