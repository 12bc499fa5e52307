/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include <ibpm/cable.h>

#include "perfmgr/store/changes.h"
#include "perfmgr/store/store.h"

static bool works(const struct ibpm_snapshot *snapshot, const struct ibpm_port *port)
{
	return port && ibpm_cable_state(snapshot, port) == IBPM_PORT_ACTIVE;
}

/* Both ports may be NULL. */
static bool kept_working(const struct ibpm_snapshot *before, const struct ibpm_port *was,
			 const struct ibpm_snapshot *after, const struct ibpm_port *now)
{
	return works(before, was) && works(after, now) && was->peer_guid == now->peer_guid &&
	       was->peer_number == now->peer_number;
}

/* True for the one end of each cable that its link events are about. The port must be up. */
static bool is_reporting_end(const struct ibpm_snapshot *snapshot, uint32_t index)
{
	const struct ibpm_port *peer =
		ibpm_port_peer(snapshot, ibpm_snapshot_port(snapshot, index));

	/* OpenSM can see one end down before the other. */
	return ibpm_port_stands_for_cable(snapshot, index) || !ibpm_port_is_up(peer);
}

static struct ibpm_event make_event(const struct ibpm_snapshot *after, enum ibpm_event_type type,
				    enum ibpm_severity severity)
{
	struct ibpm_event event = ibpm_event_make(type, severity);

	event.time_ns = ibpm_snapshot_times(after).topology_ns;
	return event;
}

static void say_rate(struct ibpm_event *event, const char *lead, const struct ibpm_link *link)
{
	const char *speed = ibpm_speed_name(link->speed);

	ibpm_event_say(event, "%s%ux %s", lead, link->width, speed ? speed : "of unknown speed");
}

static void post_lost_links(const struct ibpm_snapshot *before, const struct ibpm_snapshot *after,
			    const struct ibpm_event_sink *sink)
{
	for (uint32_t i = 0; i < before->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(before, i);
		const struct ibpm_port *now = ibpm_snapshot_match(before, i, after);
		struct ibpm_event event;

		if (!works(before, port) || kept_working(before, port, after, now) ||
		    !is_reporting_end(before, i))
			continue;
		event = make_event(after, IBPM_EVENT_LINK_DOWN, IBPM_WARNING);
		ibpm_event_say(&event, "link down: ");
		ibpm_event_set_link(&event, before, port);
		if (now && ibpm_port_is_up(now) && !works(after, now))
			ibpm_event_say(&event, ", in state %s",
				       ibpm_port_state_title(ibpm_cable_state(after, now)));
		sink->post(sink->context, &event);
	}
}

static void post_link(const struct ibpm_snapshot *before, const struct ibpm_port *was,
		      const struct ibpm_snapshot *after, uint32_t index,
		      const struct ibpm_event_sink *sink)
{
	const struct ibpm_port *port = ibpm_snapshot_port(after, index);
	bool stayed = kept_working(before, was, after, port);
	struct ibpm_event event;

	if (!works(after, port) ||
	    (stayed && was->link.width == port->link.width &&
	     (was->link.speed == port->link.speed || !was->link.speed)) ||
	    !is_reporting_end(after, index))
		return;
	event = make_event(after, stayed ? IBPM_EVENT_LINK_CHANGED : IBPM_EVENT_LINK_UP, IBPM_INFO);
	ibpm_event_say(&event, stayed ? "link changed: " : "link up: ");
	ibpm_event_set_link(&event, after, port);
	say_rate(&event, ", ", &port->link);
	if (stayed) {
		say_rate(&event, ", was ", &was->link);
		if (port->link.bytes_per_s < was->link.bytes_per_s)
			event.severity = IBPM_WARNING;
	}
	sink->post(sink->context, &event);
}

static void post_rename(const struct ibpm_snapshot *after, const struct ibpm_node *node,
			const char *old_name, const struct ibpm_event_sink *sink)
{
	struct ibpm_event event = make_event(after, IBPM_EVENT_NODE_RENAMED, IBPM_INFO);

	event.guid = node->guid;
	ibpm_event_say(&event, "\"%s\" is now ", old_name);
	ibpm_event_say_node(&event, node);
	sink->post(sink->context, &event);
}

static void post_lid(const struct ibpm_snapshot *after, const struct ibpm_port *port,
		     unsigned old_lid, const struct ibpm_event_sink *sink)
{
	const struct ibpm_node *node = ibpm_snapshot_node(after, port->node);
	struct ibpm_event event = make_event(after, IBPM_EVENT_LID_CHANGED, IBPM_INFO);

	event.guid = node->guid;
	event.value = port->lid;
	if (node->type == IBPM_NODE_SWITCH)
		ibpm_event_say_node(&event, node);
	else
		ibpm_event_set_port(&event, after, port);
	ibpm_event_say(&event, " has LID %u, was %u", port->lid, old_lid);
	sink->post(sink->context, &event);
}

static void post_node(const struct ibpm_snapshot *before, const struct ibpm_snapshot *after,
		      const struct ibpm_node *node, const struct ibpm_event_sink *sink)
{
	bool first_known = true;

	for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(after, i);
		const struct ibpm_port *was = ibpm_snapshot_match(after, i, before);

		post_link(before, was, after, i, sink);
		if (!was)
			continue;
		if (first_known && strcmp(ibpm_port_name(before, was), node->name) != 0)
			post_rename(after, node, ibpm_port_name(before, was), sink);
		if (was->lid != port->lid && (first_known || node->type != IBPM_NODE_SWITCH))
			post_lid(after, port, was->lid, sink);
		first_known = false;
	}
}

void ibpm_post_changes(const struct ibpm_snapshot *before, const struct ibpm_snapshot *after,
		       const struct ibpm_event_sink *sink)
{
	if (!before->port_count)
		return;
	post_lost_links(before, after, sink);
	for (uint32_t i = 0; i < after->node_count; i++)
		post_node(before, after, ibpm_snapshot_node(after, i), sink);
}
