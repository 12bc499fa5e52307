/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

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
