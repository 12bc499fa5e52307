/* SPDX-License-Identifier: BSD-2-Clause */
/* Keeps what is known of each port and node in step with the store and the incidents. */
#include <stdlib.h>

#include <ibpm/incidents.h>

#include "perfmgr/diagnostics/internal.h"

/* The least time between two visits to a port that keeps changing. */
#define SHORTEST_GAP_NS (10 * IBPM_SECOND)

#define LINK_INCIDENTS                                                                 \
	(IBPM_BIT(IBPM_INCIDENT_RAIL_DOWN) | IBPM_BIT(IBPM_INCIDENT_HOSTS_DOWN) |      \
	 IBPM_BIT(IBPM_INCIDENT_LINK_DOWN) | IBPM_BIT(IBPM_INCIDENT_LINK_FLAPPING) |   \
	 IBPM_BIT(IBPM_INCIDENT_LINK_ERRORS) | IBPM_BIT(IBPM_INCIDENT_LINK_DEGRADED) | \
	 IBPM_BIT(IBPM_INCIDENT_LINK_MISCABLED))

void ibpm_diagnostics_want_soon(const struct ibpm_diagnostics *diagnostics, struct port_state *port)
{
	port->soon_ns =
		port->visited_ns + IBPM_MIN(ibpm_short_interval(diagnostics), SHORTEST_GAP_NS);
}

static bool has_same_ports(const struct ibpm_diagnostics *diagnostics)
{
	const struct ibpm_store *store = diagnostics->store;
	bool same = diagnostics->ports && diagnostics->port_count == store->now->port_count;

	for (uint32_t i = 0; same && i < diagnostics->port_count; i++)
		same = diagnostics->ports[i].row.guid == store->records[i].port.guid &&
		       diagnostics->ports[i].row.port == store->records[i].port.number;
	return same;
}

static void carry_ports(const struct ibpm_diagnostics *diagnostics, struct port_state *ports)
{
	const struct ibpm_store *store = diagnostics->store;

	for (uint32_t i = 0; i < store->now->port_count; i++) {
		const struct ibpm_port *port = &store->records[i].port;

		ports[i].row = ibpm_diagnostics_unread(port->guid, port->number);
		/* At the start no link is news: all are read in their turn. */
		ports[i].link_state = diagnostics->ports ? 0 : port->link.state;
		ports[i].peer_guid = port->peer_guid;
	}
	for (uint32_t i = 0; diagnostics->ports && i < diagnostics->port_count; i++) {
		const struct port_state *old = &diagnostics->ports[i];
		uint32_t index = ibpm_snapshot_find(store->now, old->row.guid, old->row.port);

		if (index == IBPM_NO_PORT)
			continue;
		ports[index] = *old;
		ports[index].is_waiting = false;
	}
}

static void carry_nodes(const struct ibpm_diagnostics *diagnostics, struct node_state *nodes)
{
	const struct ibpm_store *store = diagnostics->store;

	for (uint32_t i = 0, old = 0; i < store->now->node_count; i++) {
		nodes[i].guid = store->nodes[i].guid;
		while (old < diagnostics->node_count &&
		       diagnostics->nodes[old].guid < nodes[i].guid)
			old++;
		if (old < diagnostics->node_count && diagnostics->nodes[old].guid == nodes[i].guid)
			nodes[i] = diagnostics->nodes[old];
	}
}

static uint32_t common_divisor(uint32_t a, uint32_t b)
{
	while (b) {
		uint32_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

/* Steps of this size reach every port once, and put a switch's ports far apart in time. */
static uint32_t stride_for(uint32_t count)
{
	uint32_t stride = (uint32_t)(count * 0.618) + 1;

	while (count && common_divisor(stride, count) != 1)
		stride++;
	return stride;
}

static bool rebuild(struct ibpm_diagnostics *diagnostics)
{
	const struct ibpm_snapshot *now = diagnostics->store->now;
	struct port_state *ports = calloc((size_t)now->port_count + 1, sizeof(*ports));
	struct node_state *nodes = calloc((size_t)now->node_count + 1, sizeof(*nodes));

	if (!ports || !nodes) {
		free(ports);
		free(nodes);
		return false;
	}
	carry_ports(diagnostics, ports);
	carry_nodes(diagnostics, nodes);
	free(diagnostics->ports);
	free(diagnostics->nodes);
	diagnostics->ports = ports;
	diagnostics->nodes = nodes;
	diagnostics->port_count = now->port_count;
	diagnostics->node_count = now->node_count;
	diagnostics->stride = stride_for(now->port_count);
	diagnostics->waiting_count = 0;
	diagnostics->incidents_ns = 0;
	return true;
}

/* A link that has gone has a reason to tell, and one that has come may have a new cable. */
static void follow_links(struct ibpm_diagnostics *diagnostics)
{
	for (uint32_t i = 0; i < diagnostics->port_count; i++) {
		const struct ibpm_port *port = &diagnostics->store->records[i].port;
		struct port_state *state = &diagnostics->ports[i];
		struct node_state *node = &diagnostics->nodes[port->node];

		if (state->link_state != port->link.state || state->peer_guid != port->peer_guid) {
			ibpm_diagnostics_want_soon(diagnostics, state);
			/* The old cable may be why it fell silent. */
			if (node->has_answered && node->status == IBPM_DIAGNOSTICS_NO_ANSWER)
				node->rest_until_ns = 0;
		}
		state->link_state = port->link.state;
		state->peer_guid = port->peer_guid;
		/* It may return with other firmware, or with its ports split in another way. */
		if (!diagnostics->store->nodes[port->node].present)
			node->abilities_until_ns = 0;
	}
}

bool ibpm_diagnostics_align(struct ibpm_diagnostics *diagnostics)
{
	const struct ibpm_snapshot *now = diagnostics->store->now;

	if (diagnostics->ports && diagnostics->topology == now->topology &&
	    diagnostics->port_count == now->port_count)
		return true;
	if (!has_same_ports(diagnostics) && !rebuild(diagnostics))
		return false;
	follow_links(diagnostics);
	diagnostics->topology = now->topology;
	if (diagnostics->channel)
		diagnostics->channel->transport->refresh(diagnostics->channel->transport);
	return true;
}

bool ibpm_diagnostics_want_incidents(const struct ibpm_diagnostics *diagnostics)
{
	return diagnostics->ports;
}

static void note_incident(struct ibpm_diagnostics *diagnostics,
			  const struct ibpm_incident *incident)
{
	for (uint32_t i = 0; i < incident->row.port_count; i++) {
		uint64_t guid;
		unsigned number = ibpm_incident_port(incident, i, &guid);
		uint32_t index = ibpm_snapshot_find(diagnostics->store->now, guid, number);

		if (index == IBPM_NO_PORT)
			continue;
		diagnostics->ports[index].has_incident = true;
		if (!diagnostics->ports[index].had_incident)
			ibpm_diagnostics_want_soon(diagnostics, &diagnostics->ports[index]);
	}
}

void ibpm_diagnostics_take_incidents(void *context, const struct ibpm_state_table *table)
{
	struct ibpm_diagnostics *diagnostics = context;
	struct ibpm_incident incident;

	if (table->time_ns == diagnostics->incidents_ns || !ibpm_diagnostics_align(diagnostics))
		return;
	diagnostics->incidents_ns = table->time_ns;
	for (uint32_t i = 0; i < diagnostics->port_count; i++) {
		diagnostics->ports[i].had_incident = diagnostics->ports[i].has_incident;
		diagnostics->ports[i].has_incident = false;
	}
	for (uint32_t i = 0; ibpm_incident_read(table, i, &incident); i++)
		if (incident.row.state != IBPM_INCIDENT_CLOSED &&
		    ibpm_incident_is_of(&incident, LINK_INCIDENTS))
			note_incident(diagnostics, &incident);
}
