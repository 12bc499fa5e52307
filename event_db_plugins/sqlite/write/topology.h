/* SPDX-License-Identifier: BSD-2-Clause */
/* The history of each node's name and of each port's link. */
#ifndef IBPM_SQLITE_WRITE_TOPOLOGY_H
#define IBPM_SQLITE_WRITE_TOPOLOGY_H

#include "event_db_plugins/sqlite/write/port_cache.h"

/*
 * Call ibpm_sql_port_cache_align() first. `stored` is the snapshot that the database holds, or NULL
 * if that is unknown.
 */
void ibpm_sql_write_topology(struct ibpm_sql *db, const struct ibpm_sql_port_cache *cache,
			     const struct ibpm_sql_update *update,
			     const struct ibpm_snapshot *stored);

#endif
