/* SPDX-License-Identifier: BSD-2-Clause */
/* Sums over many ports, stored with each period so that readers need not walk the samples. */
#ifndef IBPM_SQLITE_WRITE_ROLLUP_H
#define IBPM_SQLITE_WRITE_ROLLUP_H

#include "event_db_plugins/sqlite/samples/sample.h"

/* Starts as zeros. */
struct ibpm_sql_rollup {
	uint64_t counted, rated; /* counters for which some port had a count, and a rate */
	double counts[IBPM_XMIT_WAIT + 1];
	double rates[IBPM_XMIT_WAIT + 1];
	double errors;
};

void ibpm_sql_rollup_add(struct ibpm_sql_rollup *rollup, const struct ibpm_sql_sample *sample);
void ibpm_sql_rollup_write(struct ibpm_sql *db, const struct ibpm_sql_rollup *rollup,
			   const struct ibpm_sql_period *period, enum ibpm_sql_scope scope);
/* Replaces the rollups of periods `first` to `last` by their sum, under the id `last`. */
void ibpm_sql_rollup_merge(struct ibpm_sql *db, int64_t first, int64_t last);

#endif
