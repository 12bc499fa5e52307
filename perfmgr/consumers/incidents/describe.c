/* SPDX-License-Identifier: BSD-2-Clause */
/* Puts an incident into words: what it is mainly about, its hosts, and one line for a pager. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <ibpm/label.h>

#include "common/analysis/congestion.h"
#include "common/analysis/degraded.h"
#include "common/snapshot/hosts.h"
#include "common/snapshot/unread.h"
#include "common/util/hostlist.h"
#include "common/util/text.h"
#include "perfmgr/consumers/incidents/internal.h"
#include "perfmgr/util/event.h"

/* Only thousands of hosts without names or numbers need more. */
#define MOST_HOSTS_LENGTH 32000
#define HOSTS_IN_MESSAGE 120

struct description {
	const struct tracker *tracker;
	const struct ibpm_inventory *inventory;
	struct incident *incident;
	const struct member *member; /* the one that the incident is mainly about */
	const struct ibpm_known_port *port;
	struct ibpm_event line; /* only for its message */
};

#define SAY(description, ...) ibpm_event_say(&(description)->line, __VA_ARGS__)

/* Cuts a list after a whole entry, so that what is left is still a list. */
static void cut_list(char *list, size_t most)
{
	bool in_brackets = false;
	char *end = list;

	if (strlen(list) <= most)
		return;
	for (char *at = list; at <= list + most; at++) {
		in_brackets = *at == '[' || (in_brackets && *at != ']');
		if (*at == ',' && !in_brackets)
			end = at;
	}
	*end = '\0';
}

static int write_hosts(struct incident *incident, const char **names, size_t count)
{
	char *list = NULL;
	size_t size;
	FILE *out = open_memstream(&list, &size);

	if (!out)
		return -1;
	incident->row.host_count = (uint32_t)ibpm_hostlist_write(out, names, count);
	if (fclose(out) != 0 || !list) {
		free(list);
		return -1;
	}
	cut_list(list, MOST_HOSTS_LENGTH);
	free(incident->hosts);
	incident->hosts = list;
	return 0;
}

static int list_hosts(const struct ibpm_inventory *inventory, struct incident *incident)
{
	size_t room = IBPM_MIN(2 * incident->member_count, inventory->node_count) + 1, count = 0;
	bool *nodes = calloc((size_t)inventory->node_count + 1, sizeof(*nodes));
	char(*hosts)[IBPM_NAME_SIZE] = reallocarray(NULL, room, sizeof(*hosts));
	const char **names = reallocarray(NULL, room, sizeof(*names));
	int result = -1;

	if (nodes && hosts && names) {
		ibpm_mark_nodes(inventory, incident, nodes);
		for (uint32_t i = 0; i < inventory->node_count; i++) {
			if (!nodes[i] || inventory->nodes[i].node.type != IBPM_NODE_HCA)
				continue;
			ibpm_host_of(&inventory->nodes[i].node, hosts[count]);
			names[count] = hosts[count];
			count++;
		}
		result = write_hosts(incident, names, count);
	}
	free(nodes);
	free(hosts);
	free(names);
	return result;
}

static void say_node(struct description *description, const struct ibpm_node *node)
{
	if (*node->name)
		SAY(description, "%s", node->name);
	else
		SAY(description, IBPM_GUID, node->guid);
}

static void say_port(struct description *description, const struct ibpm_known_port *port)
{
	const struct ibpm_node *node = ibpm_node_of(description->inventory, port);

	say_node(description, node);
	SAY(description, " port %s", ibpm_port_title(node, port->number).text);
}

static void say_cable(struct description *description)
{
	const struct ibpm_known_port *peer =
		ibpm_peer_of(description->inventory, description->port);

	say_port(description, description->port);
	if (!peer)
		return;
	SAY(description, " to ");
	say_port(description, peer);
}

static void say_hosts(struct description *description)
{
	const char *hosts = description->incident->hosts;
	char start[HOSTS_IN_MESSAGE];

	ibpm_text_clean(start, sizeof(start), hosts, strlen(hosts));
	SAY(description, "%s%s", start, strlen(start) < strlen(hosts) ? "..." : "");
}

static void say_others(struct description *description, const char *what)
{
	uint32_t others = description->incident->row.links - 1;

	if (others)
		SAY(description, "; and %u more %s%s", others, what, ibpm_plural(others));
}

static const struct ibpm_watched *raised_alert(const struct description *description,
					       struct ibpm_port_id port, unsigned counter)
{
	const struct ibpm_watched *watched = ibpm_watch_find(&description->tracker->alerts.watch,
							     port.guid, port.number, counter);

	return watched && watched->raised ? watched : NULL;
}

/* Says what the alerts on these counters found at either end. Returns how many are raised. */
static unsigned say_alerts(struct description *description, uint32_t counters)
{
	const struct ibpm_known_port *port = description->port;
	const struct ibpm_port_id ends[] = { { port->guid, port->number },
					     { port->peer_guid, port->peer_number } };
	unsigned said = 0;

	for (size_t i = 0; i < IBPM_COUNT(ends); i++) {
		IBPM_FOR_EACH_BIT(id, counters) {
			const struct ibpm_watched *watched = raised_alert(description, ends[i], id);

			if (!watched)
				continue;
			SAY(description, "%s%s", said++ ? "; " : ": ", i ? "at the far end, " : "");
			ibpm_alerts_say(&description->line, &description->tracker->alerts, watched);
		}
	}
	return said;
}

static void say_last_errors(struct description *description)
{
	FOR_EACH_MEMBER(member, description->incident) {
		if (!member->active || !member->evidence)
			continue;
		description->port = ibpm_known_port_at(description->inventory, member->port);
		SAY(description, "; errors came before the loss");
		if (description->incident->row.links > 1) {
			SAY(description, " of ");
			say_cable(description);
		}
		if (!say_alerts(description, member->evidence)) {
			SAY(description, ": ");
			ibpm_event_say_counters(&description->line, member->evidence);
		}
		return;
	}
}

static bool is_dead_switch(const struct ibpm_node *node)
{
	return node->type == IBPM_NODE_SWITCH && !node->present;
}

/* The cause is a switch whose neighbour still works. Those behind it may only be out of reach. */
static const struct ibpm_node *find_first_switch(const struct description *description,
						 unsigned *count)
{
	const struct ibpm_inventory *inventory = description->inventory;
	bool *seen = calloc((size_t)inventory->node_count + 1, sizeof(*seen));
	const struct ibpm_node *first = NULL;
	bool first_borders = false;

	for (size_t at = 0; seen && at < 2 * description->incident->member_count; at++) {
		const struct member *member = &description->incident->members[at / 2];
		const struct ibpm_known_port *port =
			member->active ? ibpm_known_port_at(inventory,
							    at % 2 ? member->peer : member->port)
				       : NULL;
		const struct ibpm_known_port *peer = port ? ibpm_peer_of(inventory, port) : NULL;
		bool borders = peer && ibpm_node_of(inventory, peer)->present;

		if (!port || !is_dead_switch(ibpm_node_of(inventory, port)))
			continue;
		*count += !seen[port->node];
		seen[port->node] = true;
		if (!first || (borders && !first_borders)) {
			first = ibpm_node_of(inventory, port);
			first_borders = borders;
		}
	}
	free(seen);
	return first;
}

static bool say_switch_down(struct description *description)
{
	struct incident *incident = description->incident;
	struct ibpm_incident_row *row = &incident->row;
	unsigned switches = 0;
	const struct ibpm_node *node = find_first_switch(description, &switches);

	if (!node)
		return false;
	row->guid = node->guid;
	row->peer_guid = row->port = row->peer_port = 0;
	memcpy(incident->node_name, node->name, IBPM_NAME_SIZE);
	incident->peer_name[0] = '\0';
	SAY(description, "switch ");
	say_node(description, node);
	if (switches > 1)
		SAY(description, " and %u more are down or out of reach", switches - 1);
	else
		SAY(description, " is down");
	SAY(description, ", with %u link%s", row->links, ibpm_plural(row->links));
	if (row->host_count) {
		SAY(description, " and %u host%s: ", row->host_count, ibpm_plural(row->host_count));
		say_hosts(description);
	}
	return true;
}

static bool say_hosts_down(struct description *description)
{
	const struct ibpm_incident_row *row = &description->incident->row;

	if (row->host_count > 1) {
		SAY(description, "%u hosts are down: ", row->host_count);
		say_hosts(description);
		return true;
	}
	say_hosts(description);
	SAY(description, " is down: no link from ");
	say_cable(description);
	say_others(description, "link");
	return true;
}

static unsigned count_host_links(const struct ibpm_inventory *inventory, uint32_t first)
{
	unsigned links = 0;
	uint32_t at = first;

	do {
		links += inventory->nodes[at].node.port_count;
		at = inventory->nodes[at].next_of_host;
	} while (at != first);
	return links;
}

static bool say_rail_down(struct description *description)
{
	const struct ibpm_inventory *inventory = description->inventory;
	const struct ibpm_incident_row *row = &description->incident->row;
	uint32_t host =
		ibpm_host_of_cable(inventory, (uint32_t)(description->port - inventory->ports));

	if (row->host_count > 1 || host == IBPM_NO_PORT) {
		SAY(description, "%u hosts have lost %u links: ", row->host_count, row->links);
		say_hosts(description);
		return true;
	}
	say_hosts(description);
	SAY(description, " has lost %u of its %u links: ", row->links,
	    count_host_links(inventory, host));
	say_cable(description);
	say_others(description, "link");
	return true;
}

/* NULL unless the port has a link. */
static const struct ibpm_port *port_now(const struct description *description)
{
	return description->port->linked
		       ? ibpm_snapshot_port(description->tracker->snapshot, description->port->now)
		       : NULL;
}

static bool say_link_down(struct description *description)
{
	const struct ibpm_port *port = port_now(description);
	unsigned state = port ? ibpm_cable_state(description->tracker->snapshot, port) : 0;

	say_cable(description);
	if (state == IBPM_PORT_INIT || state == IBPM_PORT_ARMED)
		SAY(description, " is stuck in %s", ibpm_port_state_title(state));
	else
		SAY(description, " is down");
	say_others(description, "link");
	return true;
}

/* It is about the end that counts the errors, or if both do, the one that stands for the cable. */
static bool say_errors(struct description *description)
{
	const struct member *member = description->member;
	bool has_own = false;

	IBPM_FOR_EACH_BIT(id, member->evidence)
		has_own |= raised_alert(description, member->port, id) != NULL;
	if (!has_own && description->port->peer != IBPM_NO_PORT)
		description->port = ibpm_peer_of(description->inventory, description->port);
	say_cable(description);
	if (!say_alerts(description, member->evidence))
		return false;
	say_others(description, "link");
	return true;
}

static bool say_degraded(struct description *description)
{
	const struct ibpm_port *port = port_now(description);
	struct ibpm_rate_check check;

	if (!port)
		return false;
	check = ibpm_check_rate(description->tracker->snapshot, port,
				ibpm_plan_of_cable(description->port));
	say_cable(description);
	SAY(description, " %s%s%s", check.narrow, *check.narrow && *check.slow ? ", and " : "",
	    check.slow);
	say_others(description, "link");
	return *check.narrow || *check.slow;
}

static bool say_miscabled(struct description *description)
{
	const struct ibpm_inventory *inventory = description->inventory;
	const struct ibpm_known_port *port = description->port;
	struct ibpm_end planned;

	if (!ibpm_is_miscabled(port))
		port = ibpm_peer_of(inventory, port);
	if (!ibpm_is_miscabled(port))
		return false;
	planned = ibpm_planned_peer(port);
	say_cable(description);
	SAY(description, " is miscabled: the baseline has ");
	say_port(description, port);
	SAY(description, " to ");
	say_port(description,
		 ibpm_known_port_at(inventory,
				    (struct ibpm_port_id){ planned.guid, (uint8_t)planned.port }));
	say_others(description, "link");
	return true;
}

static bool say_congestion(struct description *description)
{
	const struct ibpm_alerts *alerts = &description->tracker->alerts;
	const struct ibpm_watched *latest = NULL;

	FOR_EACH_MEMBER(member, description->incident) {
		const struct ibpm_watched *watched =
			raised_alert(description, member->port, IBPM_XMIT_WAIT);

		if (member->active && watched &&
		    (!latest || watched->over_ns > latest->over_ns ||
		     (watched->over_ns == latest->over_ns && member == description->member)))
			latest = watched;
	}
	if (!latest)
		return false;
	SAY(description, "congestion starts at ");
	say_cable(description);
	if (latest->root.guid == description->port->guid &&
	    latest->root.number == description->port->number)
		SAY(description, " (%s), with %u victim%s", ibpm_cause_name(latest->root.cause),
		    latest->root.victims, ibpm_plural(latest->root.victims));
	SAY(description, ": ");
	ibpm_alerts_say(&description->line, alerts, latest);
	return true;
}

static bool say_unread(struct description *description)
{
	const struct ibpm_port *port = port_now(description);
	enum ibpm_unread reason =
		port ? ibpm_port_unread(description->tracker->snapshot, description->port->now) : 0;

	if (!ibpm_unread_is_failure(reason))
		return false;
	say_port(description, description->port);
	SAY(description, " is stale: %s", ibpm_format_unread(reason));
	if (!port->time_ns && (reason == IBPM_UNREAD_NO_ANSWER || reason == IBPM_UNREAD_BAD_ANSWER))
		SAY(description, "; it has never been read, and may have no performance agent");
	say_others(description, "port");
	return true;
}

/* The mask is perfquery's: CounterSelect, with CounterSelect2 above it. */
static bool say_stuck(struct description *description)
{
	const struct ibpm_host *services = description->tracker->services;
	const struct ibpm_port *port = port_now(description);
	uint64_t stuck = port ? description->member->evidence &
					 ibpm_port_stuck(description->tracker->snapshot,
							 description->port->now)
			      : 0;
	unsigned mask = 0;

	if (!stuck)
		return false;
	IBPM_FOR_EACH_BIT(id, stuck)
		mask |= 1U << IBPM_MAX(ibpm_counter(id)->clear_bit, 0);
	say_port(description, description->port);
	SAY(description, " no longer counts ");
	ibpm_event_say_counters(&description->line, stuck);
	SAY(description, ": stuck at the top");
	say_others(description, "port");
	if (strcmp(services->option(services, "clear"), "never") == 0)
		SAY(description, ". Set clear=auto, or run `perfquery -R %u %u 0x%x`", port->lid,
		    port->number, mask);
	else
		SAY(description, ". Clearing has not worked; reset the device");
	return true;
}

static void set_subject(const struct description *description)
{
	const struct ibpm_known_port *port = description->port;
	const struct ibpm_known_port *peer = ibpm_peer_of(description->inventory, port);
	struct incident *incident = description->incident;

	incident->row.guid = port->guid;
	incident->row.port = port->number;
	incident->row.peer_guid = port->peer_guid;
	incident->row.peer_port = port->peer_number;
	memcpy(incident->node_name, ibpm_node_of(description->inventory, port)->name,
	       IBPM_NAME_SIZE);
	snprintf(incident->peer_name, IBPM_NAME_SIZE, "%s",
		 peer ? ibpm_node_of(description->inventory, peer)->name : "");
}

/* The root of congestion, or else the port that it was about before, or else the first. */
static const struct member *choose_member(const struct incident *incident)
{
	const struct member *chosen = NULL;
	int best = -1;

	FOR_EACH_MEMBER(member, incident) {
		int rank =
			2 * (incident->row.kind == IBPM_INCIDENT_CONGESTION && member->evidence) +
			(member->port.guid == incident->row.guid &&
			 member->port.number == incident->row.port);

		if (member->active && rank > best) {
			chosen = member;
			best = rank;
		}
	}
	return chosen;
}

/* If the symptom cannot be seen now, as on a link that is down, the last message stays. */
static void write_message(const struct tracker *tracker, struct incident *incident)
{
	static bool (*const sayers[])(struct description *) = {
		[IBPM_INCIDENT_SWITCH_DOWN] = say_switch_down,
		[IBPM_INCIDENT_HOSTS_DOWN] = say_hosts_down,
		[IBPM_INCIDENT_RAIL_DOWN] = say_rail_down,
		[IBPM_INCIDENT_LINK_DOWN] = say_link_down,
		[IBPM_INCIDENT_LINK_FLAPPING] = say_errors,
		[IBPM_INCIDENT_LINK_ERRORS] = say_errors,
		[IBPM_INCIDENT_LINK_DEGRADED] = say_degraded,
		[IBPM_INCIDENT_LINK_MISCABLED] = say_miscabled,
		[IBPM_INCIDENT_CONGESTION] = say_congestion,
		[IBPM_INCIDENT_PORT_UNREAD] = say_unread,
		[IBPM_INCIDENT_COUNTER_STUCK] = say_stuck,
	};
	struct description description = { .tracker = tracker,
					   .inventory = &tracker->inventory,
					   .incident = incident,
					   .member = choose_member(incident) };

	if (description.member)
		description.port =
			ibpm_known_port_at(&tracker->inventory, description.member->port);
	if (!description.port || !sayers[incident->row.kind](&description))
		return;
	if (incident->row.kind != IBPM_INCIDENT_SWITCH_DOWN)
		set_subject(&description);
	if (ibpm_kind_is_down(incident->row.kind))
		say_last_errors(&description);
	ibpm_text_clean(incident->message, IBPM_MESSAGE_SIZE, description.line.message,
			IBPM_MESSAGE_SIZE);
}

int ibpm_describe(struct tracker *tracker, struct incident *incident)
{
	struct ibpm_incident_row *row = &incident->row;

	row->links = 0;
	FOR_EACH_MEMBER(member, incident)
		row->links += ibpm_member_counts(incident, member);
	if ((incident->needs_hosts || !incident->hosts) &&
	    list_hosts(&tracker->inventory, incident) < 0)
		return -1;
	incident->needs_hosts = false;
	if (!ibpm_is_open(incident)) {
		snprintf(incident->message, IBPM_MESSAGE_SIZE, "%s", incident->summary);
		if (incident->merged_into)
			ibpm_text_append(incident->message, IBPM_MESSAGE_SIZE,
					 "; now part of incident %" PRIu64, incident->merged_into);
		return 0;
	}
	write_message(tracker, incident);
	if (row->links >= incident->most_links || ibpm_is_settling(incident)) {
		incident->most_links = row->links;
		memcpy(incident->summary, incident->message, IBPM_MESSAGE_SIZE);
	}
	return 0;
}

int ibpm_open_sm_changed(struct tracker *tracker, uint64_t port_guid)
{
	const struct ibpm_snapshot *snapshot = tracker->snapshot;
	struct incident *incident = ibpm_incident_open(tracker, IBPM_INCIDENT_SM_CHANGED);

	if (!incident)
		return -1;
	for (uint32_t i = 0; i < snapshot->port_count && !incident->row.guid; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, i);

		if (port->port_guid != port_guid)
			continue;
		incident->row.guid = port->guid;
		memcpy(incident->node_name, ibpm_port_name(snapshot, port), IBPM_NAME_SIZE);
	}
	snprintf(incident->message, IBPM_MESSAGE_SIZE,
		 "the subnet manager on %s (port GUID " IBPM_GUID ") has become master",
		 *incident->node_name ? incident->node_name : "an unnamed node", port_guid);
	return 0;
}
