/* SPDX-License-Identifier: BSD-2-Clause */
/* Totals, samples, rollups and error rises. */
#ifndef IBPM_SQLITE_WRITE_COUNTS_H
#define IBPM_SQLITE_WRITE_COUNTS_H

#include "event_db_plugins/sqlite/write/port_cache.h"

/* Call ibpm_sql_port_cache_align() for this snapshot first. */
void ibpm_sql_write_counts(struct ibpm_sql *db, struct ibpm_sql_port_cache *cache,
			   struct ibpm_sql_update *update);

#endif
