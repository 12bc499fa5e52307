/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "tools/analysis/path.h"

static void add(struct ibpm_path *path, uint32_t port, uint32_t number,
		enum ibpm_certainty certainty)
{
	path->hops[path->count++] = (struct ibpm_hop){ port, number, certainty };
}

static uint32_t next_number(const struct ibpm_path *path)
{
	return path->count ? path->hops[path->count - 1].number + 1 : 1;
}

static bool follow_route(const struct ibpm_network *network, uint32_t node, uint32_t last,
			 unsigned lid, struct ibpm_path *path)
{
	for (uint32_t hops = 0; node != last; hops++) {
		unsigned route = ibpm_route(network->routes, node, lid);
		uint32_t port = ibpm_routed_port(network, node, route);

		if (port == IBPM_NO_PORT || !ibpm_is_switch(network, network->next[port]) ||
		    hops == network->switch_count) {
			path->broken_at = route == IBPM_ROUTE_UNKNOWN ? IBPM_NO_NODE : node;
			return false;
		}
		add(path, port, next_number(path), IBPM_ROUTED);
		node = network->next[port];
	}
	return true;
}

static void add_possible(void *context, uint32_t port)
{
	add(context, port, 0, IBPM_POSSIBLE);
}

static bool add_shortest_paths(struct ibpm_network *network, uint32_t first, uint32_t last,
			       struct ibpm_path *path)
{
	uint32_t number = next_number(path);
	size_t start = path->count;

	ibpm_walk_shortest_paths(network, &first, 1, last, add_possible, path);
	for (struct ibpm_hop *hop = path->hops + start; hop < path->hops + path->count; hop++)
		hop->number =
			number + network->distance[first] -
			network->distance[ibpm_snapshot_port(network->fabric, hop->port)->node];
	return network->distance[first] != IBPM_NO_NODE;
}

static bool trace(struct ibpm_network *network, uint32_t from, uint32_t to, unsigned lid,
		  struct ibpm_path *path)
{
	const struct ibpm_port *source = ibpm_snapshot_port(network->fabric, from);
	const struct ibpm_port *target = ibpm_snapshot_port(network->fabric, to);
	uint32_t first = source->node, last = target->node;
	size_t own;

	if (!ibpm_is_switch(network, first)) {
		first = network->next[from];
		add(path, from, 1, IBPM_OWN);
		if (first != IBPM_NO_NODE && source->peer == to)
			return true;
	}
	if (!ibpm_is_switch(network, last))
		last = network->next[to];
	if (!ibpm_is_switch(network, first) || !ibpm_is_switch(network, last))
		return false;
	own = path->count;
	if (!follow_route(network, first, last, lid, path)) {
		path->count = own;
		if (!add_shortest_paths(network, first, last, path))
			return false;
	}
	if (last != target->node)
		add(path, target->peer, next_number(path), IBPM_OWN);
	return true;
}

int ibpm_find_path(struct ibpm_network *network, uint32_t from, uint32_t to, unsigned lid,
		   struct ibpm_path *path)
{
	struct ibpm_hop *fewer;

	*path = (struct ibpm_path){ calloc((size_t)network->fabric->port_count + 2,
					   sizeof(*path->hops)),
				    0, IBPM_NO_NODE };
	if (!path->hops)
		return -1;
	if (!trace(network, from, to, lid, path))
		path->count = 0;
	/* A caller may keep hundreds of paths. */
	fewer = realloc(path->hops, (path->count + 1) * sizeof(*path->hops));
	if (fewer)
		path->hops = fewer;
	return 0;
}
