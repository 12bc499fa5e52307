/* SPDX-License-Identifier: BSD-2-Clause */
/* Stores the rises of error counters, as one batch for each period. */
#ifndef IBPM_SQLITE_WRITE_ERRORS_H
#define IBPM_SQLITE_WRITE_ERRORS_H

#include "event_db_plugins/sqlite/samples/sample.h"

struct ibpm_sql_batch {
	struct ibpm_sql *db;
	struct ibpm_sql_period *period;
	sqlite3_stmt *insert;
	int64_t rows, time_ns;
	uint64_t counters;
};

struct ibpm_sql_batch ibpm_sql_begin_batch(struct ibpm_sql *db, struct ibpm_sql_period *period);
void ibpm_sql_write_error(struct ibpm_sql_batch *batch, int64_t port, unsigned counter,
			  uint64_t increase, int64_t time_ns);
/* Adds the batch's size to the period's, so that a storm has its periods merged sooner. */
void ibpm_sql_end_batch(const struct ibpm_sql_batch *batch, int64_t sweep_end_ns);

#endif
