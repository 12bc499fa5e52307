/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "perfmgr/events/hub.h"
#include "perfmgr/events/lifecycle.h"
#include "perfmgr/util/thread.h"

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
	ibpm_consumers_take_early_events(hub);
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
	ibpm_consumers_take_early_events(hub);
	ibpm_shared_release(hub->newest);
	free(hub->spare);
	pthread_cond_destroy(&hub->consumer_ended);
	pthread_mutex_destroy(&hub->lock);
	free(hub);
}

int ibpm_hub_post(struct ibpm_hub *hub, const struct ibpm_event *event)
{
	return ibpm_consumers_post(hub, event);
}

uint64_t ibpm_hub_publish(struct ibpm_hub *hub, const struct ibpm_snapshot *snapshot)
{
	struct ibpm_shared *shared, *older;
	uint64_t ticket;

	pthread_mutex_lock(&hub->lock);
	shared = hub->spare;
	hub->spare = NULL;
	pthread_mutex_unlock(&hub->lock);
	shared = ibpm_shared_copy(snapshot, snapshot->size, shared);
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
