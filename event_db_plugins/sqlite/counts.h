/* SPDX-License-Identifier: BSD-2-Clause */
/* Totals, samples, rollups and error rises. */
#ifndef IBPM_SQL_COUNTS_H
#define IBPM_SQL_COUNTS_H

#include "ledger.h"
#include "sample.h"

/* The ledger must be aligned. */
void ibpm_sql_write_counts(struct ibpm_sql *db, struct ibpm_sql_ledger *ledger,
			   const struct ibpm_snapshot *snapshot, struct ibpm_sql_period *period);

#endif
