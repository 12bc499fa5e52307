/* SPDX-License-Identifier: BSD-2-Clause */
/* Moves history from one tier to the next, and off the end of the last. */
#ifndef IBPM_SQLITE_RETENTION_MERGE_H
#define IBPM_SQLITE_RETENTION_MERGE_H

#include "event_db_plugins/sqlite/samples/sample.h"

/* The most wall-clock time that one merged period of the tier covers. */
static inline int64_t ibpm_sql_tier_seconds(enum ibpm_sql_tier tier)
{
	return tier == IBPM_SQL_MINUTES ? 60 : 3600;
}

/*
 * Merges the tier's oldest periods, up to most_bytes but at least one, into the next tier. In the
 * last tier, deletes the oldest instead. The newest sweep always stays. Call it within a
 * transaction. False if there was nothing to do.
 *
 * The periods' errors keep the times of their sweeps, unless `with_errors` merges them too.
 */
bool ibpm_sql_retire_oldest(struct ibpm_sql *db, enum ibpm_sql_tier tier, int64_t most_bytes,
			    bool with_errors);

#endif
