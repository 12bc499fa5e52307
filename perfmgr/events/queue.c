/* SPDX-License-Identifier: BSD-2-Clause */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/base.h"
#include "perfmgr/events/queue.h"

#define FIRST_CAPACITY 256
#define FIELDS_SIZE offsetof(struct ibpm_event, message)

/* A packed event is its sequence, then its fields up to the message's last byte. */
struct ibpm_shared *ibpm_event_pack(const struct ibpm_event *event)
{
	size_t size = FIELDS_SIZE + strlen(event->message);
	struct ibpm_shared *packed = ibpm_shared_create(sizeof(event->sequence) + size);

	if (packed)
		memcpy(packed->data + 1, event, size);
	return packed;
}

void ibpm_event_unpack(const struct ibpm_shared *packed, struct ibpm_event *event)
{
	memset(event, 0, sizeof(*event));
	memcpy(event, packed->data + 1, packed->size - sizeof(event->sequence));
	event->sequence = ibpm_event_sequence(packed);
}

void ibpm_event_set_sequence(struct ibpm_shared *packed, uint64_t sequence)
{
	packed->data[0] = sequence;
}

uint64_t ibpm_event_sequence(const struct ibpm_shared *packed)
{
	return packed->data[0];
}

static struct ibpm_shared **item(const struct ibpm_event_queue *queue, unsigned index)
{
	return &queue->items[(queue->head + index) % queue->capacity];
}

struct ibpm_shared *ibpm_event_queue_at(const struct ibpm_event_queue *queue, unsigned index)
{
	return *item(queue, index);
}

static bool grow(struct ibpm_event_queue *queue)
{
	unsigned capacity = IBPM_MAX(2 * queue->capacity, FIRST_CAPACITY);
	struct ibpm_shared **items = reallocarray(NULL, capacity, sizeof(struct ibpm_shared *));

	if (!items)
		return false;
	for (unsigned i = 0; i < queue->count; i++)
		items[i] = *item(queue, i);
	free(queue->items);
	queue->items = items;
	queue->capacity = capacity;
	queue->head = 0;
	return true;
}

bool ibpm_event_queue_push(struct ibpm_event_queue *queue, struct ibpm_shared *packed,
			   unsigned limit)
{
	if (!packed || queue->count >= limit || (queue->count == queue->capacity && !grow(queue)))
		return false;
	*item(queue, queue->count++) = ibpm_shared_hold(packed);
	return true;
}

void ibpm_event_queue_remove(struct ibpm_event_queue *queue, unsigned oldest)
{
	for (; oldest; oldest--) {
		ibpm_shared_release(*item(queue, 0));
		queue->head = (queue->head + 1) % queue->capacity;
		queue->count--;
		queue->sent -= queue->sent > 0;
	}
	/* The room for a burst is given back. */
	if (!queue->count && queue->capacity > FIRST_CAPACITY) {
		free(queue->items);
		queue->items = NULL;
		queue->capacity = queue->head = 0;
	}
}

static void add_loss(struct ibpm_event_loss *sum, struct ibpm_event_loss more)
{
	if (more.count && (!sum->count || more.first_ns < sum->first_ns))
		sum->first_ns = more.first_ns;
	sum->count += more.count;
	sum->types |= more.types;
}

void ibpm_event_queue_lose(struct ibpm_event_queue *queue, const struct ibpm_event *event)
{
	queue->dropped++;
	add_loss(&queue->loss,
		 (struct ibpm_event_loss){ 1, UINT64_C(1) << event->type, event->time_ns });
}

void ibpm_event_queue_inherit(struct ibpm_event_queue *queue, struct ibpm_event_queue *older)
{
	for (unsigned i = 0; i < queue->count; i++) {
		struct ibpm_event event;

		if (ibpm_event_queue_push(older, *item(queue, i), UINT_MAX))
			continue;
		ibpm_event_unpack(*item(queue, i), &event);
		ibpm_event_queue_lose(queue, &event);
	}
	add_loss(&older->loss, queue->loss);
	older->dropped = queue->dropped;
	older->sent = 0;
	ibpm_event_queue_clear(queue);
	*queue = *older;
	*older = (struct ibpm_event_queue){ 0 };
}

void ibpm_event_queue_clear(struct ibpm_event_queue *queue)
{
	ibpm_event_queue_remove(queue, queue->count);
	free(queue->items);
	*queue = (struct ibpm_event_queue){ .dropped = queue->dropped };
}
