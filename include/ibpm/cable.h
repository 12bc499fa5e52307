/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Helpers for listing each cable once. Both of its ends are ports of a snapshot, and these rules
 * choose between them. Neither rule depends on whether the link is up, so the choice stays the same
 * for as long as the cable joins the same two ports. The last helpers judge both ends together.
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

/* The port's state, or its linked peer's if that is lower. Only an active cable carries data. */
static inline unsigned ibpm_cable_state(const struct ibpm_snapshot *snapshot,
					const struct ibpm_port *port)
{
	const struct ibpm_port *peer = ibpm_port_peer(snapshot, port);

	return peer && peer->link.state > IBPM_PORT_DOWN && peer->link.state < port->link.state
		       ? peer->link.state
		       : port->link.state;
}

struct ibpm_rate {
	unsigned width; /* lanes */
	unsigned speed; /* enum ibpm_speed */
};

/* The best that both ends of a port's cable support; 0 for what is not known. */
static inline struct ibpm_rate ibpm_cable_best_rate(const struct ibpm_snapshot *snapshot,
						    const struct ibpm_port *port)
{
	const struct ibpm_port *peer = ibpm_port_peer(snapshot, port);
	unsigned widths = peer ? port->link.widths_supported & peer->link.widths_supported : 0;
	unsigned speeds = peer ? port->link.speeds_supported & peer->link.speeds_supported : 0;
	struct ibpm_rate best = { 0, 0 };

	/* Ports may claim 8 or 12 lanes, but reach them only by joining several sockets of 4. */
	if (port->link.width <= 4)
		widths &= (2U << 4) - 1;
	while (widths >>= 1)
		best.width++;
	while (speeds >>= 1)
		best.speed++;
	return best;
}

#endif
