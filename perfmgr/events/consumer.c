/* SPDX-License-Identifier: BSD-2-Clause */
#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/options.h"
#include "perfmgr/event.h"
#include "perfmgr/events/consumer.h"
#include "perfmgr/events/loader.h"
#include "perfmgr/thread.h"

#define FLUSH_PERIOD_NS IBPM_SECOND

/* Runs a plugin's code without the hub's lock, and with the time noted. */
#define UNLOCKED(consumer, statement)                         \
	do {                                                  \
		(consumer)->busy_since_ns = ibpm_mono_ns();   \
		pthread_mutex_unlock(&(consumer)->hub->lock); \
		statement;                                    \
		pthread_mutex_lock(&(consumer)->hub->lock);   \
		(consumer)->busy_since_ns = 0;                \
	} while (0)

static struct ibpm_consumer *consumer_of(const struct ibpm_host *host)
{
	return (struct ibpm_consumer *)host;
}

static const char *host_option(const struct ibpm_host *host, const char *key)
{
	return ibpm_option(consumer_of(host)->spec.options, key);
}

static void host_log(const struct ibpm_host *host, enum ibpm_severity severity, const char *text)
{
	const struct ibpm_consumer *consumer = consumer_of(host);

	ibpm_log(consumer->hub->log, severity, "%s: %s", consumer->spec.name, text);
}

static int host_post(const struct ibpm_host *host, const struct ibpm_event *event)
{
	return ibpm_hub_post(consumer_of(host)->hub, event);
}

static void host_set_fault(const struct ibpm_host *host, const char *text)
{
	struct ibpm_consumer *consumer = consumer_of(host);
	struct ibpm_error fault;
	bool worth_logging;

	ibpm_fail(&fault, "%s", text ? text : "");
	pthread_mutex_lock(&consumer->hub->lock);
	/* A fault at the start is logged once it is known what comes of it. */
	worth_logging =
		consumer->state == IBPM_RUNNING && strcmp(consumer->fault.text, fault.text) != 0;
	consumer->fault = fault;
	pthread_mutex_unlock(&consumer->hub->lock);
	if (worth_logging)
		host_log(host, text ? IBPM_ERROR : IBPM_INFO, text ? text : "the fault has ended");
}

static void host_set_detail(const struct ibpm_host *host, const char *text)
{
	struct ibpm_consumer *consumer = consumer_of(host);

	pthread_mutex_lock(&consumer->hub->lock);
	ibpm_fail(&consumer->detail, "%s", text ? text : "");
	pthread_mutex_unlock(&consumer->hub->lock);
}

static int host_answer(const struct ibpm_host *host, const char *text, size_t length)
{
	struct ibpm_consumer *consumer = consumer_of(host);
	struct ibpm_call *call;

	pthread_mutex_lock(&consumer->hub->lock);
	call = consumer->call;
	pthread_mutex_unlock(&consumer->hub->lock);
	return call ? ibpm_call_add(call, text, length) : -1;
}

bool ibpm_consumer_wants(const struct ibpm_consumer *consumer, unsigned type)
{
	return !consumer->retired && consumer->state != IBPM_FAILED &&
	       (consumer->state == IBPM_STARTING || (consumer->plugin.events & IBPM_BIT(type)));
}

bool ibpm_consumer_is_stalled(const struct ibpm_consumer *consumer)
{
	return consumer->busy_since_ns && ibpm_mono_ns() - consumer->busy_since_ns > IBPM_STALL_NS;
}

static void deliver_event(struct ibpm_consumer *consumer, void *context,
			  const struct ibpm_event *event)
{
	if (consumer->plugin.event && (consumer->plugin.events & IBPM_BIT(event->type)))
		UNLOCKED(consumer, consumer->plugin.event(context, event));
}

static void deliver_events(struct ibpm_consumer *consumer, void *context)
{
	struct ibpm_event gap;

	for (unsigned left = consumer->queue.count; left; left--) {
		struct ibpm_shared *shared = ibpm_event_queue_pop(&consumer->queue);

		deliver_event(consumer, context, (const struct ibpm_event *)shared->data);
		ibpm_shared_release(shared);
	}
	if (consumer->dropped_events == consumer->drops_announced)
		return;
	gap = ibpm_event_make(IBPM_EVENT_GAP, IBPM_WARNING);
	gap.time_ns = ibpm_wall_ns();
	gap.value = consumer->dropped_events - consumer->drops_announced;
	consumer->drops_announced = consumer->dropped_events;
	ibpm_event_say(&gap, "%" PRIu64 " events were dropped because the queue was full",
		       gap.value);
	UNLOCKED(consumer, host_log(&consumer->host, IBPM_WARNING, gap.message));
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
	UNLOCKED(consumer,
		 consumer->plugin.snapshot(context, (const struct ibpm_snapshot *)snapshot->data));
	ibpm_shared_release(*held);
	*held = snapshot;
}

static void run_call(struct ibpm_consumer *consumer, void *context)
{
	const struct ibpm_call *call = consumer->call;
	int result;

	UNLOCKED(consumer, result = consumer->plugin.command(context, call->count, call->words));
	ibpm_call_end(consumer, result < 0);
}

static bool has_work(const struct ibpm_consumer *consumer)
{
	return consumer->queue.count || consumer->mailbox || consumer->call || consumer->retired ||
	       consumer->handled != consumer->hub->ticket;
}

static void serve(struct ibpm_consumer *consumer, void *context, struct ibpm_shared **held)
{
	for (bool last_round = false; !last_round;) {
		int64_t flush_ns = ibpm_mono_ns() + FLUSH_PERIOD_NS;
		struct ibpm_shared *snapshot;
		uint64_t ticket;

		while (!has_work(consumer))
			if (!ibpm_cond_wait_until(&consumer->wake, &consumer->hub->lock, flush_ns))
				break;
		last_round = consumer->retired;
		ticket = consumer->hub->ticket;
		snapshot = consumer->mailbox;
		consumer->mailbox = NULL;

		deliver_events(consumer, context);
		deliver_snapshot(consumer, context, snapshot, held);
		if (consumer->plugin.flush)
			UNLOCKED(consumer, consumer->plugin.flush(context));
		consumer->handled = ticket;
		if (consumer->call)
			run_call(consumer, context);
	}
}

/* After a reload, the plugin's earlier self may still hold its file or port. */
static bool has_predecessor(const struct ibpm_consumer *consumer)
{
	for (const struct ibpm_consumer *other = consumer->hub->consumers; other != consumer;
	     other = other->next)
		if (!other->ended && strcmp(other->spec.name, consumer->spec.name) == 0)
			return true;
	return false;
}

static int load(struct ibpm_consumer *consumer)
{
	struct ibpm_plugin plugin;
	struct ibpm_error error;

	consumer->busy_since_ns = ibpm_mono_ns();
	while (has_predecessor(consumer)) {
		if (consumer->retired)
			return ibpm_fail(&consumer->fault, "its earlier instance has not stopped");
		ibpm_cond_wait_until(&consumer->hub->consumer_ended, &consumer->hub->lock,
				     ibpm_mono_ns() + 100 * IBPM_MS);
	}
	if (consumer->spec.builtin) {
		consumer->plugin = *consumer->spec.builtin;
		return 0;
	}
	UNLOCKED(consumer,
		 consumer->library = ibpm_plugin_load(consumer->spec.path, &plugin, &error));
	if (!consumer->library)
		return ibpm_fail(&consumer->fault, "%s", error.text);
	consumer->plugin = plugin;
	return 0;
}

/* Returns true if the plugin has been opened. */
static bool open_and_start(struct ibpm_consumer *consumer, void **context)
{
	int result = load(consumer);
	struct ibpm_error fault;
	bool opened;

	if (result == 0 && consumer->plugin.open)
		UNLOCKED(consumer, result = consumer->plugin.open(&consumer->host, context));
	opened = result >= 0;
	if (opened && consumer->plugin.start)
		UNLOCKED(consumer, result = consumer->plugin.start(*context));
	if (result < 0 && !consumer->fault.text[0])
		ibpm_fail(&consumer->fault, "it failed to %s", opened ? "start" : "open");
	fault = consumer->fault;
	if (fault.text[0])
		UNLOCKED(consumer, ibpm_log(consumer->hub->log, IBPM_ERROR, "plugin %s%s: %s",
					    consumer->spec.name, result < 0 ? " is refused" : "",
					    fault.text));
	consumer->state = result < 0 ? IBPM_FAILED : IBPM_RUNNING;
	consumer->busy_since_ns = 0;
	return opened;
}

static void end(struct ibpm_consumer *consumer)
{
	if (consumer->call)
		ibpm_call_end(consumer, true);
	while (consumer->queue.count)
		ibpm_shared_release(ibpm_event_queue_pop(&consumer->queue));
	ibpm_shared_release(consumer->mailbox);
	consumer->mailbox = NULL;
	consumer->ended = true;
	pthread_cond_broadcast(&consumer->hub->consumer_ended);
}

static void *run(void *argument)
{
	struct ibpm_consumer *consumer = argument;
	void *context = consumer->spec.context;
	struct ibpm_shared *held = NULL;
	bool opened;

	pthread_mutex_lock(&consumer->hub->lock);
	opened = open_and_start(consumer, &context);
	if (consumer->state == IBPM_RUNNING)
		serve(consumer, context, &held);
	if (opened && consumer->plugin.close)
		UNLOCKED(consumer, consumer->plugin.close(context));
	ibpm_shared_release(held);
	if (consumer->library)
		UNLOCKED(consumer, dlclose(consumer->library));
	end(consumer);
	pthread_mutex_unlock(&consumer->hub->lock);
	return NULL;
}

struct ibpm_consumer *ibpm_consumer_start(struct ibpm_hub *hub,
					  const struct ibpm_consumer_spec *spec)
{
	struct ibpm_consumer *consumer = calloc(1, sizeof(*consumer));

	if (!consumer)
		return NULL;
	consumer->host = (struct ibpm_host){
		.size = sizeof(consumer->host),
		.version = IBPM_PLUGIN_VERSION,
		.option = host_option,
		.log = host_log,
		.post = host_post,
		.set_fault = host_set_fault,
		.set_detail = host_set_detail,
		.answer = host_answer,
	};
	consumer->hub = hub;
	consumer->spec = *spec;
	json_incref(spec->options);
	ibpm_cond_init(&consumer->wake);
	consumer->has_thread = ibpm_thread_start(&consumer->thread, spec->name, run, consumer,
						 &consumer->fault) == 0;
	if (!consumer->has_thread) {
		host_log(&consumer->host, IBPM_ERROR, consumer->fault.text);
		consumer->state = IBPM_FAILED;
		consumer->ended = true;
	}
	return consumer;
}

void ibpm_consumer_destroy(struct ibpm_consumer *consumer)
{
	if (consumer->has_thread)
		pthread_join(consumer->thread, NULL);
	pthread_cond_destroy(&consumer->wake);
	json_decref(consumer->spec.options);
	free(consumer);
}
