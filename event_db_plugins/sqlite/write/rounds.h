/* SPDX-License-Identifier: BSD-2-Clause */
/* Stores the FEC totals and the diagnostics, as schema/rounds.h describes it. */
#ifndef IBPM_SQLITE_WRITE_ROUNDS_H
#define IBPM_SQLITE_WRITE_ROUNDS_H

#include <ibpm/diagnostics.h>

#include "event_db_plugins/sqlite/write/port_cache.h"

/* Whether a snapshot of that time is too far from the last FEC round. */
bool ibpm_sql_fec_is_due(int64_t last_ns, const struct ibpm_snapshot *snapshot);
/* In one transaction. The snapshot must be the one that was last stored. */
int ibpm_sql_store_fec(struct ibpm_sql *db, const struct ibpm_sql_port_cache *cache,
		       const struct ibpm_snapshot *snapshot);
/* In one transaction. Stores the rows that are newer than the last table that was stored. */
int ibpm_sql_store_readings(struct ibpm_sql *db, const struct ibpm_state_table *table);

#endif
