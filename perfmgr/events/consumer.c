/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "common/util/text.h"
#include "perfmgr/events/consumer.h"
#include "perfmgr/util/plugin_loader.h"

bool ibpm_consumer_wants(const struct ibpm_consumer *consumer, unsigned type)
{
	/* Before it is first loaded, nobody knows what it wants. */
	return !consumer->retired && consumer->state != IBPM_FAILED &&
	       (!consumer->plugin.size || (consumer->plugin.events & IBPM_BIT(type)));
}

bool ibpm_consumer_is_stalled(const struct ibpm_consumer *consumer)
{
	int64_t limit_ns = consumer->spec.waits_for_sweeper ? 2 * IBPM_MINUTE : IBPM_STALL_NS;

	return consumer->busy_since_ns && ibpm_mono_ns() - consumer->busy_since_ns > limit_ns;
}

void ibpm_consumer_discard(struct ibpm_consumer *consumer, unsigned events)
{
	while (events--)
		ibpm_shared_release(ibpm_event_queue_pop(&consumer->queue));
}

void ibpm_consumer_end_call(struct ibpm_consumer *consumer, bool failed)
{
	ibpm_call_end(consumer->call, failed);
	consumer->call = NULL;
}

/* An event that there was no memory for is NULL, and counts as dropped. */
static void enqueue(struct ibpm_hub *hub, struct ibpm_shared *event, unsigned type)
{
	FOR_EACH_CONSUMER(consumer, hub) {
		if (!ibpm_consumer_wants(consumer, type))
			continue;
		consumer->dropped_events += !ibpm_event_queue_push(&consumer->queue, event);
		pthread_cond_signal(&consumer->wake);
	}
}

void ibpm_consumers_take_early_events(struct ibpm_hub *hub)
{
	while (hub->early && hub->early->count) {
		struct ibpm_shared *event = ibpm_event_queue_pop(hub->early);

		enqueue(hub, event, ((const struct ibpm_event *)event->data)->type);
		ibpm_shared_release(event);
	}
	free(hub->early);
	hub->early = NULL;
}

int ibpm_consumers_post(struct ibpm_hub *hub, const struct ibpm_event *event)
{
	struct ibpm_shared *shared;
	struct ibpm_event clean;

	if (!ibpm_event_is_sound(event))
		return -1;
	clean = *event;
	clean.size = sizeof(clean);
	clean.severity = IBPM_MIN(clean.severity, IBPM_ERROR);
	if (!clean.time_ns)
		clean.time_ns = ibpm_wall_ns();
	ibpm_text_clean(clean.message, sizeof(clean.message), clean.message, sizeof(clean.message));
	shared = ibpm_shared_copy(&clean, sizeof(clean), NULL);

	pthread_mutex_lock(&hub->lock);
	if (hub->early)
		ibpm_event_queue_push(hub->early, shared);
	enqueue(hub, shared, clean.type);
	ibpm_shared_release(shared);
	pthread_mutex_unlock(&hub->lock);
	return 0;
}
