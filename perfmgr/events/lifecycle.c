/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A consumer's states:
 *
 *                         open and start succeed
 *   FAILED <--- STARTING ------------------------> RUNNING
 *          (1)   |    ^                               |
 *            (2) |    | after a pause                 | the child dies or hangs
 *                v    |                               |
 *              RESTARTING <---------------------------+
 *
 *   (1) The first load, open or start fails. Only a reload or a restart tries again.
 *   (2) The child dies or hangs while starting, or the start fails after a restart.
 *
 * The pause doubles with each loss in a row: 125 ms, 250 ms and so on, up to 10 s. A reload, `ibpm
 * plugin restart` or a stop retires the consumer in any state; its thread then closes the plugin
 * and ends.
 */
#include <stdlib.h>
#include <string.h>

#include "perfmgr/events/delivery.h"
#include "perfmgr/events/lifecycle.h"
#include "perfmgr/events/services.h"
#include "perfmgr/util/plugin_loader.h"
#include "perfmgr/util/thread.h"

#define FIRST_RESTART_NS (125 * IBPM_MS)
#define LAST_RESTART_NS (10 * IBPM_SECOND)
/* Doubles with each hang in a row, so that a long migration or a slow disk can finish. */
#define CALL_TIMEOUT_NS (10 * IBPM_SECOND)
#define MAX_DOUBLINGS 7

/* After a reload, the plugin's earlier instance may still hold its file or port. */
static bool has_predecessor(const struct ibpm_consumer *consumer)
{
	for (const struct ibpm_consumer *other = consumer->hub->consumers; other != consumer;
	     other = other->next)
		if (other->retired && !other->ended &&
		    other->spec.internal == consumer->spec.internal &&
		    strcmp(other->spec.name, consumer->spec.name) == 0)
			return true;
	return false;
}

static int wait_for_predecessor(struct ibpm_consumer *consumer)
{
	consumer->busy_since_ns = ibpm_mono_ns();
	while (has_predecessor(consumer)) {
		if (consumer->retired)
			return ibpm_fail(&consumer->fault, "its earlier instance has not stopped");
		ibpm_cond_wait_until(&consumer->hub->consumer_ended, &consumer->hub->lock,
				     ibpm_mono_ns() + 100 * IBPM_MS);
	}
	return 0;
}

static int load_here(struct ibpm_consumer *consumer, struct ibpm_plugin *plugin)
{
	struct ibpm_error error;
	int result;

	IBPM_UNLOCKED(consumer, result = ibpm_plugin_load(&consumer->library, consumer->spec.path,
							  plugin, &error));
	if (result < 0)
		return ibpm_fail(&consumer->fault, "%s", error.text);
	if (error.text[0])
		IBPM_UNLOCKED(consumer, consumer->services.log(&consumer->services, IBPM_WARNING,
							       error.text));
	if (plugin->flags & IBPM_PLUGIN_FACES_NETWORK)
		return ibpm_fail(&consumer->fault,
				 "it faces the network, so `isolate` must list it");
	return 0;
}

static int load_in_child(struct ibpm_consumer *consumer, struct ibpm_plugin *plugin, void **context)
{
	const struct ibpm_child_settings settings = {
		.program = consumer->spec.program,
		.plugin_path = consumer->spec.path,
		.options = consumer->spec.options,
		.timeout_ns = CALL_TIMEOUT_NS << IBPM_MIN(consumer->hangs, MAX_DOUBLINGS),
		.stopping = &consumer->retired,
	};
	struct ibpm_error error;
	int result;

	IBPM_UNLOCKED(consumer,
		      *context = ibpm_child_spawn(&consumer->services, &settings, &error));
	consumer->child = *context;
	if (!consumer->child)
		return ibpm_fail(&consumer->fault, "%s", error.text);
	consumer->pid = ibpm_child_pid(consumer->child);
	IBPM_UNLOCKED(consumer, result = ibpm_child_load(consumer->child, plugin));
	return result;
}

static int load(struct ibpm_consumer *consumer, void **context)
{
	struct ibpm_plugin plugin = { 0 };
	int result = wait_for_predecessor(consumer);
	uint64_t file_id;

	if (result < 0)
		return -1;
	if (!consumer->spec.builtin) {
		IBPM_UNLOCKED(consumer, file_id = ibpm_plugin_file_id(consumer->spec.path));
		consumer->spec.file_id = file_id;
	}
	if (consumer->spec.builtin)
		plugin = *consumer->spec.builtin;
	else if (consumer->spec.program[0])
		result = load_in_child(consumer, &plugin, context);
	else
		result = load_here(consumer, &plugin);
	if (result == 0)
		consumer->plugin = plugin;
	return result;
}

/* Returns true if the plugin has been opened. */
static bool open_and_start(struct ibpm_consumer *consumer, void **context)
{
	int result = load(consumer, context);
	struct ibpm_error fault;
	bool opened;

	if (result == 0 && consumer->plugin.open)
		IBPM_UNLOCKED(consumer,
			      result = consumer->plugin.open(&consumer->services, context));
	opened = result >= 0;
	if (opened && consumer->plugin.start)
		IBPM_UNLOCKED(consumer, result = consumer->plugin.start(*context));
	if (ibpm_consumer_is_lost(consumer))
		return false;
	if (result < 0 && !consumer->fault.text[0])
		ibpm_fail(&consumer->fault, "it failed to %s", opened ? "start" : "open");
	fault = consumer->fault;
	if (fault.text[0])
		IBPM_UNLOCKED(consumer, ibpm_log(consumer->hub->log, IBPM_ERROR, "plugin %s%s: %s",
						 consumer->spec.name,
						 result < 0 ? " is refused" : "", fault.text));
	/*
	 * A plugin that started before is tried again: its files may be in the middle of an
	 * upgrade, or the machine may be short of resources.
	 */
	if (result < 0 && consumer->restarts)
		consumer->state = IBPM_RESTARTING;
	else
		consumer->state = result < 0 ? IBPM_FAILED : IBPM_RUNNING;
	consumer->busy_since_ns = 0;
	return opened;
}

static void end_child(struct ibpm_consumer *consumer)
{
	bool lost = ibpm_consumer_is_lost(consumer) && consumer->state != IBPM_FAILED, hung;
	struct ibpm_error end;

	/* From here on no command may read plugin.read_commands, which is freed with the child. */
	if (consumer->state != IBPM_FAILED)
		consumer->state = IBPM_RESTARTING;
	IBPM_UNLOCKED(consumer, hung = ibpm_child_destroy(consumer->child, &end));
	consumer->child = NULL;
	consumer->pid = 0;
	consumer->hangs += hung;
	if (lost) {
		consumer->fault = end;
		IBPM_UNLOCKED(consumer,
			      consumer->services.log(&consumer->services, IBPM_ERROR, end.text));
	}
}

static void run_once(struct ibpm_consumer *consumer)
{
	void *context = consumer->spec.context;
	struct ibpm_shared *held = NULL;
	bool opened = open_and_start(consumer, &context);

	if (consumer->state == IBPM_RUNNING)
		ibpm_consumer_serve(consumer, context, &held);
	if (opened && consumer->plugin.close)
		IBPM_UNLOCKED(consumer, consumer->plugin.close(context));
	ibpm_shared_release(held);
	if (consumer->library.handle)
		IBPM_UNLOCKED(consumer, ibpm_plugin_unload(&consumer->library));
	if (consumer->child)
		end_child(consumer);
	if (consumer->call)
		ibpm_consumer_end_call(consumer, true);
}

/* Events keep queueing during the wait. Returns false if the consumer is retired first. */
static bool wait_to_restart(struct ibpm_consumer *consumer)
{
	int64_t wait_ns = FIRST_RESTART_NS << IBPM_MIN(consumer->losses, MAX_DOUBLINGS);
	int64_t until_ns = ibpm_mono_ns() + IBPM_MIN(wait_ns, LAST_RESTART_NS);

	consumer->losses++;
	while (!consumer->retired &&
	       ibpm_cond_wait_until(&consumer->wake, &consumer->hub->lock, until_ns))
		continue;
	if (consumer->retired)
		return false;
	consumer->restarts++;
	consumer->state = IBPM_STARTING;
	consumer->fault.text[0] = '\0';
	ibpm_consumer_catch_up(consumer);
	return true;
}

static void *run(void *argument)
{
	struct ibpm_consumer *consumer = argument, *successor;

	pthread_mutex_lock(&consumer->hub->lock);
	do
		run_once(consumer);
	while (consumer->state == IBPM_RESTARTING && wait_to_restart(consumer));
	successor = ibpm_consumer_successor(consumer);
	if (successor && successor->state == IBPM_STARTING)
		ibpm_event_queue_inherit(&successor->queue, &consumer->queue);
	if (consumer->hub->stopping && ibpm_queue_has_link_events(consumer->hub, &consumer->queue))
		consumer->hub->link_events_left = true;
	ibpm_event_queue_clear(&consumer->queue);
	ibpm_shared_release(consumer->mailbox);
	consumer->mailbox = NULL;
	consumer->ended = true;
	pthread_cond_broadcast(&consumer->hub->consumer_ended);
	pthread_mutex_unlock(&consumer->hub->lock);
	return NULL;
}

struct ibpm_consumer *ibpm_consumer_start(struct ibpm_hub *hub,
					  const struct ibpm_consumer_spec *spec)
{
	struct ibpm_consumer *consumer = calloc(1, sizeof(*consumer));

	if (!consumer)
		return NULL;
	consumer->services = ibpm_services;
	consumer->hub = hub;
	consumer->spec = *spec;
	json_incref(spec->options);
	ibpm_cond_init(&consumer->wake);
	consumer->has_thread = ibpm_thread_start(&consumer->thread, spec->name, run, consumer,
						 &consumer->fault) == 0;
	if (!consumer->has_thread) {
		consumer->services.log(&consumer->services, IBPM_ERROR, consumer->fault.text);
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
