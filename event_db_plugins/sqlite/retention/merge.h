/* SPDX-License-Identifier: BSD-2-Clause */
/* Moves history from one tier to the next, and off the end of the last. */
#ifndef IBPM_SQLITE_RETENTION_MERGE_H
#define IBPM_SQLITE_RETENTION_MERGE_H

#include "event_db_plugins/sqlite/write/sample.h"

/* What a merged period of each tier covers, at most, of the wall clock. */
static inline int64_t ibpm_sql_tier_seconds(enum ibpm_sql_tier tier)
{
	return tier == IBPM_SQL_MINUTES ? 60 : 3600;
}

/*
 * Takes a tier's oldest period out of it, within a transaction, and more up to most_bytes. The
 * newest sweep always stays. False if there was nothing to take.
 */
bool ibpm_sql_retire_oldest(struct ibpm_sql *db, enum ibpm_sql_tier tier, int64_t most_bytes);

#endif
