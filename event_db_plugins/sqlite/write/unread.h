/* SPDX-License-Identifier: BSD-2-Clause */
/* Records what was not read: ports that sweeps missed, and times without sweeps. */
#ifndef IBPM_SQLITE_WRITE_UNREAD_H
#define IBPM_SQLITE_WRITE_UNREAD_H

#include "event_db_plugins/sqlite/write/port_cache.h"
#include "event_db_plugins/sqlite/write/update.h"

/* For an update that ends a period. Call ibpm_sql_port_cache_align() first. */
void ibpm_sql_write_unread(struct ibpm_sql *db, struct ibpm_sql_port_cache *cache,
			   const struct ibpm_sql_update *update);

#endif
