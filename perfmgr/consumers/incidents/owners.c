/* SPDX-License-Identifier: BSD-2-Clause */
/* Moves a symptom from one incident to another. */
#include <stdlib.h>

#include "perfmgr/consumers/incidents/internal.h"

void ibpm_leave(struct tracker *tracker, struct incident *incident, struct member *member)
{
	member->active = false;
	tracker->unsaved = incident->needs_hosts = true;
}

static uint8_t cause_of(const struct symptom *symptom)
{
	return symptom->gone == IBPM_WHOLE_HOST ? symptom->gone : symptom->gone & ~IBPM_WHOLE_HOST;
}

int ibpm_hand_over(struct tracker *tracker, uint32_t index, struct symptom *symptom,
		   struct incident *to)
{
	const struct ibpm_known_port *port = &tracker->inventory.ports[index];
	const struct ibpm_port_id id = { port->guid, port->number };
	struct member *earlier = ibpm_member_find(to, id);
	struct member *member = earlier ? earlier : ibpm_member_add(to);

	if (!member)
		return -1;
	if (symptom->owner)
		ibpm_leave(tracker, symptom->owner, ibpm_member_find(symptom->owner, id));
	*member = (struct member){ id,
				   { port->peer_guid, port->peer_number },
				   symptom->evidence,
				   true,
				   cause_of(symptom) };
	tracker->unsaved = to->needs_hosts = true;
	symptom->owner = to;
	return earlier != NULL;
}

static uint32_t node_of_cause(const struct ibpm_inventory *inventory, uint32_t index,
			      unsigned cause)
{
	const struct ibpm_known_port *port = &inventory->ports[index];

	if (cause & IBPM_SWITCH_HERE)
		return port->node;
	return cause & IBPM_SWITCH_THERE ? inventory->ports[port->peer].node
					 : ibpm_host_of_cable(inventory, index);
}

/* NULL if the symptom has no owner. */
static struct member *member_of(const struct tracker *tracker, const struct symptom *symptoms,
				uint32_t index)
{
	const struct ibpm_known_port *port = &tracker->inventory.ports[index];
	const struct incident *owner = symptoms[index].owner;

	return owner ? ibpm_member_find(owner, (struct ibpm_port_id){ port->guid, port->number })
		     : NULL;
}

/* Notes for each switch and host that has gone which incident says so. */
static void find_homes(const struct tracker *tracker, const struct symptom *symptoms,
		       struct incident **homes)
{
	const struct ibpm_inventory *inventory = &tracker->inventory;

	for (uint32_t i = 0; i < inventory->port_count; i++) {
		const struct symptom *symptom = &symptoms[i];
		const struct member *member = member_of(tracker, symptoms, i);

		IBPM_FOR_EACH_BIT(bit, member ? member->cause & symptom->gone : 0)
			if ((IBPM_BIT(bit) == IBPM_WHOLE_HOST) ==
			    (symptom->owner->row.kind == IBPM_INCIDENT_HOSTS_DOWN))
				homes[node_of_cause(inventory, i, IBPM_BIT(bit))] = symptom->owner;
	}
}

int ibpm_pass_on_cables(struct tracker *tracker, struct symptom *symptoms)
{
	const struct ibpm_inventory *inventory = &tracker->inventory;
	struct incident **homes =
		calloc((size_t)inventory->node_count + 1, sizeof(struct incident *));
	int result = homes ? 0 : -1;

	if (homes)
		find_homes(tracker, symptoms, homes);
	for (uint32_t i = 0; result >= 0 && i < inventory->port_count; i++) {
		struct symptom *symptom = &symptoms[i];
		struct member *member = symptom->gone ? member_of(tracker, symptoms, i) : NULL;
		struct incident *home;

		if (!member || !member->cause || (member->cause & symptom->gone))
			continue;
		home = homes[node_of_cause(inventory, i, symptom->gone)];
		if (home) {
			result = ibpm_hand_over(tracker, i, symptom, home);
		} else if (symptom->kind == IBPM_INCIDENT_SWITCH_DOWN) {
			ibpm_leave(tracker, symptom->owner, member);
			symptom->owner = NULL;
		}
	}
	FOR_EACH_INCIDENT(incident, tracker)
		ibpm_members_sort(incident);
	free(homes);
	return result < 0 ? -1 : 0;
}
