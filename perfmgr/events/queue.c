/* SPDX-License-Identifier: BSD-2-Clause */
#include "perfmgr/events/queue.h"

bool ibpm_event_queue_push(struct ibpm_event_queue *queue, struct ibpm_shared *event)
{
	if (!event || queue->count == IBPM_QUEUE_SIZE)
		return false;
	queue->items[(queue->head + queue->count++) % IBPM_QUEUE_SIZE] = ibpm_shared_hold(event);
	return true;
}

struct ibpm_shared *ibpm_event_queue_pop(struct ibpm_event_queue *queue)
{
	struct ibpm_shared *event = queue->items[queue->head];

	queue->head = (queue->head + 1) % IBPM_QUEUE_SIZE;
	queue->count--;
	return event;
}
