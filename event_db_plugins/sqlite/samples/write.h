/* SPDX-License-Identifier: BSD-2-Clause */
/* Writes and deletes a period's samples. */
#ifndef IBPM_SQLITE_SAMPLES_WRITE_H
#define IBPM_SQLITE_SAMPLES_WRITE_H

#include "event_db_plugins/sqlite/samples/packing.h"

struct ibpm_sql_sample_writer {
	struct ibpm_sql *db;
	struct ibpm_sql_period *period;
	sqlite3_stmt *insert;
	int64_t row; /* the number of the row that `samples` belong to */
	struct ibpm_sql_sample samples[IBPM_SQL_ROW_PORTS];
};

void ibpm_sql_begin_samples(struct ibpm_sql_sample_writer *writer, struct ibpm_sql *db,
			    struct ibpm_sql_period *period);
/* Ports must come in the order of their ids. */
void ibpm_sql_write_sample(struct ibpm_sql_sample_writer *writer, int64_t port,
			   const struct ibpm_sql_sample *sample);
/* Writes the row that is still in memory. */
void ibpm_sql_flush_samples(struct ibpm_sql_sample_writer *writer);

void ibpm_sql_delete_samples(struct ibpm_sql *db, const struct ibpm_sql_period *period);

#endif
