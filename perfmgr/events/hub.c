/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "perfmgr/events/hub.h"
#include "perfmgr/events/lifecycle.h"
#include "perfmgr/util/thread.h"

#define LEAST_QUEUE_LIMIT 8192

struct ibpm_hub *ibpm_hub_create(struct ibpm_log *log)
{
	struct ibpm_hub *hub = calloc(1, sizeof(*hub));
	const int64_t start[] = { ibpm_wall_ns(), ibpm_mono_ns(), getpid() };

	if (!hub)
		return NULL;
	hub->log = log;
	hub->queue_limit = LEAST_QUEUE_LIMIT;
	hub->stream = ibpm_hash(0, start, sizeof(start)) | 1;
	pthread_mutex_init(&hub->lock, NULL);
	ibpm_cond_init(&hub->consumer_ended);
	return hub;
}

/* Room for every cable to go down and come back twice, and for half as many other events. */
void ibpm_hub_expect_ports(struct ibpm_hub *hub, uint32_t ports)
{
	pthread_mutex_lock(&hub->lock);
	hub->queue_limit = IBPM_MAX(LEAST_QUEUE_LIMIT, 3 * ports);
	pthread_mutex_unlock(&hub->lock);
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
	       own->file_id == spec->file_id && strcmp(own->program, spec->program) == 0 &&
	       own->builtin == spec->builtin && own->context == spec->context &&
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
		ibpm_consumer_catch_up(*link);
}

void ibpm_hub_configure(struct ibpm_hub *hub, const struct ibpm_consumer_spec *specs, size_t count)
{
	pthread_mutex_lock(&hub->lock);
	hub->stopping = !count;
	retire_others(hub, specs, count);
	reap(hub);
	for (size_t i = 0; i < count; i++)
		add(hub, &specs[i]);
	ibpm_consumers_take_early_events(hub);
	pthread_mutex_unlock(&hub->lock);
}

int ibpm_hub_restart(struct ibpm_hub *hub, const char *plugin, struct ibpm_error *error)
{
	struct ibpm_consumer *consumer;

	pthread_mutex_lock(&hub->lock);
	consumer = ibpm_consumer_find(hub, plugin, false, error);
	if (consumer) {
		consumer->retired = true;
		pthread_cond_signal(&consumer->wake);
		add(hub, &consumer->spec);
	}
	pthread_mutex_unlock(&hub->lock);
	return consumer ? 0 : -1;
}

void ibpm_hub_wait(struct ibpm_hub *hub, int64_t deadline_ns)
{
	pthread_mutex_lock(&hub->lock);
	do
		reap(hub);
	while (hub->consumers &&
	       ibpm_cond_wait_until(&hub->consumer_ended, &hub->lock, deadline_ns));
	pthread_mutex_unlock(&hub->lock);
}

bool ibpm_hub_stop(struct ibpm_hub *hub, int64_t deadline_ns)
{
	bool all_ended;

	ibpm_hub_configure(hub, NULL, 0);
	ibpm_hub_wait(hub, deadline_ns);
	pthread_mutex_lock(&hub->lock);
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
	ibpm_event_queue_clear(&hub->early);
	for (size_t i = 0; i < IBPM_MAX_TABLES; i++)
		ibpm_shared_release(hub->tables[i]);
	ibpm_shared_release(hub->newest);
	pthread_cond_destroy(&hub->consumer_ended);
	pthread_mutex_destroy(&hub->lock);
	free(hub);
}

int ibpm_hub_post(struct ibpm_hub *hub, const struct ibpm_event *event)
{
	return ibpm_consumers_post(hub, event);
}

/*
 * Puts the snapshot in the consumer's mailbox. One that still waits there is always replaced, since
 * the newer snapshot includes its sweep.
 */
static void offer_snapshot(struct ibpm_consumer *consumer, struct ibpm_shared *snapshot,
			   bool is_sweep)
{
	if (!ibpm_consumer_wants(consumer, IBPM_EVENT_SWEEP) ||
	    !(is_sweep || consumer->mailbox ||
	      (consumer->plugin.flags & IBPM_PLUGIN_WANTS_TOPOLOGY)))
		return;
	consumer->skipped_snapshots += is_sweep && consumer->has_sweep;
	consumer->has_sweep |= is_sweep;
	ibpm_shared_release(consumer->mailbox);
	consumer->mailbox = ibpm_shared_hold(snapshot);
}

uint64_t ibpm_hub_share(struct ibpm_hub *hub, struct ibpm_shared *shared, bool is_sweep)
{
	struct ibpm_shared *older;
	uint64_t ticket;

	pthread_mutex_lock(&hub->lock);
	older = hub->newest;
	hub->newest = ibpm_shared_hold(shared);
	ticket = ++hub->ticket;
	FOR_EACH_CONSUMER(consumer, hub) {
		offer_snapshot(consumer, shared, is_sweep);
		pthread_cond_signal(&consumer->wake);
	}
	ibpm_shared_release(older);
	reap(hub);
	pthread_mutex_unlock(&hub->lock);
	return ticket;
}

uint64_t ibpm_hub_publish(struct ibpm_hub *hub, const struct ibpm_snapshot *snapshot, bool is_sweep)
{
	struct ibpm_shared *copy = ibpm_shared_copy(snapshot, snapshot->size);
	uint64_t ticket = copy ? ibpm_hub_share(hub, copy, is_sweep) : 0;

	ibpm_shared_release(copy);
	return ticket;
}

const struct ibpm_snapshot *ibpm_hub_newest(const struct ibpm_hub *hub)
{
	return hub->newest ? (const void *)hub->newest->data : NULL;
}

/* The index of the table with this name, or else a free index, or else IBPM_MAX_TABLES. */
static size_t find_table(const struct ibpm_hub *hub, const char *name)
{
	size_t index = 0;

	while (index < IBPM_MAX_TABLES && hub->tables[index] &&
	       strcmp(((const struct ibpm_state_table *)hub->tables[index]->data)->name, name) != 0)
		index++;
	return index;
}

int ibpm_hub_publish_table(struct ibpm_hub *hub, const struct ibpm_table_rows *rows)
{
	struct ibpm_shared *shared = ibpm_shared_create(ibpm_state_table_size(rows));
	size_t index;

	if (!shared)
		return -1;
	ibpm_state_table_encode(shared->data, rows);

	pthread_mutex_lock(&hub->lock);
	index = find_table(hub, rows->name);
	if (index < IBPM_MAX_TABLES) {
		ibpm_shared_release(hub->tables[index]);
		hub->tables[index] = ibpm_shared_hold(shared);
		FOR_EACH_CONSUMER(consumer, hub) {
			consumer->due_tables |= IBPM_BIT(index);
			pthread_cond_signal(&consumer->wake);
		}
	}
	ibpm_shared_release(shared);
	pthread_mutex_unlock(&hub->lock);
	return index < IBPM_MAX_TABLES ? 0 : -1;
}

void ibpm_hub_use_table(struct ibpm_hub *hub, const char *name,
			void (*use)(void *context, const struct ibpm_state_table *table),
			void *context)
{
	struct ibpm_shared *shared = NULL;
	size_t index;

	pthread_mutex_lock(&hub->lock);
	index = find_table(hub, name);
	if (index < IBPM_MAX_TABLES && hub->tables[index])
		shared = ibpm_shared_hold(hub->tables[index]);
	pthread_mutex_unlock(&hub->lock);
	if (!shared)
		return;
	use(context, (const void *)shared->data);
	pthread_mutex_lock(&hub->lock);
	ibpm_shared_release(shared);
	pthread_mutex_unlock(&hub->lock);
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

bool ibpm_hub_link_events_wait(struct ibpm_hub *hub)
{
	bool wait;

	pthread_mutex_lock(&hub->lock);
	wait = hub->link_events_left || ibpm_queue_has_link_events(hub, &hub->early);
	FOR_EACH_CONSUMER(consumer, hub)
		wait |= ibpm_queue_has_link_events(hub, &consumer->queue);
	pthread_mutex_unlock(&hub->lock);
	return wait;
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
		(json_int_t)consumer->queue.dropped + (json_int_t)consumer->skipped_snapshots,
		"dropped_events", (json_int_t)consumer->queue.dropped, "skipped_snapshots",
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
