/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>

#include "perfmgr/sweep/notices.h"

/* For each kind: a port that needs one every sweep, and a tool that clears the whole fabric. */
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

/* If the notice may go out, starts its event; `value` counts it and those held back before it. */
static bool begin(const struct ibpm_subject *subject, enum ibpm_notice notice,
		  enum ibpm_severity severity, struct ibpm_event *event)
{
	struct ibpm_throttle *port =
		&subject->history->throttles[IBPM_MIN(notice, IBPM_NOTICE_SILENCE)];

	if (!ibpm_throttle_allows(port, subject->mono_ns, PORT_PERIOD_NS, PORT_BURST) ||
	    !ibpm_throttle_allows(&subject->notices->throttles[notice], subject->mono_ns,
				  FABRIC_PERIOD_NS, FABRIC_BURST))
		return false;
	*event = ibpm_event_make(event_types[notice], severity);
	event->value = port->held_back + 1;
	port->held_back = 0;
	return true;
}

static void post(const struct ibpm_subject *subject, struct ibpm_event *event)
{
	if (event->value > 1)
		ibpm_event_say(event, " (%" PRIu64 " times since the last such event)",
			       event->value);
	subject->notices->sink.post(subject->notices->sink.context, event);
}

static void notice_counters(const struct ibpm_subject *subject, enum ibpm_notice notice,
			    uint64_t counters, const char *what)
{
	struct ibpm_event event;

	if (!counters ||
	    !begin(subject, notice, notice == IBPM_NOTICE_STUCK ? IBPM_WARNING : IBPM_INFO, &event))
		return;
	ibpm_event_set_port(&event, subject->snapshot, subject->port);
	ibpm_event_say(&event, ": %s: ", what);
	ibpm_event_say_counters(&event, counters);
	post(subject, &event);
}

void ibpm_notice_outcome(const struct ibpm_subject *subject, const struct ibpm_outcome *outcome)
{
	notice_counters(subject, IBPM_NOTICE_STUCK, outcome->newly_stuck,
			"stuck, so the total is a lower bound");
	notice_counters(subject, IBPM_NOTICE_CLEARED, outcome->cleared,
			"recorded and cleared near its top");
	notice_counters(subject, IBPM_NOTICE_RESET, outcome->reset,
			"reset by another tool or a reboot");
}

void ibpm_notice_silence(const struct ibpm_subject *subject, bool silent)
{
	const struct ibpm_node *node = ibpm_snapshot_node(subject->snapshot, subject->port->node);
	struct ibpm_event event;

	if (!begin(subject, silent ? IBPM_NOTICE_SILENCE : IBPM_NOTICE_ANSWERS,
		   silent ? IBPM_WARNING : IBPM_INFO, &event))
		return;
	event.guid = node->guid;
	if (node->type == IBPM_NODE_SWITCH)
		ibpm_event_say_node(&event, node);
	else
		ibpm_event_set_port(&event, subject->snapshot, subject->port);
	ibpm_event_say(&event, silent ? " does not answer" : " answers again");
	post(subject, &event);
}

void ibpm_notice_error(const struct ibpm_subject *subject, const struct ibpm_details *details,
		       uint64_t rise, const uint16_t *causes, bool so_far)
{
	const char *lead = so_far ? "; causes so far: " : "; cause: ";
	struct ibpm_event event;

	if (!begin(subject, IBPM_NOTICE_ERROR, IBPM_WARNING, &event))
		return;
	ibpm_event_set_port(&event, subject->snapshot, subject->port);
	ibpm_event_say(&event, ": ");
	ibpm_event_say_counters(&event, IBPM_BIT(details->counter));
	ibpm_event_say(&event, " +%" PRIu64, rise);
	for (unsigned i = 0; causes && details->causes[i]; i++) {
		if (causes[i]) {
			ibpm_event_say(&event, "%s%s %u", lead, details->causes[i], causes[i]);
			lead = ", ";
		}
	}
	post(subject, &event);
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
