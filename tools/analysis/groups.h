/* SPDX-License-Identifier: BSD-2-Clause */
/* The nodes of a fabric, grouped by host or by rail. Does no I/O. */
#ifndef IBPM_ANALYSIS_GROUPS_H
#define IBPM_ANALYSIS_GROUPS_H

#include <ibpm/snapshot.h>

enum ibpm_grouping {
	IBPM_BY_HOST, /* a node that is no HCA is a group of its own, under its whole name */
	IBPM_BY_RAIL, /* all nodes that have no rail are one group, with an empty name */
};

struct ibpm_group {
	char name[IBPM_NAME_SIZE];
	uint64_t guid; /* of a node that is a group of its own; or 0 */
	uint32_t node; /* one of its nodes */
};

/* Groups are numbered in the natural order of their names: n2 comes before n10. */
struct ibpm_groups {
	const struct ibpm_snapshot *fabric;
	struct ibpm_group *items;
	uint32_t count;
	uint32_t *of_node;
};

/* -1 if out of memory. Release it after that too. */
int ibpm_groups_make(struct ibpm_groups *groups, const struct ibpm_snapshot *fabric,
		     enum ibpm_grouping by);
void ibpm_groups_release(struct ibpm_groups *groups);

static inline uint32_t ibpm_group_of_port(const struct ibpm_groups *groups, uint32_t index)
{
	return groups->of_node[ibpm_snapshot_port(groups->fabric, index)->node];
}

static inline const char *ibpm_group_name_of_port(const struct ibpm_groups *groups, uint32_t index)
{
	return groups->items[ibpm_group_of_port(groups, index)].name;
}

#endif
