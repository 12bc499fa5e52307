/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <string.h>

#include "perfmgr/events/delivery.h"
#include "perfmgr/util/event.h"
#include "perfmgr/util/plugin_loader.h"
#include "perfmgr/util/thread.h"

#define FLUSH_PERIOD_NS IBPM_SECOND
/*
 * After this many restarts in a row, the events that the child was sent are dropped, since one of
 * them may be what kills it.
 */
#define LOSSES_BEFORE_DROPPING 3

static bool is_subscribed(const struct ibpm_consumer *consumer, const struct ibpm_event *event)
{
	return consumer->plugin.event && (consumer->plugin.events & IBPM_BIT(event->type));
}

/* True if the queue has an unsent event with a sequence up to `last`. */
static bool has_unsent(const struct ibpm_event_queue *queue, uint64_t last)
{
	return queue->sent < queue->count &&
	       ibpm_event_sequence(ibpm_event_queue_at(queue, queue->sent)) <= last;
}

static void send_batch(struct ibpm_consumer *consumer, void *context, uint64_t last)
{
	struct ibpm_event_queue *queue = &consumer->queue;

	while (queue->sent < IBPM_EVENT_BATCH && has_unsent(queue, last) &&
	       !ibpm_consumer_is_lost(consumer)) {
		struct ibpm_event event;

		ibpm_event_unpack(ibpm_event_queue_at(queue, queue->sent++), &event);
		event.stream = consumer->hub->stream;
		/* A first-release plugin may copy `size` bytes into its own, shorter struct. */
		if (consumer->plugin.size <= IBPM_PLUGIN_SIZE_1)
			event.size = IBPM_EVENT_SIZE_1;
		if (is_subscribed(consumer, &event))
			IBPM_UNLOCKED(consumer, consumer->plugin.event(context, &event));
	}
}

/* Calls `flush`. Then takes the sent events off the queue, unless the plugin acknowledges them. */
static void flush(struct ibpm_consumer *consumer, void *context)
{
	struct ibpm_event_queue *queue = &consumer->queue;

	if (consumer->plugin.flush)
		IBPM_UNLOCKED(consumer, consumer->plugin.flush(context));
	while (queue->sent && !ibpm_consumer_is_lost(consumer)) {
		struct ibpm_event event;

		ibpm_event_unpack(ibpm_event_queue_at(queue, 0), &event);
		if ((consumer->plugin.flags & IBPM_PLUGIN_ACKNOWLEDGES) &&
		    is_subscribed(consumer, &event))
			break;
		ibpm_event_queue_remove(queue, 1);
	}
}

static struct ibpm_event describe_loss(const struct ibpm_event_loss *loss)
{
	struct ibpm_event gap = ibpm_event_make(IBPM_EVENT_GAP, IBPM_WARNING);
	const char *lead = "; they were of type ";

	gap.time_ns = loss->first_ns;
	gap.value = loss->count;
	ibpm_event_say(&gap,
		       "%" PRIu64
		       " events were dropped: the queue was full, or the plugin failed on them",
		       gap.value);
	IBPM_FOR_EACH_BIT(type, loss->types) {
		ibpm_event_say(&gap, "%s%s", lead, ibpm_event_type_name(type));
		lead = ", ";
	}
	return gap;
}

/*
 * Queues a gap event about the dropped events, so that it survives a lost child like any other.
 * After a reload this is left to the successor: its queue already has events, and the gap's higher
 * sequence must not come before them.
 */
static bool queue_gap(struct ibpm_consumer *consumer)
{
	struct ibpm_event_queue *queue = &consumer->queue;
	struct ibpm_hub *hub = consumer->hub;
	struct ibpm_shared *packed;
	struct ibpm_event gap;
	bool queued;

	if (!queue->loss.count || ibpm_consumer_successor(consumer))
		return false;
	gap = describe_loss(&queue->loss);
	packed = ibpm_event_pack(&gap);
	if (!packed)
		return false;
	ibpm_event_set_sequence(packed, ++hub->sequence);
	queued = ibpm_event_queue_push(queue, packed, hub->queue_limit);
	ibpm_shared_release(packed);
	if (!queued)
		return false;
	queue->loss = (struct ibpm_event_loss){ 0 };
	IBPM_UNLOCKED(consumer,
		      consumer->services.log(&consumer->services, IBPM_WARNING, gap.message));
	return true;
}

/* Sends the events up to the sequence `last`. Each batch but the last is flushed here. */
static void deliver_events(struct ibpm_consumer *consumer, void *context, uint64_t last)
{
	const struct ibpm_event_queue *queue = &consumer->queue;
	bool has_gap = false;

	for (;;) {
		if (!has_gap && queue_gap(consumer)) {
			has_gap = true;
			last = consumer->hub->sequence;
		}
		send_batch(consumer, context, last);
		if (!has_unsent(queue, last))
			return;
		flush(consumer, context);
		if (ibpm_consumer_is_lost(consumer) || queue->sent >= IBPM_EVENT_BATCH)
			return;
	}
}

static bool wants_table(const struct ibpm_plugin *plugin, const struct ibpm_state_table *table)
{
	for (const char *const *name = plugin->tables; plugin->table && name && *name; name++)
		if (strcmp(*name, table->name) == 0 || strcmp(*name, "*") == 0)
			return true;
	return false;
}

static void deliver_tables(struct ibpm_consumer *consumer, void *context)
{
	IBPM_FOR_EACH_BIT(index, consumer->due_tables) {
		struct ibpm_shared *shared = ibpm_shared_hold(consumer->hub->tables[index]);
		const struct ibpm_state_table *table = shared ? (const void *)shared->data : NULL;

		consumer->due_tables &= ~IBPM_BIT(index);
		if (table && wants_table(&consumer->plugin, table))
			IBPM_UNLOCKED(consumer, consumer->plugin.table(context, table));
		ibpm_shared_release(shared);
	}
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
	const struct ibpm_event_queue *queue = &consumer->queue;

	return (queue->sent < IBPM_EVENT_BATCH && has_unsent(queue, UINT64_MAX)) ||
	       consumer->mailbox || consumer->due_tables || consumer->call || consumer->retired ||
	       consumer->handled != consumer->hub->ticket;
}

/* What the lost child was sent goes to the next one, unless too many have been lost in a row. */
static void take_back_events(struct ibpm_consumer *consumer)
{
	struct ibpm_event_queue *queue = &consumer->queue;

	while (queue->sent && consumer->losses >= LOSSES_BEFORE_DROPPING) {
		struct ibpm_event event;

		ibpm_event_unpack(ibpm_event_queue_at(queue, 0), &event);
		ibpm_event_queue_lose(queue, &event);
		ibpm_event_queue_remove(queue, 1);
	}
	queue->sent = 0;
}

static void run_round(struct ibpm_consumer *consumer, void *context, struct ibpm_shared **held)
{
	struct ibpm_shared *snapshot = consumer->mailbox;
	uint64_t ticket = consumer->hub->ticket;
	/* Later events wait for the next round, so that none overtakes a table before it. */
	uint64_t last_event = consumer->hub->sequence;
	int64_t began_ns = consumer->has_sweep ? ibpm_mono_ns() : 0;

	consumer->mailbox = NULL;
	consumer->has_sweep = false;
	deliver_tables(consumer, context);
	deliver_events(consumer, context, last_event);
	deliver_snapshot(consumer, context, snapshot, held);
	flush(consumer, context);
	if (began_ns)
		consumer->sweep_ns = ibpm_mono_ns() - began_ns;
	if (ibpm_consumer_is_lost(consumer))
		return;

	consumer->handled = ticket;
	consumer->losses = consumer->hangs = 0;
	if (consumer->call)
		run_call(consumer, context);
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
	if (ibpm_consumer_is_lost(consumer))
		take_back_events(consumer);
}
