/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Helpers for listing each cable once. Both of its ends are ports of a snapshot, and these rules
 * choose between them. Neither rule depends on whether the link is up, so the choice stays the same
 * for as long as the cable joins the same two ports.
 */
#ifndef IBPM_CABLE_H
#define IBPM_CABLE_H

#include <ibpm/snapshot.h>

/* False if the far end is not known, or has been cabled elsewhere since this port went down. */
static inline bool ibpm_cable_has_both_ends(const struct ibpm_snapshot *snapshot, uint32_t index)
{
	const struct ibpm_port *peer =
		ibpm_port_peer(snapshot, ibpm_snapshot_port(snapshot, index));

	return peer && peer->peer == index;
}

/* The key, by which tables index a cable, is the end with the lower GUID and port number. */
static inline bool ibpm_port_is_cable_key(const struct ibpm_snapshot *snapshot, uint32_t index)
{
	return !ibpm_cable_has_both_ends(snapshot, index) ||
	       index <= ibpm_snapshot_port(snapshot, index)->peer;
}

/*
 * The end that stands for a cable in messages and reports: the switch's end if exactly one end is a
 * switch, and otherwise the key.
 */
static inline bool ibpm_port_stands_for_cable(const struct ibpm_snapshot *snapshot, uint32_t index)
{
	const struct ibpm_port *port = ibpm_snapshot_port(snapshot, index);
	bool here, there;

	if (!ibpm_cable_has_both_ends(snapshot, index))
		return true;
	here = ibpm_snapshot_node(snapshot, port->node)->type == IBPM_NODE_SWITCH;
	there = ibpm_snapshot_node(snapshot, ibpm_port_peer(snapshot, port)->node)->type ==
		IBPM_NODE_SWITCH;
	return here == there ? ibpm_port_is_cable_key(snapshot, index) : here;
}

#endif
