/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A route depends only on its destination. So all routes to one LID form a tree, and a walk from a
 * sender's switch can stop where it meets an earlier one.
 */
#include <stdlib.h>

#include "tools/analysis/traffic.h"

#define SEVERAL_HOSTS UINT32_MAX

/* A switch that some of the endpoints are cabled to. */
struct leaf {
	uint32_t node;
	uint32_t host;
	bool is_unrouted; /* the way to it is not known */
};

struct walk {
	struct ibpm_network *network;
	struct ibpm_traffic *traffic;
	struct leaf *leaves;
	uint32_t leaf_count;
	uint32_t *senders; /* room for each leaf's node */
	uint32_t *leaf_of; /* for each node, counted from 1 */
	uint32_t *seen;	   /* for each node, the last round that reached it */
	uint32_t round;
	uint32_t destination; /* of this round */
};

static void mark(const struct walk *walk, uint32_t port, enum ibpm_certainty certainty)
{
	uint8_t *marks = walk->traffic->certainty;

	if (marks && marks[port] < certainty)
		marks[port] = (uint8_t)certainty;
}

static void note_crossing(const struct walk *walk, uint32_t node, unsigned lid)
{
	size_t bit = ibpm_crossing_bit(walk->network, node, lid);

	if (walk->traffic->crossings)
		walk->traffic->crossings[bit / 8] |= 1U << bit % 8;
}

static void note_dead_end(const struct walk *walk, uint32_t node)
{
	struct ibpm_dead_end *dead_end = &walk->traffic->dead_end;

	if (!dead_end->count++)
		*dead_end = (struct ibpm_dead_end){ node, walk->destination, 1 };
}

/* False if the route is not known. One that ends at a dead link, or nowhere, is known. */
static bool follow(struct walk *walk, const struct leaf *from, uint32_t last, unsigned lid)
{
	const struct ibpm_network *network = walk->network;

	for (uint32_t node = from->node, port; node != IBPM_NO_NODE; node = network->next[port]) {
		unsigned route = ibpm_route(network->routes, node, lid);

		walk->traffic->steps++;
		if (node == last || walk->seen[node] == walk->round)
			break;
		walk->seen[node] = walk->round;
		note_crossing(walk, node, lid);
		port = ibpm_routed_port(network, node, route);
		if (route == IBPM_ROUTE_UNKNOWN)
			return false;
		if (port == IBPM_NO_PORT || network->next[port] == IBPM_NO_NODE)
			note_dead_end(walk, node);
		else if (!ibpm_is_switch(network, network->next[port]))
			return false; /* it leads to the wrong host, so it is out of date */
		if (port == IBPM_NO_PORT)
			break;
		mark(walk, port, IBPM_ROUTED);
	}
	return true;
}

static bool talks_to(const struct leaf *leaf, uint32_t host)
{
	return leaf->host == SEVERAL_HOSTS || leaf->host != host;
}

static void follow_routes_to(struct walk *walk, struct ibpm_endpoint to)
{
	const struct ibpm_port *port = ibpm_snapshot_port(walk->network->fabric, to.port);
	struct leaf *last = &walk->leaves[walk->leaf_of[walk->network->next[to.port]] - 1];
	unsigned end = ibpm_end_of_lids(port);
	bool is_known = port->lid;

	walk->destination = to.port;
	for (unsigned lid = port->lid; port->lid && lid < end; lid++) {
		walk->round++;
		for (struct leaf *from = walk->leaves; from < walk->leaves + walk->leaf_count;
		     from++)
			if (talks_to(from, to.host))
				is_known &= follow(walk, from, last->node, lid);
	}
	last->is_unrouted |= !is_known;
	walk->traffic->is_unrouted |= !is_known;
}

static void mark_possible(void *walk, uint32_t port)
{
	mark(walk, port, IBPM_POSSIBLE);
}

static void mark_shortest_paths_to(struct walk *walk, const struct leaf *last)
{
	size_t count = 0;

	for (const struct leaf *from = walk->leaves; from < walk->leaves + walk->leaf_count; from++)
		if (talks_to(from, last->host))
			walk->senders[count++] = from->node;
	ibpm_walk_shortest_paths(walk->network, walk->senders, count, last->node, mark_possible,
				 walk);
	walk->traffic->steps += walk->network->fabric->port_count / 4;
}

static bool is_on_a_switch(const struct walk *walk, struct ibpm_endpoint endpoint)
{
	return ibpm_is_switch(walk->network, walk->network->next[endpoint.port]);
}

static void add_to_leaf(struct walk *walk, struct ibpm_endpoint endpoint)
{
	uint32_t node = walk->network->next[endpoint.port];

	if (!walk->leaf_of[node]) {
		walk->leaves[walk->leaf_count++] =
			(struct leaf){ .node = node, .host = endpoint.host };
		walk->leaf_of[node] = walk->leaf_count;
	}
	if (walk->leaves[walk->leaf_of[node] - 1].host != endpoint.host)
		walk->leaves[walk->leaf_of[node] - 1].host = SEVERAL_HOSTS;
}

static void follow_all(struct walk *walk, const struct ibpm_endpoint *endpoints, size_t count)
{
	struct ibpm_traffic *traffic = walk->traffic;
	const struct ibpm_endpoint *end = endpoints + count;

	traffic->is_unrouted = false;
	traffic->dead_end.count = 0;
	for (const struct ibpm_endpoint *at = endpoints; at < end; at++)
		if (is_on_a_switch(walk, *at))
			add_to_leaf(walk, *at);
	/* Those who want no possible ports have no use for the rest once a route is not known. */
	for (const struct ibpm_endpoint *at = endpoints; at < end; at++)
		if (is_on_a_switch(walk, *at) && (traffic->certainty || !traffic->is_unrouted))
			follow_routes_to(walk, *at);
	for (uint32_t i = 0; traffic->certainty && i < walk->leaf_count; i++)
		if (walk->leaves[i].is_unrouted)
			mark_shortest_paths_to(walk, &walk->leaves[i]);
}

int ibpm_follow_traffic(struct ibpm_network *network, const struct ibpm_endpoint *endpoints,
			size_t count, struct ibpm_traffic *traffic)
{
	size_t nodes = (size_t)network->fabric->node_count + 1;
	struct walk walk = { .network = network,
			     .traffic = traffic,
			     .leaves =
				     calloc((size_t)network->switch_count + 1, sizeof(struct leaf)),
			     .senders = calloc(nodes, sizeof(uint32_t)),
			     .leaf_of = calloc(nodes, sizeof(uint32_t)),
			     .seen = calloc(nodes, sizeof(uint32_t)) };
	bool has_memory = walk.leaves && walk.senders && walk.leaf_of && walk.seen;

	if (has_memory)
		follow_all(&walk, endpoints, count);
	free(walk.leaves);
	free(walk.senders);
	free(walk.leaf_of);
	free(walk.seen);
	return has_memory ? 0 : -1;
}
