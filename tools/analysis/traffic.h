/* SPDX-License-Identifier: BSD-2-Clause */
/* Where traffic goes if each of some hosts sends to each of the others. Does no I/O. */
#ifndef IBPM_ANALYSIS_TRAFFIC_H
#define IBPM_ANALYSIS_TRAFFIC_H

#include "tools/analysis/network.h"

struct ibpm_endpoint {
	uint32_t port;
	uint32_t host; /* ports with the same number here do not talk to each other */
};

/* The first route that ends at a switch, and how many do. */
struct ibpm_dead_end {
	uint32_t node, port; /* that switch, and the destination */
	uint32_t count;
};

/* The caller sets the arrays that it wants, and zeroes them. */
struct ibpm_traffic {
	uint8_t *certainty; /* for each port, that it sends some of it */
	uint8_t *crossings; /* see ibpm_route_is_used() */
	bool is_unrouted;   /* some route is not known */
	struct ibpm_dead_end dead_end;
	uint64_t steps; /* a measure of the work, which each call adds to */
};

/* -1 if out of memory. */
int ibpm_follow_traffic(struct ibpm_network *network, const struct ibpm_endpoint *endpoints,
			size_t count, struct ibpm_traffic *traffic);

static inline size_t ibpm_crossing_bit(const struct ibpm_network *network, uint32_t node,
				       unsigned lid)
{
	return (size_t)lid * network->switch_count + network->switch_number[node];
}

static inline size_t ibpm_crossings_size(const struct ibpm_network *network)
{
	return (size_t)network->switch_count * ((UINT16_MAX + 1) / 8) + 1;
}

/* Whether some of the traffic goes by that switch's entry for the LID. */
static inline bool ibpm_route_is_used(const struct ibpm_network *network,
				      const struct ibpm_traffic *traffic, uint32_t node,
				      unsigned lid)
{
	size_t bit = ibpm_crossing_bit(network, node, lid);

	return traffic->crossings[bit / 8] & 1U << bit % 8;
}

#endif
