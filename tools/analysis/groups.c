/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <stdlib.h>

#include "common/snapshot/hosts.h"
#include "tools/analysis/groups.h"

static int by_name(const void *left, const void *right)
{
	const struct ibpm_group *a = left, *b = right;
	int order = strverscmp(a->name, b->name);

	return order ? order : (a->guid > b->guid) - (a->guid < b->guid);
}

static void name_group(struct ibpm_group *group, const struct ibpm_named_node *named,
		       enum ibpm_grouping by)
{
	if (by == IBPM_BY_RAIL) {
		ibpm_rail_of(named, group->name);
	} else {
		ibpm_group_host(named, group->name);
		group->guid = named->node->type == IBPM_NODE_HCA ? 0 : named->node->guid;
	}
}

int ibpm_groups_make(struct ibpm_groups *groups, const struct ibpm_snapshot *fabric,
		     enum ibpm_grouping by)
{
	const char *first_node = (const char *)ibpm_snapshot_node(fabric, 0);
	size_t room = (size_t)fabric->node_count + 1;
	struct ibpm_group *items = calloc(room, sizeof(*items));
	struct ibpm_hosts hosts;

	*groups = (struct ibpm_groups){ fabric, items, 0, calloc(room, sizeof(uint32_t)) };
	if (!items || !groups->of_node || ibpm_hosts_index(&hosts, fabric) < 0)
		return -1;
	for (uint32_t i = 0; i < hosts.count; i++) {
		name_group(&items[i], &hosts.nodes[i], by);
		items[i].node = (uint32_t)(((const char *)hosts.nodes[i].node - first_node) /
					   fabric->node_stride);
	}
	qsort(items, hosts.count, sizeof(*items), by_name);
	for (uint32_t i = 0; i < hosts.count; i++) {
		if (!i || by_name(&items[groups->count - 1], &items[i]) != 0)
			items[groups->count++] = items[i];
		groups->of_node[items[i].node] = groups->count - 1;
	}
	free(hosts.nodes);
	return 0;
}

void ibpm_groups_release(struct ibpm_groups *groups)
{
	free(groups->items);
	free(groups->of_node);
	*groups = (struct ibpm_groups){ 0 };
}
