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

/* Breadth first, so that the hops are in order. `queued` has a flag for each node. */
static bool add_shortest_paths(struct ibpm_network *network, uint32_t first, uint32_t last,
			       bool *queued, struct ibpm_path *path)
{
	uint32_t number = next_number(path), tail = 0;

	ibpm_network_measure(network, last);
	network->queue[tail++] = first;
	for (uint32_t head = 0; head < tail; head++) {
		uint32_t at = network->queue[head];
		const struct ibpm_node *node = ibpm_snapshot_node(network->fabric, at);

		for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++) {
			if (!ibpm_leads_nearer(network, at, i))
				continue;
			add(path, i, number + network->distance[first] - network->distance[at],
			    IBPM_POSSIBLE);
			if (!queued[network->next[i]])
				network->queue[tail++] = network->next[i];
			queued[network->next[i]] = true;
		}
	}
	return network->distance[first] != IBPM_NO_NODE;
}

static bool trace(struct ibpm_network *network, uint32_t from, uint32_t to, unsigned lid,
		  bool *queued, struct ibpm_path *path)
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
		if (!add_shortest_paths(network, first, last, queued, path))
			return false;
	}
	if (last != target->node)
		add(path, target->peer, next_number(path), IBPM_OWN);
	return true;
}

int ibpm_find_path(struct ibpm_network *network, uint32_t from, uint32_t to, unsigned lid,
		   struct ibpm_path *path)
{
	bool *queued = calloc(network->fabric->node_count, sizeof(*queued));

	*path = (struct ibpm_path){ calloc((size_t)network->fabric->port_count + 2,
					   sizeof(*path->hops)),
				    0, IBPM_NO_NODE };
	if (queued && path->hops && !trace(network, from, to, lid, queued, path))
		path->count = 0;
	free(queued);
	return queued && path->hops ? 0 : -1;
}
