/* SPDX-License-Identifier: BSD-2-Clause */
/* The newest totals that a database holds. */
#ifndef IBPM_QUERY_TOTALS_H
#define IBPM_QUERY_TOTALS_H

#include "tools/query/database.h"

/* The last sweep that was stored, as a snapshot without sections. The caller frees it. */
struct ibpm_snapshot *ibpm_query_totals(struct ibpm_db *db, struct ibpm_error *error);

/*
 * Sets that port's totals and state in a snapshot. With `as_sampled`, it leaves out the counts that
 * no sample has yet. Returns the port's id, or 0 if there is none. Call it within a transaction.
 */
int64_t ibpm_read_totals(struct ibpm_db *db, struct ibpm_snapshot *snapshot, uint32_t index,
			 bool as_sampled);

#endif
