/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "tools/analysis/routes.h"

struct ibpm_forwarding *ibpm_routes_find(const struct ibpm_routes *routes, uint64_t guid)
{
	for (uint32_t low = 0, high = routes->fabric->node_count; low < high;) {
		uint32_t middle = low + (high - low) / 2;
		uint64_t there = ibpm_snapshot_node(routes->fabric, middle)->guid;

		if (there == guid)
			return &routes->of_node[middle];
		if (there < guid)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

int ibpm_routes_init(struct ibpm_routes *routes, const struct ibpm_snapshot *fabric,
		     const struct ibpm_state_table *table)
{
	struct ibpm_routes_row row;
	const uint8_t *entries;

	*routes = (struct ibpm_routes){
		fabric, calloc((size_t)fabric->node_count + 1, sizeof(*routes->of_node)), false
	};
	if (!routes->of_node)
		return -1;
	for (uint32_t i = 0; table && (entries = ibpm_routes_read(table, i, &row)); i++) {
		struct ibpm_forwarding *forwarding = ibpm_routes_find(routes, row.guid);

		if (forwarding)
			*forwarding = (struct ibpm_forwarding){ entries, row.lid_count };
	}
	return 0;
}

void ibpm_routes_release(struct ibpm_routes *routes)
{
	for (uint32_t i = 0; routes->owns_entries && i < routes->fabric->node_count; i++)
		free((void *)routes->of_node[i].entries);
	free(routes->of_node);
	*routes = (struct ibpm_routes){ 0 };
}
