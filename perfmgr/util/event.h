/* SPDX-License-Identifier: BSD-2-Clause */
/* Making events, and where to send them. */
#ifndef IBPM_UTIL_EVENT_H
#define IBPM_UTIL_EVENT_H

#include <ibpm/events.h>
#include <ibpm/snapshot.h>

#include "common/util/base.h"

struct ibpm_event_sink {
	void (*post)(void *context, const struct ibpm_event *event);
	void *context;
};

struct ibpm_event ibpm_event_make(enum ibpm_event_type type, enum ibpm_severity severity);

/* Adds to the message. */
IBPM_PRINTF(2) void ibpm_event_say(struct ibpm_event *event, const char *format, ...);
void ibpm_event_say_node(struct ibpm_event *event, const struct ibpm_node *node);
void ibpm_event_say_counters(struct ibpm_event *event, uint64_t counters);

/* Makes the event one about this port and its peer, and adds the port to the message. */
void ibpm_event_set_port(struct ibpm_event *event, const struct ibpm_snapshot *snapshot,
			 const struct ibpm_port *port);
/* The same, with both ends of the cable in the message. */
void ibpm_event_set_link(struct ibpm_event *event, const struct ibpm_snapshot *snapshot,
			 const struct ibpm_port *port);

/* A state between down and active, as ibstat spells it. */
static inline const char *ibpm_port_state_title(unsigned state)
{
	return state == IBPM_PORT_INIT ? "Init" : "Armed";
}

#endif
