/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "common/util/text.h"
#include "perfmgr/events/consumer.h"
#include "perfmgr/util/plugin_loader.h"
#include "perfmgr/util/thread.h"

#define FOR_EACH_CONSUMER(consumer, hub)                                       \
	for (struct ibpm_consumer * (consumer) = (hub)->consumers; (consumer); \
	     (consumer) = (consumer)->next)

/* Takes `unused` over, which may be NULL. */
static struct ibpm_shared *share(const void *data, size_t size, struct ibpm_shared *unused)
{
	struct ibpm_shared *shared = unused;

	if (!unused || unused->size != size) {
		free(unused);
		shared = malloc(sizeof(*shared) + size);
	}
	if (shared) {
		*shared = (struct ibpm_shared){ .references = 1, .size = size };
		memcpy(shared->data, data, size);
	}
	return shared;
}

struct ibpm_shared *ibpm_shared_hold(struct ibpm_shared *shared)
{
	if (shared)
		shared->references++;
	return shared;
}

void ibpm_shared_release(struct ibpm_shared *shared)
{
	if (!shared || --shared->references)
		return;
	if (shared->spare && !*shared->spare)
		*shared->spare = shared;
	else
		free(shared);
}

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

struct ibpm_hub *ibpm_hub_create(struct ibpm_log *log)
{
	struct ibpm_hub *hub = calloc(1, sizeof(*hub));

	if (hub)
		hub->early = calloc(1, sizeof(*hub->early));
	if (!hub || !hub->early) {
		free(hub);
		return NULL;
	}
	hub->log = log;
	pthread_mutex_init(&hub->lock, NULL);
	ibpm_cond_init(&hub->consumer_ended);
	return hub;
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

static void hand_out_early_events(struct ibpm_hub *hub)
{
	while (hub->early && hub->early->count) {
		struct ibpm_shared *event = ibpm_event_queue_pop(hub->early);

		enqueue(hub, event, ((const struct ibpm_event *)event->data)->type);
		ibpm_shared_release(event);
	}
	free(hub->early);
	hub->early = NULL;
}

static void reap(struct ibpm_hub *hub)
{
	for (struct ibpm_consumer **link = &hub->consumers; *link;) {
		struct ibpm_consumer *consumer = *link;

		if (consumer->retired && consumer->ended) {
			*link = consumer->next;
			ibpm_consumer_destroy(consumer);
		} else {
			link = &consumer->next;
		}
	}
}

static bool runs_as(const struct ibpm_consumer *consumer, const struct ibpm_consumer_spec *spec)
{
	const struct ibpm_consumer_spec *own = &consumer->spec;

	return !consumer->retired && consumer->state != IBPM_FAILED &&
	       strcmp(own->name, spec->name) == 0 && strcmp(own->path, spec->path) == 0 &&
	       strcmp(own->program, spec->program) == 0 && own->builtin == spec->builtin &&
	       own->context == spec->context &&
	       (own->options == spec->options || json_equal(own->options, spec->options));
}

static void retire_others(struct ibpm_hub *hub, const struct ibpm_consumer_spec *specs,
			  size_t count)
{
	FOR_EACH_CONSUMER(consumer, hub) {
		bool wanted = false;

		for (size_t i = 0; i < count; i++)
			wanted = wanted || runs_as(consumer, &specs[i]);
		consumer->retired = !wanted;
		pthread_cond_signal(&consumer->wake);
	}
}

static void add(struct ibpm_hub *hub, const struct ibpm_consumer_spec *spec)
{
	struct ibpm_consumer **link = &hub->consumers;

	for (; *link; link = &(*link)->next)
		if (runs_as(*link, spec))
			return;
	*link = ibpm_consumer_start(hub, spec);
	if (!*link)
		ibpm_log(hub->log, IBPM_ERROR, "plugin %s is refused: out of memory", spec->name);
	else if (!(*link)->ended)
		(*link)->mailbox = ibpm_shared_hold(hub->newest);
}

void ibpm_hub_configure(struct ibpm_hub *hub, const struct ibpm_consumer_spec *specs, size_t count)
{
	pthread_mutex_lock(&hub->lock);
	retire_others(hub, specs, count);
	reap(hub);
	for (size_t i = 0; i < count; i++)
		add(hub, &specs[i]);
	hand_out_early_events(hub);
	pthread_mutex_unlock(&hub->lock);
}

bool ibpm_hub_stop(struct ibpm_hub *hub, int64_t deadline_ns)
{
	bool all_ended;

	ibpm_hub_configure(hub, NULL, 0);
	pthread_mutex_lock(&hub->lock);
	do
		reap(hub);
	while (hub->consumers &&
	       ibpm_cond_wait_until(&hub->consumer_ended, &hub->lock, deadline_ns));
	reap(hub);
	FOR_EACH_CONSUMER(consumer, hub)
		ibpm_log(hub->log, IBPM_ERROR, "%s did not stop in time, and stays loaded",
			 consumer->spec.name);
	all_ended = !hub->consumers;
	pthread_mutex_unlock(&hub->lock);
	return all_ended;
}

void ibpm_hub_destroy(struct ibpm_hub *hub)
{
	if (!hub)
		return;
	hand_out_early_events(hub);
	ibpm_shared_release(hub->newest);
	free(hub->spare);
	pthread_cond_destroy(&hub->consumer_ended);
	pthread_mutex_destroy(&hub->lock);
	free(hub);
}

int ibpm_hub_post(struct ibpm_hub *hub, const struct ibpm_event *event)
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
	shared = share(&clean, sizeof(clean), NULL);

	pthread_mutex_lock(&hub->lock);
	if (hub->early)
		ibpm_event_queue_push(hub->early, shared);
	enqueue(hub, shared, clean.type);
	ibpm_shared_release(shared);
	pthread_mutex_unlock(&hub->lock);
	return 0;
}

uint64_t ibpm_hub_publish(struct ibpm_hub *hub, const struct ibpm_snapshot *snapshot)
{
	struct ibpm_shared *shared, *older;
	uint64_t ticket;

	pthread_mutex_lock(&hub->lock);
	shared = hub->spare;
	hub->spare = NULL;
	pthread_mutex_unlock(&hub->lock);
	shared = share(snapshot, snapshot->size, shared);
	if (!shared)
		return 0;
	shared->spare = &hub->spare;
	pthread_mutex_lock(&hub->lock);
	older = hub->newest;
	hub->newest = shared;
	ticket = ++hub->ticket;
	FOR_EACH_CONSUMER(consumer, hub) {
		if (ibpm_consumer_wants(consumer, IBPM_EVENT_SWEEP)) {
			consumer->skipped_snapshots += consumer->mailbox != NULL;
			ibpm_shared_release(consumer->mailbox);
			consumer->mailbox = ibpm_shared_hold(shared);
		}
		pthread_cond_signal(&consumer->wake);
	}
	ibpm_shared_release(older);
	reap(hub);
	pthread_mutex_unlock(&hub->lock);
	return ticket;
}

bool ibpm_hub_has_handled(struct ibpm_hub *hub, uint64_t ticket)
{
	bool handled = true;

	pthread_mutex_lock(&hub->lock);
	FOR_EACH_CONSUMER(consumer, hub)
		if (consumer->handled < ticket && !consumer->spec.waits_for_sweeper &&
		    !consumer->retired && consumer->state < IBPM_RESTARTING &&
		    !ibpm_consumer_is_stalled(consumer))
			handled = false;
	pthread_mutex_unlock(&hub->lock);
	return handled;
}

uint64_t ibpm_hub_ticket(struct ibpm_hub *hub)
{
	uint64_t ticket;

	pthread_mutex_lock(&hub->lock);
	ticket = ++hub->ticket;
	FOR_EACH_CONSUMER(consumer, hub)
		pthread_cond_signal(&consumer->wake);
	pthread_mutex_unlock(&hub->lock);
	return ticket;
}

static json_t *describe(const struct ibpm_consumer *consumer)
{
	static const char *const states[] = { "starting", "running", "restarting", "failed" };
	bool stalled = consumer->state < IBPM_RESTARTING && ibpm_consumer_is_stalled(consumer);

	return json_pack(
		"{s:s, s:s, s:I, s:I, s:I, s:i, s:s?, s:s?, s:o?, s:i, s:o?}", "name",
		consumer->spec.name, "state", stalled ? "stalled" : states[consumer->state],
		"dropped",
		(json_int_t)consumer->dropped_events + (json_int_t)consumer->skipped_snapshots,
		"dropped_events", (json_int_t)consumer->dropped_events, "skipped_snapshots",
		(json_int_t)consumer->skipped_snapshots, "queued", (int)consumer->queue.count,
		"fault", consumer->fault.text[0] ? consumer->fault.text : NULL, "detail",
		consumer->detail.text[0] ? consumer->detail.text : NULL, "pid",
		consumer->pid ? json_integer(consumer->pid) : NULL, "restarts",
		(int)consumer->restarts, "sweep_seconds",
		consumer->sweep_ns ? json_real((double)consumer->sweep_ns / 1e9) : NULL);
}

json_t *ibpm_hub_status(struct ibpm_hub *hub, bool internal)
{
	json_t *list = json_array();

	pthread_mutex_lock(&hub->lock);
	FOR_EACH_CONSUMER(consumer, hub)
		if (!consumer->retired && consumer->spec.internal == internal)
			json_array_append_new(list, describe(consumer));
	pthread_mutex_unlock(&hub->lock);
	return list;
}
