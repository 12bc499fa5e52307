/* SPDX-License-Identifier: BSD-2-Clause */
/* The routes of an earlier time, and their changes from then on. Call these within a transaction.
 */
#ifndef IBPM_QUERY_ROUTES_H
#define IBPM_QUERY_ROUTES_H

#include "tools/analysis/routes.h"
#include "tools/query/database.h"

struct ibpm_route_change {
	uint32_t node;
	unsigned lid; /* 0 if the switch's whole table has become known or unknown */
	unsigned before, after;
};

struct ibpm_past_routes {
	struct ibpm_routes routes; /* the caller releases this */
	int64_t next_id;
	int64_t next_ns; /* when they next change; IBPM_NEVER if they do not */
	/* Optional: is told of each entry that ibpm_past_routes_advance() changes. */
	void (*changed)(void *context, struct ibpm_route_change change);
	void *context;
};

void ibpm_past_routes_load(struct ibpm_past_routes *past, struct ibpm_db *db,
			   const struct ibpm_snapshot *fabric, int64_t time_ns);
/* Makes the changes up to that time. True if there were any. */
bool ibpm_past_routes_advance(struct ibpm_past_routes *past, struct ibpm_db *db, int64_t time_ns);

#endif
