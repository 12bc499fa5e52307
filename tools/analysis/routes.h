/* SPDX-License-Identifier: BSD-2-Clause */
/* The forwarding tables of a fabric's switches. */
#ifndef IBPM_ANALYSIS_ROUTES_H
#define IBPM_ANALYSIS_ROUTES_H

#include <ibpm/routes.h>

#include "common/util/base.h"

struct ibpm_forwarding {
	const uint8_t *entries; /* NULL if they are not known */
	uint32_t lid_count;
};

struct ibpm_routes {
	const struct ibpm_snapshot *fabric;
	struct ibpm_forwarding *of_node;
	bool owns_entries;
};

/* Points into `table`, which may be NULL for no routes. -1 if out of memory. */
int ibpm_routes_init(struct ibpm_routes *routes, const struct ibpm_snapshot *fabric,
		     const struct ibpm_state_table *table);
void ibpm_routes_release(struct ibpm_routes *routes);

/* NULL if the fabric has no such node. */
struct ibpm_forwarding *ibpm_routes_find(const struct ibpm_routes *routes, uint64_t guid);

/* The number of the port by which a switch sends to the LID, or one of the two that name none. */
static inline unsigned ibpm_route_in(const struct ibpm_forwarding *table, unsigned lid)
{
	if (!table->entries)
		return IBPM_ROUTE_UNKNOWN;
	return lid < table->lid_count ? table->entries[lid] : IBPM_NO_ROUTE;
}

static inline unsigned ibpm_route(const struct ibpm_routes *routes, uint32_t node, unsigned lid)
{
	return ibpm_route_in(&routes->of_node[node], lid);
}

/* One past the last of a port's LIDs, each of which has a route of its own. */
static inline unsigned ibpm_end_of_lids(const struct ibpm_port *port)
{
	return IBPM_MIN(port->lid + (1U << (port->link.lmc & 7)), UINT16_MAX + 1U);
}

static inline bool ibpm_route_names_port(unsigned route)
{
	return route != IBPM_ROUTE_UNKNOWN && route != IBPM_NO_ROUTE;
}

#endif
