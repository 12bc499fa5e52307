/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "common/util/text.h"
#include "perfmgr/events/consumer.h"
#include "perfmgr/util/plugin_loader.h"

/* With gaps, which may stand for some of them. */
#define LINK_EVENTS                                                      \
	(IBPM_BIT(IBPM_EVENT_LINK_DOWN) | IBPM_BIT(IBPM_EVENT_LINK_UP) | \
	 IBPM_BIT(IBPM_EVENT_LINK_CHANGED) | IBPM_BIT(IBPM_EVENT_GAP))

bool ibpm_consumer_wants(const struct ibpm_consumer *consumer, unsigned type)
{
	/* Until the plugin is loaded its event mask is unknown, so it gets everything. */
	return !consumer->retired && consumer->state != IBPM_FAILED &&
	       (!consumer->plugin.size || (consumer->plugin.events & IBPM_BIT(type)));
}

bool ibpm_consumer_is_stalled(const struct ibpm_consumer *consumer)
{
	int64_t limit_ns = consumer->spec.waits_for_sweeper ? 2 * IBPM_MINUTE : IBPM_STALL_NS;

	return consumer->busy_since_ns && ibpm_mono_ns() - consumer->busy_since_ns > limit_ns;
}

void ibpm_consumer_catch_up(struct ibpm_consumer *consumer)
{
	if (!consumer->mailbox)
		consumer->mailbox = ibpm_shared_hold(consumer->hub->newest);
	consumer->due_tables = IBPM_BIT(IBPM_MAX_TABLES) - 1;
}

struct ibpm_consumer *ibpm_consumer_successor(const struct ibpm_consumer *consumer)
{
	for (struct ibpm_consumer *other = consumer->next; other; other = other->next)
		if (!other->ended && other->spec.internal == consumer->spec.internal &&
		    strcmp(other->spec.name, consumer->spec.name) == 0)
			return other;
	return NULL;
}

bool ibpm_queue_has_link_events(const struct ibpm_hub *hub, const struct ibpm_event_queue *queue)
{
	return (queue->loss.types & LINK_EVENTS) ||
	       (queue->count &&
		ibpm_event_sequence(ibpm_event_queue_at(queue, 0)) <= hub->link_sequence);
}

void ibpm_consumer_end_call(struct ibpm_consumer *consumer, bool failed)
{
	ibpm_call_end(consumer->call, failed);
	consumer->call = NULL;
}

/* `packed` is NULL if there was no memory for it. */
static void enqueue(struct ibpm_hub *hub, struct ibpm_shared *packed,
		    const struct ibpm_event *event)
{
	FOR_EACH_CONSUMER(consumer, hub) {
		if (!ibpm_consumer_wants(consumer, event->type))
			continue;
		if (!ibpm_event_queue_push(&consumer->queue, packed, hub->queue_limit))
			ibpm_event_queue_lose(&consumer->queue, event);
		pthread_cond_signal(&consumer->wake);
	}
}

void ibpm_consumers_take_early_events(struct ibpm_hub *hub)
{
	struct ibpm_event_queue *early = &hub->early;

	for (unsigned i = 0; i < early->count; i++) {
		struct ibpm_event event;

		ibpm_event_unpack(ibpm_event_queue_at(early, i), &event);
		enqueue(hub, ibpm_event_queue_at(early, i), &event);
	}
	if (early->loss.count)
		FOR_EACH_CONSUMER(consumer, hub)
			consumer->queue.loss = early->loss;
	ibpm_event_queue_clear(early);
	hub->configured = true;
}

int ibpm_consumers_post(struct ibpm_hub *hub, const struct ibpm_event *event)
{
	struct ibpm_shared *shared;
	struct ibpm_event clean;

	if (!ibpm_event_is_sound(event))
		return -1;
	ibpm_record_copy(&clean, sizeof(clean), event, event->size);
	clean.size = sizeof(clean);
	clean.severity = IBPM_MIN(clean.severity, IBPM_ERROR);
	if (!clean.time_ns)
		clean.time_ns = ibpm_wall_ns();
	ibpm_text_clean(clean.message, sizeof(clean.message), clean.message, sizeof(clean.message));
	shared = ibpm_event_pack(&clean);

	pthread_mutex_lock(&hub->lock);
	if (shared)
		ibpm_event_set_sequence(shared, ++hub->sequence);
	if (IBPM_BIT(clean.type) & LINK_EVENTS)
		hub->link_sequence = hub->sequence;
	if (!hub->configured && !ibpm_event_queue_push(&hub->early, shared, hub->queue_limit))
		ibpm_event_queue_lose(&hub->early, &clean);
	enqueue(hub, shared, &clean);
	ibpm_shared_release(shared);
	pthread_mutex_unlock(&hub->lock);
	return 0;
}

struct ibpm_consumer *ibpm_consumer_find(struct ibpm_hub *hub, const char *name, bool internal,
					 struct ibpm_error *error)
{
	char names[sizeof(error->text)] = "";

	for (struct ibpm_consumer *consumer = hub->consumers; consumer; consumer = consumer->next) {
		if (consumer->retired || consumer->spec.internal != internal)
			continue;
		if (strcmp(consumer->spec.name, name) == 0)
			return consumer;
		ibpm_text_append(names, sizeof(names), " %s", consumer->spec.name);
	}
	if (internal)
		ibpm_fail(error, "the manager is idle; `ibpm status` says why");
	else
		ibpm_fail(error, "there is no plugin %.64s; loaded:%s", name,
			  *names ? names : " none");
	return NULL;
}
