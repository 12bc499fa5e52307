/* SPDX-License-Identifier: BSD-2-Clause */
/* The list of incidents, and each one's members. */
#include <stdlib.h>
#include <string.h>

#include "perfmgr/consumers/incidents/internal.h"

/* Closed incidents stay in the table for the consumers that are slow or restarting. */
#define KEEP_CLOSED_NS IBPM_HOUR
#define MOST_CLOSED 1000
/* For this long, more than that many are kept. */
#define KEEP_ALL_CLOSED_NS IBPM_MINUTE

struct incident *ibpm_incident_add(struct tracker *tracker)
{
	struct incident *incident;

	if (!ibpm_grow(&tracker->incidents, tracker->count, sizeof(struct incident *)))
		return NULL;
	incident = calloc(1, sizeof(*incident));
	if (incident)
		tracker->incidents[tracker->count++] = incident;
	return incident;
}

struct incident *ibpm_incident_open(struct tracker *tracker, enum ibpm_incident_kind kind)
{
	struct incident *incident = ibpm_incident_add(tracker);

	if (!incident)
		return NULL;
	incident->row = (struct ibpm_incident_row){
		.id = ++tracker->last_id,
		.opened_ns = tracker->wall_ns,
		.kind = kind,
		.severity = kind == IBPM_INCIDENT_SWITCH_DOWN  ? IBPM_ERROR
			    : kind == IBPM_INCIDENT_SM_CHANGED ? IBPM_INFO
							       : IBPM_WARNING,
		.state = IBPM_INCIDENT_OPEN,
		.flags = IBPM_INCIDENT_SETTLING,
	};
	incident->first_sweep = tracker->snapshot->sweep;
	incident->began_ns = incident->grew_ns = incident->first_grew_ns = tracker->mono_ns;
	tracker->unsaved = true;
	return incident;
}

void ibpm_incident_close(struct tracker *tracker, struct incident *incident)
{
	incident->row.state = IBPM_INCIDENT_CLOSED;
	incident->row.closed_ns = IBPM_MAX(tracker->wall_ns, incident->row.opened_ns);
	incident->row.flags &= ~IBPM_INCIDENT_IS_PROBLEM;
	tracker->unsaved = incident->needs_hosts = true;
}

static void destroy(struct incident *incident)
{
	free(incident->members);
	free(incident->hosts);
	free(incident);
}

void ibpm_incidents_prune(struct tracker *tracker)
{
	size_t kept = 0, closed = 0;

	FOR_EACH_INCIDENT(incident, tracker)
		closed += !ibpm_is_open(incident);
	for (size_t i = 0; i < tracker->count; i++) {
		struct incident *incident = tracker->incidents[i];
		int64_t keep_ns = closed > MOST_CLOSED ? KEEP_ALL_CLOSED_NS : KEEP_CLOSED_NS;

		if (ibpm_is_open(incident) ||
		    (!ibpm_is_settling(incident) &&
		     llabs(tracker->wall_ns - incident->row.closed_ns) < keep_ns)) {
			tracker->incidents[kept++] = incident;
		} else {
			destroy(incident);
			closed--;
		}
	}
	tracker->count = kept;
}

void ibpm_tracker_reset(struct tracker *tracker)
{
	for (size_t i = 0; i < tracker->count; i++)
		destroy(tracker->incidents[i]);
	free(tracker->incidents);
	tracker->incidents = NULL;
	tracker->count = 0;
	tracker->snapshot = NULL;
	tracker->saved_ns = 0;
	tracker->master_guid = tracker->baseline_hash = tracker->saved_cables = 0;
	ibpm_inventory_clear(&tracker->inventory);
	ibpm_maintenance_clear(&tracker->maintenance);
	ibpm_alerts_reset(&tracker->alerts);
}

struct member *ibpm_member_find(const struct incident *incident, struct ibpm_port_id port)
{
	return incident->sorted_count ? bsearch(&port, incident->members, incident->sorted_count,
						sizeof(struct member), ibpm_port_id_order)
				      : NULL;
}

struct member *ibpm_member_add(struct incident *incident)
{
	if (!ibpm_grow(&incident->members, incident->member_count, sizeof(struct member)))
		return NULL;
	return memset(&incident->members[incident->member_count++], 0, sizeof(struct member));
}

void ibpm_members_sort(struct incident *incident)
{
	if (incident->sorted_count && incident->sorted_count < incident->member_count)
		qsort(incident->members, incident->member_count, sizeof(struct member),
		      ibpm_port_id_order);
	incident->sorted_count = incident->member_count;
}

void ibpm_mark_nodes(const struct ibpm_inventory *inventory, const struct incident *incident,
		     bool *nodes)
{
	FOR_EACH_MEMBER(member, incident) {
		const struct ibpm_known_port *port =
			ibpm_member_counts(incident, member)
				? ibpm_known_port_at(inventory, member->port)
				: NULL;

		if (!port)
			continue;
		nodes[port->node] = true;
		if (port->peer != IBPM_NO_PORT && !ibpm_kind_is_of_one_port(incident->row.kind))
			nodes[inventory->ports[port->peer].node] = true;
	}
}
