/* SPDX-License-Identifier: BSD-2-Clause */
/* Discrete events. Ids and names never change; ignore a type that you do not know. */
#ifndef IBPM_EVENTS_H
#define IBPM_EVENTS_H

#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#define IBPM_EVENT_TABLE(X) \
	X(SWEEP, sweep)			    /* delivered as a snapshot, not as an event */ \
	X(LINK_DOWN, link_down)		    /* link events come once a cable, with both ends */ \
	X(LINK_UP, link_up) \
	X(LINK_CHANGED, link_changed)	    /* its width or speed */ \
	X(NODE_RENAMED, node_renamed) \
	X(LID_CHANGED, lid_changed)	    /* value: the new LID */ \
	X(NODE_SILENT, node_silent) \
	X(NODE_ANSWERS, node_answers) \
	X(COUNTER_CLEARED, counter_cleared) /* by ibpm; value: how many clears this stands for */ \
	X(COUNTER_RESET, counter_reset)	    /* by another tool or a reboot; value: likewise */ \
	X(COUNTER_STUCK, counter_stuck) \
	X(PORT_ERROR, port_error)	    /* receive errors or discards, with their cause */ \
	X(EPOCH, epoch)			    /* value: the new epoch */ \
	X(TRAP, trap)			    /* value: the trap's number */ \
	X(SUBNET_UP, subnet_up) \
	X(SM_SWEEP_START, sm_sweep_start) \
	X(SM_SWEEP_DONE, sm_sweep_done) \
	X(ROUTING_DONE, routing_done) \
	X(SM_STATE, sm_state) \
	X(ALERT, alert) \
	X(GAP, gap)			    /* something was not kept; the message says what */ \
	X(CUSTOM, custom)		    /* for plugins' own use */ \
	X(WINDOW, window)		    /* a measuring window; value: 1 started, 0 stopped */ \
	X(INCIDENT, incident)		    /* value: its id; <ibpm/incidents.h> has the rest */ \
	X(CABLE_REPLACED, cable_replaced)   /* a port's module has a new serial number */ \
	X(OPERATOR, operator)		    /* a pause, reload, mute or the like; value: the uid */

enum ibpm_event_type {
#define IBPM_EVENT_ID(id, name) IBPM_EVENT_##id,
	IBPM_EVENT_TABLE(IBPM_EVENT_ID)
#undef IBPM_EVENT_ID
	IBPM_EVENT_TYPE_COUNT
};
/* clang-format on */

#define IBPM_ALL_EVENTS UINT64_MAX
#define IBPM_MESSAGE_SIZE 512

enum ibpm_severity {
	IBPM_INFO,
	IBPM_WARNING,
	IBPM_ERROR,
};

struct ibpm_event {
	uint32_t size; /* sizeof(struct ibpm_event) as its writer knows it */
	uint16_t type;
	uint16_t severity;
	int64_t time_ns; /* since 1970; filled in when posted as 0 */
	uint64_t guid;	 /* the node's, or 0 */
	uint64_t peer_guid;
	uint64_t counters; /* mask of the counters that it is about */
	uint64_t value;
	uint8_t port; /* 0 if it is not about one port */
	uint8_t peer_port;
	uint8_t reserved[6];
	char message[IBPM_MESSAGE_SIZE]; /* terminated UTF-8 without control characters */

	/*
	 * The event's identity, set by the manager. An older manager lacks these fields, so check
	 * `size`. A stream is one run of a manager; within it, each event has a higher sequence
	 * than the last.
	 */
	uint64_t stream;
	uint64_t sequence;
};

/* The size in the first release. No event is smaller. */
#define IBPM_EVENT_SIZE_1 offsetof(struct ibpm_event, stream)

static inline const char *ibpm_event_type_name(unsigned type)
{
#define IBPM_EVENT_NAME(id, name) #name,
	static const char *const names[] = { IBPM_EVENT_TABLE(IBPM_EVENT_NAME) };
#undef IBPM_EVENT_NAME

	return type < IBPM_EVENT_TYPE_COUNT ? names[type] : "unknown";
}

static inline const char *ibpm_severity_name(unsigned severity)
{
	return severity == IBPM_INFO ? "info" : severity == IBPM_WARNING ? "warning" : "error";
}

#endif
