/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "perfmgr/topology/topology.h"

struct ibpm_topology *ibpm_topology_create(size_t nodes, size_t ports)
{
	struct ibpm_topology *topology = calloc(1, sizeof(*topology));

	if (!topology)
		return NULL;
	topology->nodes = calloc(nodes + 1, sizeof(*topology->nodes));
	topology->ports = calloc(ports + 1, sizeof(*topology->ports));
	topology->size = sizeof(*topology) + nodes * sizeof(*topology->nodes) +
			 ports * sizeof(*topology->ports);
	if (topology->nodes && topology->ports)
		return topology;
	ibpm_topology_destroy(topology);
	return NULL;
}

void ibpm_topology_destroy(struct ibpm_topology *topology)
{
	if (!topology)
		return;
	free(topology->nodes);
	free(topology->ports);
	free(topology);
}

enum ibpm_node_type ibpm_topology_node_type(const struct ibpm_topology_node *node)
{
	if (node->type == IBPM_NODE_HCA &&
	    strncmp(node->description, IBPM_AGGREGATION_NODE, strlen(IBPM_AGGREGATION_NODE)) == 0)
		return IBPM_NODE_AGGREGATION;
	return node->type;
}

static int by_guid(const void *left, const void *right)
{
	const struct ibpm_topology_node *a = left, *b = right;

	return (a->guid > b->guid) - (a->guid < b->guid);
}

void ibpm_topology_sort(struct ibpm_topology *topology)
{
	uint32_t kept = 0;

	qsort(topology->nodes, topology->node_count, sizeof(*topology->nodes), by_guid);
	for (uint32_t i = 0; i < topology->node_count; i++)
		if (!kept || topology->nodes[i].guid != topology->nodes[kept - 1].guid)
			topology->nodes[kept++] = topology->nodes[i];
	topology->node_count = kept;
}

const struct ibpm_topology_node *ibpm_topology_find_node(const struct ibpm_topology *topology,
							 uint64_t guid)
{
	const struct ibpm_topology_node key = { .guid = guid };

	return bsearch(&key, topology->nodes, topology->node_count, sizeof(key), by_guid);
}

struct ibpm_topology_port *ibpm_topology_find(const struct ibpm_topology *topology, uint64_t guid,
					      unsigned number)
{
	const struct ibpm_topology_node *node = ibpm_topology_find_node(topology, guid);

	for (unsigned i = 0; node && i < node->port_count; i++)
		if (topology->ports[node->first_port + i].number == number)
			return &topology->ports[node->first_port + i];
	return NULL;
}

void ibpm_topology_remove(struct ibpm_topology *topology, const struct ibpm_topology *loss)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < topology->node_count; i++) {
		struct ibpm_topology_node node = topology->nodes[i];
		struct ibpm_topology_port *ports = &topology->ports[node.first_port];
		uint16_t linked = 0;

		if (ibpm_topology_find_node(loss, node.guid))
			continue;
		for (unsigned at = 0; at < node.port_count; at++)
			if (!ibpm_topology_find_node(loss, ports[at].peer_guid))
				ports[linked++] = ports[at];
		node.port_count = linked;
		topology->nodes[kept++] = node;
	}
	topology->node_count = kept;
}
