/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>

#include "perfmgr/sweep/notices.h"

/*
 * Rate limits for each kind of notice: one for each port, against a port that has a notice in every
 * sweep, and one for the fabric, against a tool that clears every port.
 */
#define PORT_BURST 4
#define PORT_PERIOD_NS (5 * IBPM_MINUTE)
#define FABRIC_BURST 500
#define FABRIC_PERIOD_NS IBPM_SECOND

static const uint16_t event_types[IBPM_NOTICE_COUNT] = {
	[IBPM_NOTICE_CLEARED] = IBPM_EVENT_COUNTER_CLEARED,
	[IBPM_NOTICE_RESET] = IBPM_EVENT_COUNTER_RESET,
	[IBPM_NOTICE_STUCK] = IBPM_EVENT_COUNTER_STUCK,
	[IBPM_NOTICE_ERROR] = IBPM_EVENT_PORT_ERROR,
	[IBPM_NOTICE_SILENCE] = IBPM_EVENT_NODE_SILENT,
	[IBPM_NOTICE_ANSWERS] = IBPM_EVENT_NODE_ANSWERS,
};

/* Starts the event unless a rate limit holds it back. `value` is 1 plus those held back before. */
static bool begin(const struct ibpm_notice_context *context, enum ibpm_notice notice,
		  enum ibpm_severity severity, struct ibpm_event *event)
{
	struct ibpm_throttle *port =
		&context->history->throttles[IBPM_MIN(notice, IBPM_NOTICE_SILENCE)];

	/* In an event, port 0 means the whole node. */
	if (!context->port->number ||
	    !ibpm_throttle_allows(port, context->mono_ns, PORT_PERIOD_NS, PORT_BURST) ||
	    !ibpm_throttle_allows(&context->notices->throttles[notice], context->mono_ns,
				  FABRIC_PERIOD_NS, FABRIC_BURST))
		return false;
	*event = ibpm_event_make(event_types[notice], severity);
	event->value = port->held_back + 1;
	port->held_back = 0;
	return true;
}

static void post(const struct ibpm_notice_context *context, struct ibpm_event *event)
{
	if (event->value > 1)
		ibpm_event_say(event, " (%" PRIu64 " times since the last such event)",
			       event->value);
	context->notices->sink.post(context->notices->sink.context, event);
}

static void notice_counters(const struct ibpm_notice_context *context, enum ibpm_notice notice,
			    uint64_t counters, const char *what)
{
	struct ibpm_event event;

	if (!counters ||
	    !begin(context, notice, notice == IBPM_NOTICE_STUCK ? IBPM_WARNING : IBPM_INFO, &event))
		return;
	ibpm_event_set_link(&event, context->snapshot, context->port);
	ibpm_event_say(&event, ": %s: ", what);
	ibpm_event_say_counters(&event, counters);
	post(context, &event);
}

void ibpm_notice_outcome(const struct ibpm_notice_context *context,
			 const struct ibpm_outcome *outcome)
{
	notice_counters(context, IBPM_NOTICE_STUCK, outcome->newly_stuck,
			"stuck, so the total is a lower bound");
	notice_counters(context, IBPM_NOTICE_CLEARED, outcome->cleared,
			"recorded and cleared near its top");
	notice_counters(context, IBPM_NOTICE_RESET, outcome->reset,
			"reset by another tool or a reboot");
}

void ibpm_notice_silence(const struct ibpm_notice_context *context, bool silent)
{
	const struct ibpm_node *node = ibpm_snapshot_node(context->snapshot, context->port->node);
	struct ibpm_event event;

	if (!begin(context, silent ? IBPM_NOTICE_SILENCE : IBPM_NOTICE_ANSWERS,
		   silent ? IBPM_WARNING : IBPM_INFO, &event))
		return;
	event.guid = node->guid;
	if (node->type == IBPM_NODE_SWITCH)
		ibpm_event_say_node(&event, node);
	else
		ibpm_event_set_link(&event, context->snapshot, context->port);
	ibpm_event_say(&event, silent ? " does not answer" : " answers again");
	post(context, &event);
}

void ibpm_notice_error(const struct ibpm_notice_context *context,
		       const struct ibpm_details *details, uint64_t rise, const uint16_t *causes,
		       bool so_far)
{
	const char *lead = so_far ? "; causes so far: " : "; cause: ";
	struct ibpm_event event;

	if (!begin(context, IBPM_NOTICE_ERROR, IBPM_WARNING, &event))
		return;
	ibpm_event_set_link(&event, context->snapshot, context->port);
	ibpm_event_say(&event, ": ");
	ibpm_event_say_counters(&event, IBPM_BIT(details->counter));
	ibpm_event_say(&event, " +%" PRIu64, rise);
	for (unsigned i = 0; causes && details->causes[i]; i++) {
		if (causes[i]) {
			ibpm_event_say(&event, "%s%s %u", lead, details->causes[i], causes[i]);
			lead = ", ";
		}
	}
	post(context, &event);
}

void ibpm_notices_summarise(struct ibpm_notices *notices)
{
	for (unsigned notice = 0; notice < IBPM_NOTICE_COUNT; notice++) {
		struct ibpm_event event =
			ibpm_event_make(event_types[notice],
					notice == IBPM_NOTICE_ANSWERS ? IBPM_INFO : IBPM_WARNING);

		event.value = notices->throttles[notice].held_back;
		if (!event.value)
			continue;
		notices->throttles[notice].held_back = 0;
		ibpm_event_say(&event, "%" PRIu64 " more %s events in this sweep are not listed",
			       event.value, ibpm_event_type_name(event.type));
		notices->sink.post(notices->sink.context, &event);
	}
}
