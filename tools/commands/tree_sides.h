/* SPDX-License-Identifier: BSD-2-Clause */
/* Names the hosts and windows on each side of a congestion's root. */
#ifndef IBPM_COMMANDS_TREE_SIDES_H
#define IBPM_COMMANDS_TREE_SIDES_H

#include "tools/analysis/trees.h"
#include "tools/cli/cli.h"

/* Lists with commas, or NULL. The senders come first, and then the receivers. */
struct ibpm_tree_sides {
	char *hosts[2];
	char *windows[2];
};

/* Fills in those of the first sorted trees, and returns how many. The caller releases each. */
size_t ibpm_name_sides(const struct ibpm_cli *cli, const struct ibpm_trees *trees,
		       struct ibpm_tree_sides sides[IBPM_TREES_WITH_SIDES]);
void ibpm_tree_sides_release(struct ibpm_tree_sides *sides);

#endif
