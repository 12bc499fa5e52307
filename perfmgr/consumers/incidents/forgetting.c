/* SPDX-License-Identifier: BSD-2-Clause */
/* What `ibpm forget` means for a port, and when that ends. inventory.h has the states. */
#include <stdlib.h>

#include <ibpm/sections.h>

#include "perfmgr/consumers/incidents/internal.h"

int ibpm_forget(struct tracker *tracker, const bool *chosen)
{
	const struct ibpm_inventory *inventory = &tracker->inventory;
	bool *faulty = calloc((size_t)inventory->node_count + 1, sizeof(*faulty));

	if (!faulty)
		return -1;
	FOR_EACH_INCIDENT(incident, tracker)
		if (ibpm_is_open(incident) && !ibpm_kind_is_down(incident->row.kind))
			ibpm_mark_nodes(inventory, incident, faulty);
	for (uint32_t i = 0; i < inventory->port_count; i++) {
		struct ibpm_known_port *port = &inventory->ports[i];

		if (!chosen[i])
			continue;
		if (!ibpm_is_active(tracker, port))
			port->forgotten = IBPM_FORGOTTEN_AND_GONE;
		else if (ibpm_is_missed(tracker, port))
			port->forgotten = IBPM_FORGOTTEN_UNREAD;
		else if (!port->forgotten)
			port->forgotten =
				faulty[port->node] ? IBPM_FORGOTTEN_FAULT : IBPM_FORGOTTEN;
	}
	free(faulty);
	return 0;
}

static enum ibpm_forgotten next_state(const struct tracker *tracker,
				      const struct ibpm_known_port *port)
{
	enum ibpm_unread reason;

	if (!ibpm_is_active(tracker, port))
		return ibpm_may_be_down(port) ? IBPM_FORGOTTEN_AND_GONE : port->forgotten;
	if (port->forgotten == IBPM_FORGOTTEN || port->forgotten == IBPM_FORGOTTEN_FAULT)
		return port->forgotten;
	reason = ibpm_port_unread(tracker->snapshot, port->now);
	if (!reason || reason == IBPM_UNREAD_IGNORED)
		return IBPM_NOT_FORGOTTEN;
	return ibpm_is_missed(tracker, port) ? IBPM_FORGOTTEN_UNREAD : port->forgotten;
}

void ibpm_review_forgotten(struct tracker *tracker)
{
	for (uint32_t i = 0; i < tracker->inventory.port_count; i++) {
		struct ibpm_known_port *port = &tracker->inventory.ports[i];
		enum ibpm_forgotten was = port->forgotten;

		if (was)
			port->forgotten = next_state(tracker, port);
		if (port->forgotten != was)
			tracker->unsaved = tracker->has_new_cables = true;
	}
}
