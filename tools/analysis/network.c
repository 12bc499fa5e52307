/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include <ibpm/cable.h>

#include "tools/analysis/network.h"

const char *ibpm_certainty_name(enum ibpm_certainty certainty)
{
	static const char *const names[] = { NULL, "possible", "routed", "own" };

	return names[certainty];
}

static int list_switch_ports(struct ibpm_network *network)
{
	const struct ibpm_snapshot *fabric = network->fabric;
	size_t size;

	for (uint32_t i = 0; i < fabric->node_count; i++)
		network->switch_number[i] = ibpm_snapshot_node(fabric, i)->type == IBPM_NODE_SWITCH
						    ? network->switch_count++
						    : IBPM_NO_NODE;
	size = ((size_t)network->switch_count + 1) * sizeof(*network->ports);
	network->ports = malloc(size);
	if (!network->ports)
		return -1;
	memset(network->ports, 0xff, size);
	for (uint32_t i = 0; i < fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(fabric, i);

		if (ibpm_is_switch(network, port->node) && ibpm_route_names_port(port->number))
			network->ports[network->switch_number[port->node]][port->number] = i;
	}
	return 0;
}

int ibpm_network_init(struct ibpm_network *network, const struct ibpm_routes *routes)
{
	const struct ibpm_snapshot *fabric = routes->fabric;
	size_t nodes = (size_t)fabric->node_count + 1;

	*network = (struct ibpm_network){
		.fabric = fabric,
		.routes = routes,
		.next = calloc((size_t)fabric->port_count + 1, sizeof(uint32_t)),
		.switch_number = calloc(nodes, sizeof(uint32_t)),
		.distance = calloc(nodes, sizeof(uint32_t)),
		.queue = calloc(nodes, sizeof(uint32_t)),
		.is_queued = calloc(nodes, sizeof(bool)),
	};
	if (!network->next || !network->switch_number || !network->distance || !network->queue ||
	    !network->is_queued || list_switch_ports(network) < 0)
		return -1;
	ibpm_network_update(network);
	return 0;
}

void ibpm_network_update(struct ibpm_network *network)
{
	const struct ibpm_snapshot *fabric = network->fabric;

	for (uint32_t i = 0; i < fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(fabric, i);
		const struct ibpm_port *peer = ibpm_port_peer(fabric, port);

		network->next[i] = peer && peer->peer == i &&
						   port->link.state == IBPM_PORT_ACTIVE &&
						   peer->link.state == IBPM_PORT_ACTIVE
					   ? peer->node
					   : IBPM_NO_NODE;
	}
}

void ibpm_network_release(struct ibpm_network *network)
{
	free(network->next);
	free(network->switch_number);
	free(network->ports);
	free(network->distance);
	free(network->queue);
	free(network->is_queued);
}

static void measure_distances(struct ibpm_network *network, uint32_t node)
{
	uint32_t *distance = network->distance, tail = 0;

	memset(distance, 0xff, network->fabric->node_count * sizeof(*distance));
	distance[node] = 0;
	network->queue[tail++] = node;
	for (uint32_t head = 0; head < tail; head++) {
		uint32_t at = network->queue[head];
		const struct ibpm_node *here = ibpm_snapshot_node(network->fabric, at);

		for (uint32_t i = here->first_port; i < here->first_port + here->port_count; i++) {
			uint32_t next = network->next[i];

			if (!ibpm_is_switch(network, next) || distance[next] != IBPM_NO_NODE)
				continue;
			distance[next] = distance[at] + 1;
			network->queue[tail++] = next;
		}
	}
}

void ibpm_walk_shortest_paths(struct ibpm_network *network, const uint32_t *from, size_t count,
			      uint32_t to, void (*take)(void *context, uint32_t port),
			      void *context)
{
	uint32_t tail = 0;

	measure_distances(network, to);
	memset(network->is_queued, 0, network->fabric->node_count * sizeof(bool));
	for (; tail < count; tail++) {
		network->queue[tail] = from[tail];
		network->is_queued[from[tail]] = true;
	}
	for (uint32_t head = 0; head < tail; head++) {
		uint32_t at = network->queue[head];
		const struct ibpm_node *node = ibpm_snapshot_node(network->fabric, at);

		for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++) {
			uint32_t next = network->next[i];

			if (!ibpm_is_switch(network, next) ||
			    network->distance[next] >= network->distance[at])
				continue;
			take(context, i);
			if (!network->is_queued[next])
				network->queue[tail++] = next;
			network->is_queued[next] = true;
		}
	}
}
