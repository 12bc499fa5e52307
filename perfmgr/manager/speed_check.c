/* SPDX-License-Identifier: BSD-2-Clause */
#include "perfmgr/manager/speed_check.h"
#include "perfmgr/topology/link.h"

#define KNOWS_EXTENDED_SPEEDS 0x80000000 /* in PortInfo's modifier */
/* Each piece of news builds the store anew, so answers are passed on this many at a time. */
#define ANSWERS_PER_UPDATE 4096
#define RETRY_NS IBPM_MINUTE

/* Both ends of a cable run at one speed, so the end that tells is right. */
static bool take_speed_of_peer(const struct ibpm_topology *topology,
			       struct ibpm_topology_port *port)
{
	const struct ibpm_topology_port *peer =
		ibpm_topology_find(topology, port->peer_guid, port->peer_number);

	if (!peer || peer->link.speed < IBPM_SPEED_FDR || peer->link.width != port->link.width ||
	    peer->link.state != IBPM_PORT_ACTIVE || port->link.state != IBPM_PORT_ACTIVE)
		return false;
	port->link.speed = peer->link.speed;
	port->link.bytes_per_s = peer->link.bytes_per_s;
	return true;
}

void ibpm_speed_check_begin(struct ibpm_speed_check *check, struct ibpm_topology *topology)
{
	struct ibpm_topology_port *ports = topology->ports;

	check->topology = topology;
	check->found = 0;
	for (uint32_t i = 0; i < topology->port_count; i++)
		if (ports[i].may_withhold)
			check->is_needed |= take_speed_of_peer(topology, &ports[i]);
	for (uint32_t i = 0; check->is_needed && i < topology->port_count; i++)
		ports[i].speed_in_doubt = ports[i].may_withhold;
	ibpm_speed_check_rewind(check);
}

void ibpm_speed_check_rewind(struct ibpm_speed_check *check)
{
	check->node = check->port = 0;
	check->retry_ns = 0;
}

static void tell_peer(const struct ibpm_topology *topology, const struct ibpm_topology_port *port)
{
	struct ibpm_topology_port *peer =
		ibpm_topology_find(topology, port->peer_guid, port->peer_number);

	/* If the link is slow after all, the peer has withheld nothing. */
	if (peer && peer->speed_in_doubt && !take_speed_of_peer(topology, peer))
		peer->speed_in_doubt = peer->link.speed != port->link.speed;
}

static void take_answer(void *context, const struct ibpm_smp *smp, const struct ibpm_answer *answer)
{
	struct ibpm_speed_check *check = context;
	struct ibpm_topology_port *port = ibpm_topology_find(check->topology, smp->guid, smp->port);

	if (ibpm_smp_was_dropped(check->smps, answer)) {
		ibpm_speed_check_rewind(check);
		return;
	}
	if (answer->result == IBPM_ANSWERED && port && port->speed_in_doubt &&
	    port->lid == smp->lid &&
	    ibpm_link_update_speed(&port->link, answer->data, port->may_withhold)) {
		port->speed_in_doubt = false;
		check->found++;
		tell_peer(check->topology, port);
	} else {
		check->retry_ns = answer->mono_ns + RETRY_NS;
	}
	/* The other ports of a silent switch would each take a timeout too. */
	if (answer->result == IBPM_TIMED_OUT && check->node < check->topology->node_count &&
	    check->topology->nodes[check->node].guid == smp->guid)
		check->port = UINT8_MAX;
	ibpm_speed_check_ask(check, check->smps);
}

static bool is_done(const struct ibpm_speed_check *check)
{
	return !check->is_needed || check->node >= check->topology->node_count;
}

/* NULL if there is none. Stays at that port until it has been asked. */
static const struct ibpm_topology_port *next_in_doubt(struct ibpm_speed_check *check)
{
	for (; !is_done(check); check->node++, check->port = 0) {
		const struct ibpm_topology_node *node = &check->topology->nodes[check->node];

		for (; check->port < node->port_count; check->port++) {
			const struct ibpm_topology_port *port =
				&check->topology->ports[node->first_port + check->port];

			if (port->speed_in_doubt && port->link.state == IBPM_PORT_ACTIVE &&
			    ibpm_lid_is_unicast(port->lid))
				return port;
		}
	}
	return NULL;
}

void ibpm_speed_check_ask(struct ibpm_speed_check *check, struct ibpm_smps *smps)
{
	const struct ibpm_topology_port *port;

	check->smps = smps;
	if (check->retry_ns && is_done(check) && smps->channel &&
	    ibpm_channel_now(smps->channel) >= check->retry_ns)
		ibpm_speed_check_rewind(check);
	if (is_done(check) || ibpm_smps_is_asking(smps, check))
		return;
	port = next_in_doubt(check);
	if (port && ibpm_smps_ask(smps, &(struct ibpm_smp){
						.lid = port->lid,
						.attribute = IBPM_PORT_INFO,
						.modifier = KNOWS_EXTENDED_SPEEDS | port->number,
						.guid = check->topology->nodes[check->node].guid,
						.port = port->number,
						.answered = take_answer,
						.context = check,
					}))
		check->port++;
}

bool ibpm_speed_check_take_news(struct ibpm_speed_check *check)
{
	if (!check->found || (check->found < ANSWERS_PER_UPDATE && !is_done(check)))
		return false;
	check->found = 0;
	return true;
}
