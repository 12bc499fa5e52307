/* SPDX-License-Identifier: BSD-2-Clause */
/* Adds the manager's routes to their history, as schema/routing.h describes it. */
#ifndef IBPM_SQLITE_WRITE_ROUTES_H
#define IBPM_SQLITE_WRITE_ROUTES_H

#include <ibpm/routes.h>

#include "event_db_plugins/sqlite/database.h"

/* Starts as zeros. A NULL table has no routes. */
struct ibpm_sql_routes {
	struct ibpm_state_table *newest;
	struct ibpm_state_table *stored; /* the one before, while `newest` waits */
	int64_t time_ns;		 /* of `newest`; 0 until there has been one */
	bool waits;
};

/* Keeps a copy. Without memory for it, it fails, and the routes become unknown. */
int ibpm_sql_routes_set(struct ibpm_sql_routes *routes, const struct ibpm_state_table *table,
			int64_t time_ns);
/* In one transaction. Routes that take over most_bytes are stored as unknown, and it returns 1. */
int ibpm_sql_routes_store(struct ibpm_sql *db, struct ibpm_sql_routes *routes, int64_t most_bytes);
void ibpm_sql_routes_release(struct ibpm_sql_routes *routes);

#endif
