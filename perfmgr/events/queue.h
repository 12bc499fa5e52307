/* SPDX-License-Identifier: BSD-2-Clause */
/* The events that wait for one consumer. */
#ifndef IBPM_EVENTS_QUEUE_H
#define IBPM_EVENTS_QUEUE_H

#include <stdbool.h>

#include "perfmgr/events/shared.h"

/* Every cable of a few hundred switches at once; under 5 MB for a consumer that hangs. */
#define IBPM_QUEUE_SIZE 8192

struct ibpm_event_queue {
	struct ibpm_shared *items[IBPM_QUEUE_SIZE];
	unsigned head;
	unsigned count;
};

bool ibpm_event_queue_push(struct ibpm_event_queue *queue, struct ibpm_shared *event);
struct ibpm_shared *ibpm_event_queue_pop(struct ibpm_event_queue *queue);

#endif
