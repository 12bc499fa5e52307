/* SPDX-License-Identifier: BSD-2-Clause */
/* The rate-limited queue of events to send as notifications. Callers hold the agent's lock. */
#ifndef IBPM_SNMP_OUTBOX_H
#define IBPM_SNMP_OUTBOX_H

#include <ibpm/events.h>

#include "rows.h"

/* Holds the largest bursts that snmp.notifications allows, of incidents and of other events. */
#define OUTBOX_SIZE 2048

struct outbox {
	unsigned per_minute;	  /* 0 turns notifications off */
	int64_t paid_until_ns[2]; /* for other events, and for incidents */
	int64_t next_summary_ns;
	uint64_t sent;
	uint64_t dropped;
	uint64_t summarised;
	unsigned head;
	unsigned count;
	struct outbox_item {
		struct ibpm_event event;
		int64_t queued_ns;
	} items[OUTBOX_SIZE];
};

/* Queues or drops the event. A gap event is not queued: its value is added to `dropped`. */
void outbox_put(struct outbox *outbox, const struct ibpm_event *event, int64_t now_ns);
/*
 * Takes the next event that is due, or returns false. Once the queue is empty, this may be a gap
 * event whose value is the number dropped since the previous gap event.
 */
bool outbox_take(struct outbox *outbox, const struct rows *rows, int64_t now_ns,
		 struct ibpm_event *event);

#endif
