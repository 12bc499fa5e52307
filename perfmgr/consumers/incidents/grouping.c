/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Turns symptoms into incidents. Symptoms that share an anchor form a group, and a group joins the
 * oldest incident that owns any of them, or opens a new one.
 *
 * A symptom stays with its incident, which so keeps its id and note. Only a cable that is down may
 * move, as its cause becomes clearer:
 *
 *   - While its incident is young and nobody has acknowledged it. The rails of a host go one by
 *     one, and rail_down gives way to hosts_down.
 *   - When its incident no longer explains it. A switch comes back without one of its hosts, and
 *     switch_down leaves a hosts_down behind. If that host has an incident already, the cable goes
 *     there, and that is no news.
 *
 * So a rail that has been down for a week keeps its own incident while its host reboots.
 */
#include <stdlib.h>
#include <string.h>

#include "perfmgr/consumers/incidents/internal.h"

/* This bounds the memory. Further symptoms of a kind join its newest incident. */
#define MOST_OPEN_OF_A_KIND 1000

/* A set of anchors. */
struct group {
	struct incident *incident;
	uint32_t parent;
	bool is_counted;
};

struct grouping {
	struct tracker *tracker;
	struct symptom *symptoms;
	struct group *groups;
	uint32_t group_count;
};

/* More new incidents than this at one time have one cause, or are too many to hear of singly. */
static unsigned most_at_once(enum ibpm_incident_kind kind)
{
	if (kind == IBPM_INCIDENT_SWITCH_DOWN)
		return 3;
	return ibpm_kind_is_down(kind) || kind == IBPM_INCIDENT_PORT_UNREAD ? 10 : 100;
}

static void note_worse(struct tracker *tracker, struct incident *incident)
{
	incident->acknowledged = false;
	if (!incident->has_news)
		incident->first_grew_ns = tracker->mono_ns;
	incident->has_news = true;
	incident->grew_ns = tracker->mono_ns;
}

static void update_evidence(struct tracker *tracker, struct incident *incident,
			    struct member *member, uint32_t evidence)
{
	unsigned kind = incident->row.kind;

	if (kind == IBPM_INCIDENT_CONGESTION)
		member->evidence = evidence;
	if (kind == IBPM_INCIDENT_PORT_UNREAD || !(evidence & ~member->evidence))
		return;
	/* Errors from before a link died are news, though nothing is worse for them. */
	if (!ibpm_kind_is_down(kind))
		note_worse(tracker, incident);
	else if (kind != IBPM_INCIDENT_SWITCH_DOWN && !member->evidence)
		incident->has_news = true;
	member->evidence |= evidence;
	tracker->unsaved = true;
}

/* A port that only an overrun had missed, and that now fails to answer, has a fault of its own. */
static bool has_own_fault(const struct member *member, const struct symptom *symptom)
{
	return symptom->kind == IBPM_INCIDENT_PORT_UNREAD && !symptom->only_keeps &&
	       member->evidence == IBPM_IS_OVERRUN && !symptom->evidence;
}

static void find_owners(const struct grouping *grouping, struct incident *incident)
{
	struct tracker *tracker = grouping->tracker;

	FOR_EACH_MEMBER(member, incident) {
		uint32_t index;
		struct symptom *symptom;

		if (!member->active)
			continue;
		index = ibpm_inventory_find(&tracker->inventory, member->port.guid,
					    member->port.number);
		symptom = index == IBPM_NO_PORT ? NULL : &grouping->symptoms[index];
		if (!symptom || !symptom->kind || symptom->owner ||
		    has_own_fault(member, symptom) ||
		    (symptom->only_keeps && ibpm_is_settling(incident))) {
			ibpm_leave(tracker, incident, member);
			continue;
		}
		symptom->owner = incident;
		if (!symptom->only_keeps)
			update_evidence(tracker, incident, member, symptom->evidence);
	}
}

static bool is_loose(const struct tracker *tracker, const struct symptom *symptom)
{
	const struct incident *owner = symptom->owner;

	return !owner || ibpm_is_settling(owner) ||
	       (!owner->acknowledged && owner->began_ns &&
		tracker->mono_ns - owner->began_ns < IBPM_YOUNG_SETTLES * tracker->settle_ns);
}

/* A host that went down with a switch is inside that incident, with its other cables too. */
static int take_in_hosts(const struct grouping *grouping)
{
	const struct tracker *tracker = grouping->tracker;
	const struct ibpm_inventory *inventory = &tracker->inventory;
	struct {
		bool lost_switch, lost_it_lately;
	} *hosts = calloc((size_t)inventory->node_count + 1, sizeof(*hosts));

	if (!hosts)
		return -1;
	for (uint32_t i = 0; i < inventory->port_count; i++) {
		uint32_t host = grouping->symptoms[i].kind == IBPM_INCIDENT_SWITCH_DOWN
					? ibpm_host_of_cable(inventory, i)
					: IBPM_NO_PORT;

		if (host == IBPM_NO_PORT)
			continue;
		hosts[host].lost_switch = true;
		/* Work on one rail's switch does not explain the death of a host. */
		hosts[host].lost_it_lately |=
			is_loose(tracker, &grouping->symptoms[i]) &&
			!ibpm_is_in_maintenance(tracker, &inventory->ports[i]);
	}
	for (uint32_t i = 0; i < inventory->port_count; i++) {
		struct symptom *symptom = &grouping->symptoms[i];
		uint32_t host;

		if (symptom->kind != IBPM_INCIDENT_HOSTS_DOWN)
			continue;
		host = ibpm_host_of_cable(inventory, i);
		if (symptom->owner && symptom->owner->row.kind == IBPM_INCIDENT_SWITCH_DOWN
			    ? !hosts[host].lost_switch
			    : !hosts[host].lost_it_lately)
			continue;
		symptom->kind = IBPM_INCIDENT_SWITCH_DOWN;
		symptom->anchors[0] = ibpm_node_anchor(inventory, host);
	}
	free(hosts);
	return 0;
}

static bool takes_in(unsigned kind, unsigned other)
{
	return kind == other || kind == IBPM_INCIDENT_SWITCH_DOWN ||
	       (kind == IBPM_INCIDENT_HOSTS_DOWN && other == IBPM_INCIDENT_RAIL_DOWN);
}

static bool may_move(const struct tracker *tracker, const struct symptom *symptom)
{
	if (!symptom->kind || symptom->only_keeps)
		return false;
	return !symptom->owner ||
	       (ibpm_kind_is_down(symptom->kind) &&
		(is_loose(tracker, symptom) || !takes_in(symptom->kind, symptom->owner->row.kind)));
}

static struct group *group_of(const struct grouping *grouping, uint32_t anchor)
{
	struct group *groups = grouping->groups;

	while (groups[anchor].parent != anchor)
		anchor = groups[anchor].parent = groups[groups[anchor].parent].parent;
	return &groups[anchor];
}

static struct incident *older(struct incident *one, struct incident *other)
{
	return !one || (other && other->row.id < one->row.id) ? other : one;
}

static void join(const struct grouping *grouping, uint32_t anchor, uint32_t other)
{
	struct group *group, *joined;

	if (!other)
		return;
	group = group_of(grouping, anchor);
	joined = group_of(grouping, other);
	joined->incident = older(joined->incident, group->incident);
	group->parent = joined->parent;
}

/* Whether a new symptom joins an old incident with its anchor: a second rail does, a host not. */
static bool stays_open_to_more(enum ibpm_incident_kind kind)
{
	return kind == IBPM_INCIDENT_RAIL_DOWN || kind == IBPM_INCIDENT_PORT_UNREAD ||
	       kind == IBPM_INCIDENT_LINK_MISCABLED;
}

static void form_groups(const struct grouping *grouping, enum ibpm_incident_kind kind)
{
	for (uint32_t i = 0; i < grouping->group_count; i++)
		grouping->groups[i] = (struct group){ .parent = i };
	FOR_EACH_INCIDENT(incident, grouping->tracker)
		incident->first_symptom = 0;
	for (uint32_t i = 0; i < grouping->tracker->inventory.port_count; i++) {
		const struct symptom *symptom = &grouping->symptoms[i];
		struct incident *owner = symptom->owner;
		uint32_t anchor = ibpm_port_anchor(i);

		if (symptom->kind != kind)
			continue;
		if (owner && owner->row.kind == kind) {
			struct group *group = group_of(grouping, anchor);

			group->incident = older(group->incident, owner);
			join(grouping, anchor, owner->first_symptom);
			owner->first_symptom = anchor;
		}
		if (symptom->moves || stays_open_to_more(kind)) {
			join(grouping, anchor, symptom->anchors[0]);
			join(grouping, anchor, symptom->anchors[1]);
		}
	}
}

/* The group of a symptom that may move, if nobody has heard of that group yet. */
static struct group *new_group_of(const struct grouping *grouping, enum ibpm_incident_kind kind,
				  uint32_t index)
{
	struct group *group;

	if (grouping->symptoms[index].kind != kind || !grouping->symptoms[index].moves)
		return NULL;
	group = group_of(grouping, ibpm_port_anchor(index));
	return !group->incident || ibpm_is_settling(group->incident) ? group : NULL;
}

static void join_if_many(const struct grouping *grouping, enum ibpm_incident_kind kind)
{
	uint32_t ports = grouping->tracker->inventory.port_count, count = 0, last = 0;

	for (uint32_t i = 0; i < ports; i++) {
		struct group *group = new_group_of(grouping, kind, i);

		if (!group || group->is_counted)
			continue;
		group->is_counted = true;
		last = ibpm_port_anchor(i);
		count++;
	}
	for (uint32_t i = 0; count > most_at_once(kind) && i < ports; i++)
		if (new_group_of(grouping, kind, i))
			join(grouping, ibpm_port_anchor(i), last);
}

static struct incident *open_incident(struct tracker *tracker, enum ibpm_incident_kind kind)
{
	struct incident *newest = NULL;
	unsigned count = 0;

	FOR_EACH_INCIDENT(incident, tracker) {
		if (incident->row.kind == kind && ibpm_is_open(incident)) {
			newest = incident;
			count++;
		}
	}
	return count < MOST_OPEN_OF_A_KIND ? ibpm_incident_open(tracker, kind) : newest;
}

/* Victims and the ports that an overrun misses come and go, and make nothing worse. */
static bool makes_worse(const struct symptom *symptom, bool was_member)
{
	if (symptom->kind == IBPM_INCIDENT_CONGESTION ||
	    (symptom->kind == IBPM_INCIDENT_PORT_UNREAD && symptom->evidence == IBPM_IS_OVERRUN))
		return false;
	return !was_member || ibpm_kind_is_down(symptom->kind);
}

static int move(struct tracker *tracker, uint32_t index, struct symptom *symptom,
		struct incident *to)
{
	struct incident *from = symptom->owner;
	int was_member = ibpm_hand_over(tracker, index, symptom, to);

	if (was_member < 0)
		return -1;
	if (makes_worse(symptom, was_member))
		note_worse(tracker, to);
	if (!from)
		to->is_remainder = false;
	else if (takes_in(to->row.kind, from->row.kind))
		from->merged_into = to->row.id;
	return 0;
}

static int group_kind(const struct grouping *grouping, enum ibpm_incident_kind kind)
{
	struct tracker *tracker = grouping->tracker;

	form_groups(grouping, kind);
	join_if_many(grouping, kind);
	for (uint32_t i = 0; i < tracker->inventory.port_count; i++) {
		struct symptom *symptom = &grouping->symptoms[i];
		const struct incident *owner = symptom->owner;
		struct group *group;

		if (symptom->kind != kind || !symptom->moves)
			continue;
		group = group_of(grouping, ibpm_port_anchor(i));
		if (!group->incident) {
			group->incident = open_incident(tracker, kind);
			if (!group->incident)
				return -1;
			group->incident->is_remainder =
				owner &&
				(owner->is_remainder ||
				 (!ibpm_is_settling(owner) && !takes_in(kind, owner->row.kind)));
		}
		if (group->incident != owner && move(tracker, i, symptom, group->incident) < 0)
			return -1;
	}
	return 0;
}

/* Of an incident that nobody has heard of, nothing past needs to be remembered. */
static size_t count_active(struct incident *incident)
{
	size_t active = 0;

	FOR_EACH_MEMBER(member, incident) {
		if (member->active && ibpm_is_settling(incident))
			incident->members[active] = *member;
		active += member->active;
	}
	if (ibpm_is_settling(incident))
		incident->member_count = incident->sorted_count = active;
	return active;
}

static int finish(struct tracker *tracker, struct incident *incident)
{
	ibpm_members_sort(incident);
	if (count_active(incident))
		incident->merged_into = 0;
	else
		ibpm_incident_close(tracker, incident);
	return ibpm_describe(tracker, incident);
}

static int group_symptom(const struct grouping *grouping, enum ibpm_incident_kind first_kind)
{
	struct tracker *tracker = grouping->tracker;
	uint32_t ports = tracker->inventory.port_count;
	uint64_t moving_kinds = 0;
	int result = 0;

	memset(grouping->symptoms, 0, ports * sizeof(*grouping->symptoms));
	if (ibpm_find_symptoms(tracker, first_kind, grouping->symptoms) < 0)
		return -1;
	FOR_EACH_INCIDENT(incident, tracker)
		if (ibpm_is_open(incident) && ibpm_has_same_symptom(incident->row.kind, first_kind))
			find_owners(grouping, incident);
	if (ibpm_kind_is_down(first_kind) &&
	    (ibpm_pass_on_cables(tracker, grouping->symptoms) < 0 || take_in_hosts(grouping) < 0))
		return -1;
	for (uint32_t i = 0; i < ports; i++) {
		grouping->symptoms[i].moves = may_move(tracker, &grouping->symptoms[i]);
		moving_kinds |= (uint64_t)grouping->symptoms[i].moves << grouping->symptoms[i].kind;
	}
	IBPM_FOR_EACH_BIT(kind, moving_kinds)
		result |= group_kind(grouping, kind);
	FOR_EACH_INCIDENT(incident, tracker)
		if (ibpm_is_open(incident) && ibpm_has_same_symptom(incident->row.kind, first_kind))
			result |= finish(tracker, incident);
	return result;
}

int ibpm_group_symptoms(struct tracker *tracker)
{
	const struct ibpm_inventory *inventory = &tracker->inventory;
	uint32_t anchors = ibpm_node_anchor(inventory, inventory->node_count);
	const struct grouping grouping = {
		tracker, reallocarray(NULL, inventory->port_count + 1, sizeof(struct symptom)),
		reallocarray(NULL, anchors, sizeof(struct group)), anchors
	};
	int result = grouping.symptoms && grouping.groups ? 0 : -1;

	for (unsigned kind = IBPM_INCIDENT_LINK_DOWN;
	     !result && kind <= IBPM_INCIDENT_COUNTER_STUCK; kind++)
		if (ibpm_needs_look(tracker, kind))
			result = group_symptom(&grouping, kind);
	tracker->has_new_cables &= result < 0;
	free(grouping.symptoms);
	free(grouping.groups);
	return result;
}
