/* SPDX-License-Identifier: BSD-2-Clause */
/* A site's groups of nodes, in ClusterShell's flat form: lines like "rack1: n[01-32],leaf01". */
#ifndef IBPM_CONFIG_GROUPS_H
#define IBPM_CONFIG_GROUPS_H

#include "common/util/lines.h"

/* One line. A group is all the lines that have its name, in any case. */
struct ibpm_node_group {
	const char *name;
	const char *nodes;
	unsigned line;
};

/* Sorted by name. */
struct ibpm_node_groups {
	struct ibpm_node_group *items;
	size_t count;
	struct ibpm_lines lines; /* holds the text */
};

/* Release them after -1 too. */
int ibpm_node_groups_read(struct ibpm_node_groups *groups, const char *path,
			  struct ibpm_error *error);
void ibpm_node_groups_release(struct ibpm_node_groups *groups);
/* The group's first line, and how many it has. */
const struct ibpm_node_group *ibpm_node_groups_find(const struct ibpm_node_groups *groups,
						    const char *name, size_t *count);

/*
 * For the command, at its start: the site's file is the one that IBPM_GROUPS names, or else that of
 * the manager in this run_dir. The manager itself reads none, and is sent the nodes.
 */
void ibpm_node_groups_follow(const char *run_dir);
int ibpm_node_groups_read_sites(struct ibpm_node_groups *groups, struct ibpm_error *error);

#endif
