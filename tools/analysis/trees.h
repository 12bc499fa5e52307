/* SPDX-License-Identifier: BSD-2-Clause */
/* Lists trees of congestion, each as it was at its worst. Does no I/O. */
#ifndef IBPM_ANALYSIS_TREES_H
#define IBPM_ANALYSIS_TREES_H

#include "common/analysis/congestion.h"
#include "tools/analysis/routes.h"

/* So many of the largest trees get their sides. */
#define IBPM_TREES_WITH_SIDES 20

struct ibpm_tree_port {
	uint32_t index, peer, hops;
	double wait, utilisation, xmit_wait_per_s;
	bool lower_bound;
};

struct ibpm_tree {
	struct ibpm_tree_port *ports; /* the root, and then its victims by distance */
	uint32_t count;
	enum ibpm_cause cause;
	int64_t time_ns;
	bool is_routed;
	/* For each port, a mask of enum ibpm_side: set for the hosts that are taken to be there. */
	uint8_t *sides;
};

/* Set the first five fields. */
struct ibpm_trees {
	const struct ibpm_snapshot *fabric;
	const bool *chosen; /* only trees that touch these ports count; NULL for all */
	double min_wait;
	const struct ibpm_routes *routes; /* or NULL */
	bool wants_sides;

	struct ibpm_port_set *feeds;
	bool has_feeds; /* clear this when the routes change */
	struct ibpm_tree *items;
	size_t count;
};

/* Keeps the trees of one period that are worse than their roots' so far. -1 if out of memory. */
int ibpm_trees_add(struct ibpm_trees *trees, const struct ibpm_rates *rates, int64_t time_ns);
/* After the last period: leaves one item for each root, the largest tree first. */
void ibpm_trees_sort(struct ibpm_trees *trees);
void ibpm_trees_release(struct ibpm_trees *trees);

#endif
