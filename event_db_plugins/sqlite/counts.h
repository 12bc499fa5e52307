/* SPDX-License-Identifier: BSD-2-Clause */
/* Totals, samples and error rises. */
#ifndef IBPM_SQL_COUNTS_H
#define IBPM_SQL_COUNTS_H

#include "ledger.h"

struct ibpm_sql_period {
	int64_t id;
	int64_t ns; /* since the last stored sweep; 0 if unknown */
	bool ended; /* false if the snapshot brings no new sweep, and so no samples */
};

/* The ledger must be aligned. */
void ibpm_sql_write_counts(struct ibpm_sql *db, struct ibpm_sql_ledger *ledger,
			   const struct ibpm_snapshot *snapshot,
			   const struct ibpm_sql_period *period);

#endif
