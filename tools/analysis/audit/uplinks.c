/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Leaves with fewer uplinks than their fellows, which are the leaves under the same spines. The
 * right number is the one that a quarter of them reach, so one larger leaf does not accuse the
 * rest.
 */
#include <stdlib.h>

#include "common/util/text.h"
#include "tools/analysis/audit/internal.h"
#include "tools/analysis/tiers.h"

struct leaf {
	uint32_t node, pod;
	unsigned uplinks;
};

struct tree {
	const struct ibpm_snapshot *fabric;
	const uint8_t *tiers;
	uint32_t *joined_to; /* for each node, another of its pod, or itself */
};

static uint32_t pod_of(const struct tree *tree, uint32_t node)
{
	while (tree->joined_to[node] != node)
		node = tree->joined_to[node] = tree->joined_to[tree->joined_to[node]];
	return node;
}

/* Counts the leaf's links to spines, and joins it to those. */
static unsigned follow_uplinks(const struct tree *tree, uint32_t leaf)
{
	const struct ibpm_node *node = ibpm_snapshot_node(tree->fabric, leaf);
	unsigned count = 0;

	for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++) {
		const struct ibpm_port *peer =
			ibpm_linked_peer(tree->fabric, ibpm_snapshot_port(tree->fabric, i));

		if (!peer || tree->tiers[peer->node] < 2)
			continue;
		tree->joined_to[pod_of(tree, leaf)] = pod_of(tree, peer->node);
		count++;
	}
	return count;
}

static int by_pod_then_most(const void *left, const void *right)
{
	const struct leaf *a = left, *b = right;

	return a->pod != b->pod ? (a->pod > b->pod) - (a->pod < b->pod)
				: (int)b->uplinks - (int)a->uplinks;
}

static void judge_pod(struct ibpm_audit *audit, const struct leaf *leaves, size_t count)
{
	unsigned right = leaves[count / 4].uplinks;
	size_t reaching = 0;

	while (reaching < count && leaves[reaching].uplinks >= right)
		reaching++;
	for (const struct leaf *leaf = leaves + reaching; leaf < leaves + count; leaf++)
		ibpm_audit_add(
			audit,
			(struct ibpm_audit_finding){ IBPM_AUDIT_UNEVEN_UPLINKS,
						     ibpm_snapshot_node(audit->fabric, leaf->node),
						     .weight = right - leaf->uplinks },
			"%u uplink%s, where %zu of the %zu leaves under its spines %s %u%s",
			leaf->uplinks, ibpm_plural(leaf->uplinks), reaching, count,
			reaching == 1 ? "has" : "have", right,
			leaves[0].uplinks > right ? " or more" : "");
}

static void judge_leaves(struct ibpm_audit *audit, const struct tree *tree, struct leaf *leaves)
{
	size_t count = 0;

	for (uint32_t i = 0; i < tree->fabric->node_count; i++)
		tree->joined_to[i] = i;
	for (uint32_t i = 0; i < tree->fabric->node_count; i++)
		if (tree->tiers[i] == 1)
			leaves[count++] = (struct leaf){ i, 0, follow_uplinks(tree, i) };
	for (size_t i = 0; i < count; i++)
		leaves[i].pod = pod_of(tree, leaves[i].node);
	qsort(leaves, count, sizeof(*leaves), by_pod_then_most);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && leaves[end].pod == leaves[first].pod)
			end++;
		judge_pod(audit, leaves + first, end - first);
	}
}

void ibpm_audit_uplinks(struct ibpm_audit *audit)
{
	const struct ibpm_snapshot *fabric = audit->fabric;
	uint8_t *tiers = ibpm_find_tiers(fabric);
	struct leaf *leaves = ibpm_audit_calloc(audit, fabric->node_count, sizeof(*leaves));
	uint32_t *joined_to = ibpm_audit_calloc(audit, fabric->node_count, sizeof(*joined_to));

	audit->failed |= !tiers;
	if (tiers && leaves && joined_to)
		judge_leaves(audit, &(struct tree){ fabric, tiers, joined_to }, leaves);
	free(tiers);
	free(leaves);
	free(joined_to);
}
