/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The events that one consumer has not finished with, oldest first:
 *
 *   | sent, and not acknowledged | not sent yet |
 *   <---------- sent ----------->
 *   <------------------ count ----------------->
 *
 * A restarted child is sent the first part again. All consumers share one copy of each event.
 */
#ifndef IBPM_EVENTS_QUEUE_H
#define IBPM_EVENTS_QUEUE_H

#include <stdbool.h>

#include <ibpm/events.h>

#include "perfmgr/util/shared.h"

/* Events that were dropped, and are not yet reported in a gap event. */
struct ibpm_event_loss {
	uint64_t count;
	uint64_t types; /* a bit for each */
	int64_t first_ns;
};

/* Starts as zeros. */
struct ibpm_event_queue {
	struct ibpm_shared **items; /* a ring */
	unsigned capacity;
	unsigned head;
	unsigned count;
	unsigned sent;
	uint64_t dropped; /* in all, reported or not */
	struct ibpm_event_loss loss;
};

/* Copies an event without the unused end of its message, to keep long queues small. */
struct ibpm_shared *ibpm_event_pack(const struct ibpm_event *event);
void ibpm_event_unpack(const struct ibpm_shared *packed, struct ibpm_event *event);
/* Call this only before the event is queued. */
void ibpm_event_set_sequence(struct ibpm_shared *packed, uint64_t sequence);
uint64_t ibpm_event_sequence(const struct ibpm_shared *packed);

/* False if it has `limit` events already, there is no memory, or `packed` is NULL. */
bool ibpm_event_queue_push(struct ibpm_event_queue *queue, struct ibpm_shared *packed,
			   unsigned limit);
struct ibpm_shared *ibpm_event_queue_at(const struct ibpm_event_queue *queue, unsigned index);
void ibpm_event_queue_remove(struct ibpm_event_queue *queue, unsigned oldest);
/* Counts an event that is not kept. */
void ibpm_event_queue_lose(struct ibpm_event_queue *queue, const struct ibpm_event *event);
/* Moves the events and the loss of `older` to the front of `queue`, which has sent nothing yet. */
void ibpm_event_queue_inherit(struct ibpm_event_queue *queue, struct ibpm_event_queue *older);
void ibpm_event_queue_clear(struct ibpm_event_queue *queue);

#endif
