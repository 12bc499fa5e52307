/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include <ibpm/cable.h>

#include "tools/analysis/speeds.h"

bool ibpm_is_trunk(const struct ibpm_snapshot *fabric, const struct ibpm_port *port)
{
	const struct ibpm_port *peer = ibpm_port_peer(fabric, port);

	return peer && ibpm_snapshot_node(fabric, port->node)->type == IBPM_NODE_SWITCH &&
	       ibpm_snapshot_node(fabric, peer->node)->type == IBPM_NODE_SWITCH;
}

static unsigned best_speed(const struct ibpm_snapshot *fabric, const struct ibpm_port *port)
{
	return ibpm_cable_best_rate(fabric, port).speed % IBPM_MOST_SPEEDS;
}

void ibpm_count_speeds(struct ibpm_speeds *speeds, const struct ibpm_snapshot *fabric)
{
	memset(speeds, 0, sizeof(*speeds));
	for (uint32_t i = 0; i < fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(fabric, i);

		if (port->link.state == IBPM_PORT_ACTIVE && ibpm_port_is_cable_key(fabric, i))
			speeds->cables[ibpm_is_trunk(fabric, port)][best_speed(fabric, port)]
				      [port->link.speed % IBPM_MOST_SPEEDS]++;
	}
}

bool ibpm_speed_is_usual(const struct ibpm_speeds *speeds, const struct ibpm_snapshot *fabric,
			 const struct ibpm_port *port)
{
	const uint32_t *cables =
		speeds->cables[ibpm_is_trunk(fabric, port)][best_speed(fabric, port)];
	uint32_t faster = 0, others = 0;

	for (unsigned speed = 0; speed < IBPM_MOST_SPEEDS; speed++)
		*(speed > port->link.speed ? &faster : &others) += cables[speed];
	return others > 1 && others > faster;
}
