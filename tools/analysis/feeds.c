/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Every leaf sends to every LID, which makes millions of hops. So this goes switch by switch, and
 * not route by route: each forwarding table is then read in order, and stays in the CPU's cache.
 */
#include <stdlib.h>
#include <string.h>

#include "tools/analysis/feeds.h"
#include "tools/analysis/network.h"

struct destination {
	uint32_t lid;
	uint32_t last; /* the switch that it is cabled to */
};

struct flood {
	struct ibpm_network network;
	struct ibpm_port_set *feeds;
	struct destination *destinations;
	size_t count, words; /* of destinations, and of a bitmap of them */
	/* For each switch: the destinations whose packets reach it, and those it has passed on. */
	uint64_t *reached, *passed;
	bool is_unrouted;
};

static uint64_t *bitmap_of(const struct flood *flood, uint64_t *bitmaps, uint32_t node)
{
	return bitmaps + flood->network.switch_number[node] * flood->words;
}

/* Returns the switch that a host's port is cabled to, or IBPM_NO_NODE. */
static uint32_t leaf_of(const struct ibpm_network *network, uint32_t port)
{
	bool is_host = !ibpm_is_switch(network, ibpm_snapshot_port(network->fabric, port)->node);

	return is_host && ibpm_is_switch(network, network->next[port]) ? network->next[port]
								       : IBPM_NO_NODE;
}

static bool list_destinations(struct flood *flood)
{
	const struct ibpm_snapshot *fabric = flood->network.fabric;

	for (uint32_t i = 0; i < fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(fabric, i);
		unsigned end = ibpm_end_of_lids(port);
		uint32_t last = leaf_of(&flood->network, i);

		flood->is_unrouted |= last != IBPM_NO_NODE && !port->lid;
		for (unsigned lid = port->lid; last != IBPM_NO_NODE && lid < end; lid++) {
			if (!ibpm_grow(&flood->destinations, flood->count,
				       sizeof(struct destination)))
				return false;
			flood->destinations[flood->count++] = (struct destination){ lid, last };
		}
	}
	flood->words = (flood->count + 63) / 64;
	return true;
}

/* A leaf's hosts send to every LID, but one that is alone on it not to its own. */
static void start_at(struct flood *flood, uint32_t leaf)
{
	const struct ibpm_network *network = &flood->network;
	const struct ibpm_node *node = ibpm_snapshot_node(network->fabric, leaf);
	uint32_t hosts[UINT8_MAX + 1];
	const struct ibpm_forwarding table = network->routes->of_node[leaf];
	bool is_used[UINT8_MAX + 1] = { false };
	struct ibpm_port_set used = { 0 };
	size_t count = 0;

	for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++) {
		uint32_t peer = ibpm_snapshot_port(network->fabric, i)->peer;

		if (peer != IBPM_NO_PORT && leaf_of(network, peer) == leaf && count <= UINT8_MAX)
			hosts[count++] = peer;
	}
	if (!count)
		return;
	for (size_t i = 0; i < flood->count; i++)
		if (count > 1 || flood->destinations[i].last != leaf)
			is_used[ibpm_route_in(&table, flood->destinations[i].lid)] = true;
	for (unsigned route = 0; route <= UINT8_MAX; route++)
		if (is_used[route])
			ibpm_port_set_add(&used, route);
	for (size_t i = 0; i < count; i++)
		flood->feeds[hosts[i]] = used;
	memset(bitmap_of(flood, flood->reached, leaf), 0xff, flood->words * sizeof(uint64_t));
}

/* Where one of a switch's routes leads. `feeds` is NULL if that is to no switch. */
struct way {
	struct ibpm_port_set *feeds;
	struct ibpm_forwarding table;
	uint64_t *reached;
	bool is_known;
};

/* A route that ends at a dead link, or nowhere, is known. One to the wrong host is out of date. */
static struct way way_of(const struct flood *flood, uint32_t node, unsigned route)
{
	const struct ibpm_network *network = &flood->network;
	uint32_t port = ibpm_routed_port(network, node, route);
	uint32_t next = port == IBPM_NO_PORT ? IBPM_NO_NODE : network->next[port];

	if (!ibpm_is_switch(network, next))
		return (struct way){ .is_known =
					     route != IBPM_ROUTE_UNKNOWN && next == IBPM_NO_NODE };
	return (struct way){ &flood->feeds[port], network->routes->of_node[next],
			     bitmap_of(flood, flood->reached, next), true };
}

/* Returns whether the switch had anything new to pass on. */
static bool pass_on(struct flood *flood, uint32_t node)
{
	const struct ibpm_forwarding table = flood->network.routes->of_node[node];
	const struct destination *destinations = flood->destinations;
	const uint64_t *reached = bitmap_of(flood, flood->reached, node);
	uint64_t *passed = bitmap_of(flood, flood->passed, node);
	const size_t count = flood->count;
	struct way ways[UINT8_MAX + 1];

	if (memcmp(reached, passed, flood->words * sizeof(*passed)) == 0)
		return false;
	for (unsigned route = 0; route <= UINT8_MAX; route++)
		ways[route] = way_of(flood, node, route);
	for (size_t word = 0; word < flood->words; word++) {
		uint64_t fresh = reached[word] & ~passed[word];

		passed[word] |= fresh;
		IBPM_FOR_EACH_BIT(bit, fresh) {
			size_t at = word * 64 + bit;
			const struct way *way;

			if (at >= count || destinations[at].last == node)
				continue;
			way = &ways[ibpm_route_in(&table, destinations[at].lid)];
			if (way->feeds) {
				ibpm_port_set_add(way->feeds,
						  ibpm_route_in(&way->table, destinations[at].lid));
				way->reached[word] |= IBPM_BIT(bit);
			} else if (!way->is_known) {
				flood->is_unrouted = true;
			}
		}
	}
	return true;
}

static bool follow_all(struct flood *flood)
{
	const struct ibpm_network *network = &flood->network;
	size_t words = network->switch_count * flood->words + 1;

	flood->reached = calloc(words, sizeof(uint64_t));
	flood->passed = calloc(words, sizeof(uint64_t));
	if (!flood->reached || !flood->passed)
		return false;
	for (uint32_t node = 0; node < network->fabric->node_count; node++)
		if (ibpm_is_switch(network, node))
			start_at(flood, node);
	for (bool has_moved = true; has_moved && !flood->is_unrouted;) {
		has_moved = false;
		for (uint32_t node = 0; node < network->fabric->node_count && !flood->is_unrouted;
		     node++)
			has_moved |= ibpm_is_switch(network, node) && pass_on(flood, node);
	}
	return true;
}

int ibpm_find_feeds(const struct ibpm_routes *routes, struct ibpm_port_set **feeds)
{
	struct flood flood = { .feeds = calloc((size_t)routes->fabric->port_count + 1,
					       sizeof(*flood.feeds)) };
	bool has_memory = ibpm_network_init(&flood.network, routes) == 0 && flood.feeds &&
			  list_destinations(&flood) && follow_all(&flood);

	ibpm_network_release(&flood.network);
	free(flood.destinations);
	free(flood.reached);
	free(flood.passed);
	free(*feeds);
	*feeds = has_memory && !flood.is_unrouted ? flood.feeds : NULL;
	if (!*feeds)
		free(flood.feeds);
	return has_memory ? 0 : -1;
}
