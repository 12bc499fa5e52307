/* SPDX-License-Identifier: BSD-2-Clause */
/* A fabric's working links in small arrays, for following millions of routes. Does no I/O. */
#ifndef IBPM_ANALYSIS_NETWORK_H
#define IBPM_ANALYSIS_NETWORK_H

#include "tools/analysis/routes.h"

#define IBPM_NO_NODE UINT32_MAX

/* How sure we are that some hosts' traffic used a link. A higher value wins. */
enum ibpm_certainty {
	IBPM_UNUSED,
	IBPM_POSSIBLE, /* on a shortest path, where the route is not known */
	IBPM_ROUTED,
	IBPM_OWN, /* a host's own cable */
};

const char *ibpm_certainty_name(enum ibpm_certainty certainty);

struct ibpm_network {
	const struct ibpm_snapshot *fabric;
	const struct ibpm_routes *routes;
	uint32_t *next;		 /* for each port, the node that it leads to while it is active */
	uint32_t *switch_number; /* for each node; IBPM_NO_NODE if it is no switch */
	uint32_t switch_count;
	uint32_t (*ports)[UINT8_MAX + 1]; /* of each switch, by their numbers */
	/* For each node, in the last search for shortest paths. */
	uint32_t *distance;
	uint32_t *queue;
	bool *is_queued;
};

/* -1 if out of memory. Release it after that too. */
int ibpm_network_init(struct ibpm_network *network, const struct ibpm_routes *routes);
/* Call when the fabric's links have changed. */
void ibpm_network_update(struct ibpm_network *network);
void ibpm_network_release(struct ibpm_network *network);

/*
 * Calls `take` with each port on a shortest path from any of the switches `from` to the switch
 * `to`, breadth first. By then `distance` has each switch's hops from `to`, or IBPM_NO_NODE for no
 * way.
 */
void ibpm_walk_shortest_paths(struct ibpm_network *network, const uint32_t *from, size_t count,
			      uint32_t to, void (*take)(void *context, uint32_t port),
			      void *context);

static inline bool ibpm_is_switch(const struct ibpm_network *network, uint32_t node)
{
	return node != IBPM_NO_NODE && network->switch_number[node] != IBPM_NO_NODE;
}

/* The port that a switch's route names, or IBPM_NO_PORT. */
static inline uint32_t ibpm_routed_port(const struct ibpm_network *network, uint32_t node,
					unsigned route)
{
	return network->ports[network->switch_number[node]][route];
}

#endif
