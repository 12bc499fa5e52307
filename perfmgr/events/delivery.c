/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>

#include "perfmgr/events/delivery.h"
#include "perfmgr/util/event.h"
#include "perfmgr/util/thread.h"

#define FLUSH_PERIOD_NS IBPM_SECOND
/* It may be one of these very events that kills the plugin. */
#define LOSSES_BEFORE_DROPPING 3

static void deliver_event(struct ibpm_consumer *consumer, void *context,
			  const struct ibpm_event *event)
{
	if (consumer->plugin.event && (consumer->plugin.events & IBPM_BIT(event->type)))
		IBPM_UNLOCKED(consumer, consumer->plugin.event(context, event));
}

/* They stay queued until they are flushed, so that a child that dies meanwhile loses none. */
static void deliver_events(struct ibpm_consumer *consumer, void *context, unsigned count)
{
	const struct ibpm_event_queue *queue = &consumer->queue;

	for (unsigned i = 0; i < count; i++)
		deliver_event(
			consumer, context,
			(const struct ibpm_event *)queue->items[(queue->head + i) % IBPM_QUEUE_SIZE]
				->data);
}

static void announce_drops(struct ibpm_consumer *consumer, void *context)
{
	struct ibpm_event gap;

	if (consumer->dropped_events == consumer->drops_announced)
		return;
	gap = ibpm_event_make(IBPM_EVENT_GAP, IBPM_WARNING);
	gap.time_ns = ibpm_wall_ns();
	gap.value = consumer->dropped_events - consumer->drops_announced;
	consumer->drops_announced = consumer->dropped_events;
	ibpm_event_say(&gap,
		       "%" PRIu64
		       " events were dropped: the queue was full, or the plugin failed on them",
		       gap.value);
	IBPM_UNLOCKED(consumer,
		      consumer->services.log(&consumer->services, IBPM_WARNING, gap.message));
	deliver_event(consumer, context, &gap);
}

/* `held` is the snapshot before, which the plugin may use until this call returns. */
static void deliver_snapshot(struct ibpm_consumer *consumer, void *context,
			     struct ibpm_shared *snapshot, struct ibpm_shared **held)
{
	if (!snapshot || !consumer->plugin.snapshot ||
	    !(consumer->plugin.events & IBPM_BIT(IBPM_EVENT_SWEEP))) {
		ibpm_shared_release(snapshot);
		return;
	}
	IBPM_UNLOCKED(consumer, consumer->plugin.snapshot(
					context, (const struct ibpm_snapshot *)snapshot->data));
	ibpm_shared_release(*held);
	*held = snapshot;
}

static void run_call(struct ibpm_consumer *consumer, void *context)
{
	const struct ibpm_call *call = consumer->call;
	int result;

	IBPM_UNLOCKED(consumer,
		      result = consumer->plugin.command(context, call->count, call->words));
	ibpm_consumer_end_call(consumer, result < 0);
}

static bool has_work(const struct ibpm_consumer *consumer)
{
	return consumer->queue.count || consumer->mailbox || consumer->call || consumer->retired ||
	       consumer->handled != consumer->hub->ticket;
}

static void run_round(struct ibpm_consumer *consumer, void *context, struct ibpm_shared **held)
{
	struct ibpm_shared *snapshot = consumer->mailbox;
	uint64_t ticket = consumer->hub->ticket;
	unsigned events = consumer->queue.count;
	int64_t began_ns = snapshot ? ibpm_mono_ns() : 0;

	consumer->mailbox = NULL;
	deliver_events(consumer, context, events);
	announce_drops(consumer, context);
	deliver_snapshot(consumer, context, snapshot, held);
	if (consumer->plugin.flush)
		IBPM_UNLOCKED(consumer, consumer->plugin.flush(context));
	if (began_ns)
		consumer->sweep_ns = ibpm_mono_ns() - began_ns;
	if (!ibpm_consumer_is_lost(consumer)) {
		ibpm_consumer_discard(consumer, events);
		consumer->handled = ticket;
		consumer->losses = consumer->hangs = 0;
		if (consumer->call)
			run_call(consumer, context);
	} else if (consumer->losses >= LOSSES_BEFORE_DROPPING) {
		ibpm_consumer_discard(consumer, events);
		consumer->dropped_events += events;
	}
}

void ibpm_consumer_serve(struct ibpm_consumer *consumer, void *context, struct ibpm_shared **held)
{
	for (bool last_round = false; !last_round && !ibpm_consumer_is_lost(consumer);) {
		int64_t flush_ns = ibpm_mono_ns() + FLUSH_PERIOD_NS;

		while (!has_work(consumer))
			if (!ibpm_cond_wait_until(&consumer->wake, &consumer->hub->lock, flush_ns))
				break;
		last_round = consumer->retired;
		run_round(consumer, context, held);
	}
}
