/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <ibpm/label.h>

#include "perfmgr/util/event.h"

struct ibpm_event ibpm_event_make(enum ibpm_event_type type, enum ibpm_severity severity)
{
	return (struct ibpm_event){
		.size = sizeof(struct ibpm_event),
		.type = type,
		.severity = severity,
	};
}

void ibpm_event_say(struct ibpm_event *event, const char *format, ...)
{
	size_t used = strlen(event->message);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(event->message + used, sizeof(event->message) - used, format, arguments);
	va_end(arguments);
}

void ibpm_event_say_node(struct ibpm_event *event, const struct ibpm_node *node)
{
	ibpm_event_say(event, "\"%s\" (" IBPM_GUID ")", node->name, node->guid);
}

void ibpm_event_say_counters(struct ibpm_event *event, uint64_t counters)
{
	const char *separator = "";

	event->counters |= counters;
	IBPM_FOR_EACH_BIT(id, counters) {
		ibpm_event_say(event, "%s%s", separator, ibpm_counter(id)->name);
		separator = ", ";
	}
}

static void say_port(struct ibpm_event *event, const struct ibpm_snapshot *snapshot,
		     const struct ibpm_port *port)
{
	const struct ibpm_node *node = ibpm_snapshot_node(snapshot, port->node);

	ibpm_event_say_node(event, node);
	ibpm_event_say(event, " port %s", ibpm_port_title(node, port->number).text);
}

void ibpm_event_set_port(struct ibpm_event *event, const struct ibpm_snapshot *snapshot,
			 const struct ibpm_port *port)
{
	event->guid = port->guid;
	event->port = port->number;
	event->peer_guid = port->peer_guid;
	event->peer_port = port->peer_number;
	say_port(event, snapshot, port);
}

void ibpm_event_set_link(struct ibpm_event *event, const struct ibpm_snapshot *snapshot,
			 const struct ibpm_port *port)
{
	const struct ibpm_port *peer = ibpm_port_peer(snapshot, port);

	ibpm_event_set_port(event, snapshot, port);
	if (peer) {
		ibpm_event_say(event, " <-> ");
		say_port(event, snapshot, peer);
	}
}
