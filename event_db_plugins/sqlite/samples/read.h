/* SPDX-License-Identifier: BSD-2-Clause */
/* Reads a period's samples, in either version's form, for merging and for the command. */
#ifndef IBPM_SQLITE_SAMPLES_READ_H
#define IBPM_SQLITE_SAMPLES_READ_H

#include <stddef.h>

#include "event_db_plugins/sqlite/samples/sample.h"

/* The columns of `period` that ibpm_sql_read_period() needs first in a row. */
#define IBPM_SQL_PERIOD_COLUMNS "period.id, period.ns, tier, packed, bytes, untimed"
#define IBPM_SQL_PERIOD_COLUMN_COUNT 6

struct ibpm_sql_period ibpm_sql_read_period(struct ibpm_sql *db, sqlite3_stmt *row);

/* Set `db`, and zero the rest. It lasts as long as the connection's statements. */
struct ibpm_sql_sample_reader {
	struct ibpm_sql *db;
	sqlite3_stmt *rows[2][IBPM_SQL_TIERS];
};

typedef void ibpm_sql_take_sample(void *context, int64_t port,
				  const struct ibpm_sql_sample *sample);

/* Calls `take` for each port from id `first` to `last` that was read in the period, even if idle.
 */
void ibpm_sql_read_samples(struct ibpm_sql_sample_reader *reader,
			   const struct ibpm_sql_period *period, int64_t first, int64_t last,
			   ibpm_sql_take_sample *take, void *context);
/* The same for the ports with those ids, which are in rising order. */
void ibpm_sql_read_samples_of(struct ibpm_sql_sample_reader *reader,
			      const struct ibpm_sql_period *period, const int64_t *ports,
			      size_t count, ibpm_sql_take_sample *take, void *context);

#endif
