/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A switch is a leaf if it has at least a quarter as many hosts as the switch with the most. If
 * that one has 32, a switch with 8 is a leaf, and a spine with 2 management hosts is not. A switch
 * with fewer is a leaf too, unless it is cabled to one. A switch with no path to a leaf is also put
 * in tier 1.
 */
#include <stdlib.h>

#include "common/util/base.h"
#include "tools/analysis/tiers.h"

static bool is_switch(const struct ibpm_snapshot *fabric, uint32_t node)
{
	return ibpm_snapshot_node(fabric, node)->type == IBPM_NODE_SWITCH;
}

static unsigned count_hosts(const struct ibpm_snapshot *fabric, uint32_t index)
{
	const struct ibpm_node *node = ibpm_snapshot_node(fabric, index);
	unsigned hosts = 0;

	for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++) {
		const struct ibpm_port *peer =
			ibpm_port_peer(fabric, ibpm_snapshot_port(fabric, i));

		hosts += peer && ibpm_snapshot_node(fabric, peer->node)->type == IBPM_NODE_HCA;
	}
	return is_switch(fabric, index) ? hosts : 0;
}

static bool is_beside_a_leaf(const struct ibpm_snapshot *fabric, const uint8_t *tiers,
			     uint32_t index)
{
	const struct ibpm_node *node = ibpm_snapshot_node(fabric, index);

	for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++) {
		const struct ibpm_port *peer =
			ibpm_port_peer(fabric, ibpm_snapshot_port(fabric, i));

		if (peer && tiers[peer->node] == 1)
			return true;
	}
	return false;
}

static void assign_upper_tiers(const struct ibpm_snapshot *fabric, uint8_t *tiers, uint32_t *queue,
			       uint32_t count)
{
	for (uint32_t next = 0; next < count; next++) {
		const struct ibpm_node *node = ibpm_snapshot_node(fabric, queue[next]);

		for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++) {
			const struct ibpm_port *peer =
				ibpm_port_peer(fabric, ibpm_snapshot_port(fabric, i));

			if (peer && is_switch(fabric, peer->node) && !tiers[peer->node]) {
				tiers[peer->node] =
					(uint8_t)IBPM_MIN(tiers[queue[next]] + 1, UINT8_MAX);
				queue[count++] = peer->node;
			}
		}
	}
}

uint8_t *ibpm_find_tiers(const struct ibpm_snapshot *fabric)
{
	uint8_t *tiers = calloc((size_t)fabric->node_count + 1, 1);
	uint32_t *queue = calloc((size_t)fabric->node_count + 1, sizeof(*queue));
	uint32_t leaves = 0;
	unsigned most = 1;

	if (!tiers || !queue) {
		free(tiers);
		free(queue);
		return NULL;
	}
	for (uint32_t i = 0; i < fabric->node_count; i++)
		most = IBPM_MAX(most, count_hosts(fabric, i));
	for (uint32_t i = 0; i < fabric->node_count; i++) {
		if (4 * count_hosts(fabric, i) >= most) {
			tiers[i] = 1;
			queue[leaves++] = i;
		}
	}
	for (uint32_t i = 0; i < fabric->node_count; i++) {
		if (!tiers[i] && count_hosts(fabric, i) && !is_beside_a_leaf(fabric, tiers, i)) {
			tiers[i] = 1;
			queue[leaves++] = i;
		}
	}
	assign_upper_tiers(fabric, tiers, queue, leaves);
	for (uint32_t i = 0; i < fabric->node_count; i++)
		tiers[i] += is_switch(fabric, i) && !tiers[i];
	free(queue);
	return tiers;
}
