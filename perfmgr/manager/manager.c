/* SPDX-License-Identifier: BSD-2-Clause */
/* The sweeper's thread: decides whether it may sweep, sweeps on time, and reports its status. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ibpm/incidents.h>
#include <ibpm/routes.h>

#include "common/util/units.h"
#include "common/window/window.h"
#include "perfmgr/consumers/incidents/baseline_file.h"
#include "perfmgr/manager/manager.h"
#include "perfmgr/manager/setup.h"
#include "perfmgr/manager/topology_feed.h"
#include "perfmgr/util/thread.h"

/* How often to poll, since no event reports demotion to standby or a console command. */
#define TICK_NS (200 * IBPM_MS)
#define RETRY_NS IBPM_SECOND
/* The final save waits only this long for the consumers to stop. */
#define SAVE_AFTER_NS (2 * IBPM_SECOND)
#define STOP_NS (4800 * IBPM_MS)

struct ibpm_manager {
	struct ibpm_log log;
	struct ibpm_requests requests;
	struct ibpm_setup setup;
	struct ibpm_collector collector;
	struct ibpm_topology_feed feed;
	struct ibpm_traps traps;
	pthread_t thread;
	bool started;

	struct ibpm_error fault; /* the fault that stops sweeps; empty while sweeping or paused */
	int64_t retry_ns;
	struct ibpm_error sweep_fault;
	const char *state;
	struct ibpm_error reason;
	int64_t interval_ns;
	int64_t last_began_ns;
	uint64_t sweeps;
};

/* The requests that were waiting when a round began, and so are served by it. */
struct pending {
	uint64_t sweep;
	uint64_t reload;
	uint64_t pause;
	bool wants_sweep;
	bool wants_reload;
	const struct ibpm_snapshot *ports_to_read;
};

static void post(void *context, const struct ibpm_event *event)
{
	ibpm_manager_post(context, event);
}

static void post_traps(struct ibpm_manager *manager, bool all)
{
	ibpm_traps_post(&manager->traps, manager->collector.store.now, all,
			&(struct ibpm_event_sink){ post, manager });
}

static enum ibpm_lid_owner check_lid(void *context, uint64_t port_guid, uint16_t lid)
{
	const struct ibpm_manager *manager = context;

	return manager->setup.ops->check_lid(manager->setup.context, manager->feed.generation,
					     port_guid, lid);
}

static void tick_adapter(struct ibpm_manager *manager, bool is_reading)
{
	bool paused = atomic_load(&manager->requests.paused);
	struct ibpm_controls controls = { paused, manager->interval_ns, is_reading };

	if (manager->setup.ops->tick)
		manager->setup.ops->tick(manager->setup.context, &controls);
	if (controls.paused != paused) {
		struct ibpm_event event = ibpm_event_make(IBPM_EVENT_OPERATOR, IBPM_INFO);

		atomic_store(&manager->requests.paused, controls.paused);
		ibpm_event_say(&event, "OpenSM's console %s the sweeps",
			       controls.paused ? "paused" : "resumed");
		post(manager, &event);
	}
	manager->interval_ns = controls.interval_ns;
}

static bool may_send(void *context)
{
	struct ibpm_manager *manager = context;

	tick_adapter(manager, true);
	return !manager->requests.stopping && !manager->requests.paused &&
	       !manager->requests.lost_fabric &&
	       !manager->setup.ops->idle_reason(manager->setup.context);
}

static struct pending take_pending(struct ibpm_manager *manager)
{
	struct ibpm_requests *requests = &manager->requests;
	struct pending pending;

	pthread_mutex_lock(&requests->lock);
	pending = (struct pending){ requests->sweep.asked,
				    requests->reload.asked,
				    requests->pause.asked,
				    requests->sweep.asked != requests->sweep.served,
				    requests->reload.asked != requests->reload.served,
				    requests->read.asked != requests->read.served
					    ? requests->ports_to_read
					    : NULL };
	requests->woken = false;
	pthread_mutex_unlock(&requests->lock);
	return pending;
}

static struct ibpm_topology *next_topology(struct ibpm_requests *requests, unsigned *left)
{
	struct ibpm_topology *topology;

	pthread_mutex_lock(&requests->lock);
	/*
	 * Topologies that arrive meanwhile wait for the next follow_topology(), or a steady stream
	 * of them could hold up sweeps for ever.
	 */
	*left = IBPM_MIN(*left, requests->topologies.count);
	topology = *left ? ibpm_topology_queue_pop(&requests->topologies) : NULL;
	*left -= topology != NULL;
	pthread_mutex_unlock(&requests->lock);
	return topology;
}

static int follow_topology(struct ibpm_manager *manager, struct ibpm_error *error)
{
	struct ibpm_topology_feed *feed = &manager->feed;
	struct ibpm_collector *collector = &manager->collector;
	const struct ibpm_setup *setup = &manager->setup;
	struct ibpm_topology *topology;
	unsigned left = UINT_MAX;

	while ((topology = next_topology(&manager->requests, &left))) {
		ibpm_hub_expect_ports(
			manager->requests.hub,
			IBPM_MAX(collector->store.now->port_count, topology->port_count));
		ibpm_topology_feed_set_topology(feed, topology);
		if (ibpm_topology_feed_update(feed, collector, setup->options, error) < 0)
			return -1;
	}
	if (feed->topology && setup->ops->refresh_names &&
	    setup->ops->refresh_names(setup->context, feed->topology))
		feed->changed = true;
	if (ibpm_topology_feed_update(feed, collector, setup->options, error) < 0)
		return -1;
	ibpm_collector_show_topology(collector);
	return 0;
}

/* What fails here is tried again after the sweep, and reported then. */
static void follow_topology_in_sweep(void *context)
{
	struct ibpm_error ignored;

	follow_topology(context, &ignored);
	post_traps(context, false);
}

static const struct ibpm_snapshot *last_shown(void *context)
{
	return ibpm_hub_newest(((struct ibpm_manager *)context)->requests.hub);
}

static void show_topology(void *context, const struct ibpm_snapshot *snapshot)
{
	ibpm_hub_publish(((struct ibpm_manager *)context)->requests.hub, snapshot, false);
}

static bool link_events_wait(void *context)
{
	return ibpm_hub_link_events_wait(((struct ibpm_manager *)context)->requests.hub);
}

static struct ibpm_transport *open_transport(void *context, enum ibpm_mad_class class,
					     struct ibpm_error *error)
{
	const struct ibpm_setup *setup = &((struct ibpm_manager *)context)->setup;

	return setup->ops->open_transport(setup->context, class, error);
}

static int publish_table(void *context, const struct ibpm_table_rows *rows)
{
	return ibpm_manager_publish_table(context, rows);
}

static int ensure_transport(struct ibpm_manager *manager, struct ibpm_error *error)
{
	struct ibpm_collector *collector = &manager->collector;
	struct ibpm_transport *transport;

	if (collector->sweeper) {
		int cause = ibpm_engine_broken(&collector->engine);

		if (!cause)
			return 0;
		ibpm_collector_set_transport(collector, NULL);
		errno = cause;
		return ibpm_fail_errno(error, "the umad device is lost");
	}
	transport = open_transport(manager, IBPM_PERFORMANCE_CLASS, error);
	if (!transport)
		return -1;
	if (ibpm_collector_set_transport(collector, transport) < 0)
		return ibpm_fail(error, "out of memory for the sweeper");
	if (manager->setup.ops->use_smps &&
	    manager->setup.ops->use_smps(manager->setup.context, &collector->smps, error) < 0) {
		ibpm_collector_set_transport(collector, NULL);
		return -1;
	}
	return 0;
}

/* Returns 1 if sweeping may go ahead, 0 if the manager is idle, or -1 for a fault; see `reason`. */
static int prepare(struct ibpm_manager *manager, struct ibpm_error *reason)
{
	struct ibpm_setup *setup = &manager->setup;
	const char *idle;

	if (ibpm_setup_ensure(setup, reason) < 0)
		return -1;
	if (!setup->has_options) {
		*reason = setup->fault;
		return 0;
	}
	idle = setup->ops->idle_reason(setup->context);
	if (atomic_exchange(&manager->requests.lost_fabric, false))
		ibpm_collector_break_epoch(&manager->collector,
					   "another subnet manager has been master");
	if (follow_topology(manager, reason) < 0)
		return -1;
	if (idle || !manager->feed.topology) {
		ibpm_fail(reason, "%s", idle ? idle : "the subnet is not up yet");
		return 0;
	}
	if (manager->interval_ns != manager->collector.settings.interval_ns)
		ibpm_collector_set_interval(&manager->collector, manager->interval_ns);
	if (ensure_transport(manager, reason) < 0 ||
	    ibpm_collector_configure(&manager->collector, reason) < 0)
		return -1;
	return 1;
}

static void set_state(struct ibpm_manager *manager, const char *state, const char *reason)
{
	bool is_news = !manager->state || strcmp(manager->state, state) != 0 ||
		       strcmp(manager->reason.text, reason) != 0;

	manager->state = state;
	ibpm_fail(&manager->reason, "%s", reason);
	/* A fault is logged elsewhere. */
	if (!is_news || manager->fault.text[0] || !manager->setup.has_options)
		return;
	if (*reason)
		ibpm_log(&manager->log, IBPM_INFO, "not sweeping: %s", reason);
	else
		ibpm_log(&manager->log, IBPM_INFO, "sweeping every %s",
			 ibpm_format_duration(manager->interval_ns).text);
}

static void note_fault(struct ibpm_manager *manager, const struct ibpm_error *error)
{
	ibpm_log_fault(&manager->log, &manager->fault, error ? error->text : NULL);
	manager->retry_ns = error ? ibpm_mono_ns() + RETRY_NS : 0;
}

static bool decide(struct ibpm_manager *manager)
{
	struct ibpm_error reason = manager->fault;
	int result = -1;

	if (ibpm_mono_ns() >= manager->retry_ns) {
		result = prepare(manager, &reason);
		note_fault(manager, result < 0 ? &reason : NULL);
	}
	if (result > 0 && !manager->requests.paused) {
		set_state(manager, "sweeping", "");
		return true;
	}
	ibpm_collector_drain(&manager->collector);
	if (result > 0)
		set_state(manager, "paused", "paused; `ibpm resume` goes on");
	else
		set_state(manager, "idle", reason.text);
	return false;
}

static void serve(struct ibpm_request *request, uint64_t asked, const char *error)
{
	request->served = asked;
	ibpm_fail(&request->error, "%s", error);
}

/* With the requests' lock. */
static void show_status(struct ibpm_manager *manager)
{
	struct ibpm_status *status = &manager->requests.status;
	const struct ibpm_collector *collector = &manager->collector;

	*status = (struct ibpm_status){
		.state = manager->state,
		.reason = manager->reason,
		.faults = { collector->file_fault, collector->set_aside, manager->feed.names_fault,
			    manager->sweep_fault, collector->send_fault, manager->feed.models_fault,
			    collector->diagnostics_fault },
		.notes = manager->setup.notes,
		.clears = collector->settings.clear,
		.sweeps = manager->sweeps,
		.interval_ns = manager->interval_ns,
		.snapshot = *collector->store.now,
		.last = collector->last,
		.phases = collector->phases,
	};
	if (ibpm_list_has(ibpm_option(manager->setup.options, "plugins"), "sqlite"))
		snprintf(status->database, sizeof(status->database), "%s",
			 ibpm_option(manager->setup.options, "sqlite.path"));
	if (ibpm_option(manager->setup.options, "baseline"))
		snprintf(status->baseline, sizeof(status->baseline), "%s/" IBPM_BASELINE_COPY,
			 ibpm_option(manager->setup.options, "state_dir"));
	if (manager->setup.has_options && manager->setup.fault.text[0])
		ibpm_fail(&status->faults[IBPM_COUNT(status->faults) - 1],
			  "the last reload failed: %s", manager->setup.fault.text);
}

static void report_decision(struct ibpm_manager *manager, const struct pending *pending,
			    bool may_sweep)
{
	struct ibpm_requests *requests = &manager->requests;

	pthread_mutex_lock(&requests->lock);
	show_status(manager);
	serve(&requests->pause, pending->pause, "");
	if (pending->wants_reload)
		serve(&requests->reload, pending->reload,
		      manager->setup.fault.text[0] ? manager->setup.fault.text
						   : manager->fault.text);
	if (pending->wants_sweep && !may_sweep) {
		serve(&requests->sweep, pending->sweep, "");
		ibpm_fail(&requests->sweep.error, "not sweeping: %s", manager->reason.text);
	}
	pthread_mutex_unlock(&requests->lock);
}

static void sweep(struct ibpm_manager *manager, const struct pending *pending)
{
	struct ibpm_requests *requests = &manager->requests;
	int64_t now = ibpm_mono_ns(), due_ns = manager->last_began_ns + manager->interval_ns;
	struct ibpm_error error = { "" };
	uint64_t ticket = 0;
	int result;

	/* A slightly late sweep counts as on time, so that small delays do not add up. */
	manager->last_began_ns =
		now >= due_ns && now - due_ns < manager->interval_ns / 10 ? due_ns : now;
	result = ibpm_collector_sweep(&manager->collector, pending->wants_sweep || !manager->sweeps,
				      &error);
	if (result == 0)
		return;
	if (result > 0)
		ticket = ibpm_hub_share(requests->hub, manager->collector.store.block, true);
	ibpm_log_fault(&manager->log, &manager->sweep_fault, ticket ? NULL : error.text);
	manager->sweeps += ticket != 0;

	pthread_mutex_lock(&requests->lock);
	show_status(manager);
	if (ticket)
		requests->sweep_ticket = ticket;
	if (pending->wants_sweep)
		serve(&requests->sweep, pending->sweep, manager->sweep_fault.text);
	pthread_mutex_unlock(&requests->lock);
}

static void read_ports(struct ibpm_manager *manager, const struct ibpm_snapshot *ports,
		       bool may_sweep)
{
	struct ibpm_collector *collector = &manager->collector;
	struct ibpm_requests *requests = &manager->requests;
	bool *wanted = may_sweep ? ibpm_snapshot_flags(collector->store.now, ports) : NULL;
	struct ibpm_error error = { "out of memory" };
	struct ibpm_snapshot *reading = NULL;
	int result = wanted ? ibpm_collector_read(collector, wanted, &error) : -1;

	if (!may_sweep)
		ibpm_fail(&error, "not sweeping: %s", manager->reason.text);
	if (result > 0)
		reading = ibpm_snapshot_subset(collector->store.now, wanted);
	free(wanted);
	if (result == 0) /* called off; the next round says why */
		return;
	pthread_mutex_lock(&requests->lock);
	requests->reading = reading;
	serve(&requests->read, requests->read.asked, error.text);
	pthread_cond_signal(&requests->has_read);
	pthread_mutex_unlock(&requests->lock);
}

static void reload(struct ibpm_manager *manager)
{
	struct ibpm_event event;
	enum ibpm_occasion kind;

	pthread_mutex_lock(&manager->requests.lock);
	event = manager->requests.reload_event;
	kind = manager->requests.reload_kind;
	pthread_mutex_unlock(&manager->requests.lock);
	manager->retry_ns = 0;
	if (ibpm_setup_read_options(&manager->setup, kind) < 0)
		return;
	ibpm_event_say(&event, "reloaded the options%s",
		       kind == IBPM_RELOAD_AGREED ? ", and agreed to delete history" : "");
	post(manager, &event);
	ibpm_log(&manager->log, IBPM_INFO, "options reloaded");
	manager->interval_ns = manager->collector.settings.interval_ns;
	manager->feed.changed = true;
}

/* Returns when the next round is due. */
static int64_t run_round(struct ibpm_manager *manager)
{
	struct pending pending = take_pending(manager);
	int64_t due_ns, work_ns;
	bool may_sweep;

	if (pending.wants_reload)
		reload(manager);
	if (!manager->interval_ns)
		manager->interval_ns = manager->collector.settings.interval_ns;
	tick_adapter(manager, false);
	may_sweep = decide(manager);
	post_traps(manager, false);
	report_decision(manager, &pending, may_sweep);
	if (pending.ports_to_read)
		read_ports(manager, pending.ports_to_read, may_sweep);
	if (!may_sweep) {
		manager->last_began_ns = 0;
		return IBPM_NEVER;
	}
	ibpm_speed_check_ask(&manager->feed.speeds, &manager->collector.smps);
	due_ns = manager->last_began_ns ? manager->last_began_ns + manager->interval_ns : 0;
	if (pending.wants_sweep || ibpm_mono_ns() >= due_ns) {
		sweep(manager, &pending);
		return 0;
	}
	if (ibpm_diagnostics_want_incidents(manager->collector.diagnostics))
		ibpm_hub_use_table(manager->requests.hub, IBPM_INCIDENTS_TABLE,
				   ibpm_diagnostics_take_incidents, manager->collector.diagnostics);
	work_ns = ibpm_collector_work(&manager->collector, due_ns);
	return IBPM_MIN(work_ns, due_ns);
}

static void *run(void *argument)
{
	struct ibpm_manager *manager = argument;
	struct ibpm_requests *requests = &manager->requests;

	while (!requests->stopping) {
		int64_t next_ns = run_round(manager);

		next_ns = IBPM_MIN(next_ns, ibpm_mono_ns() + TICK_NS);
		pthread_mutex_lock(&requests->lock);
		if (!requests->woken && !requests->stopping && next_ns)
			ibpm_cond_wait_until(&requests->wake, &requests->lock, next_ns);
		pthread_mutex_unlock(&requests->lock);
	}
	pthread_mutex_lock(&requests->lock);
	requests->ended = true;
	pthread_cond_signal(&requests->has_read);
	pthread_mutex_unlock(&requests->lock);
	ibpm_collector_set_transport(&manager->collector, NULL);
	post_traps(manager, true);
	ibpm_hub_configure(requests->hub, NULL, 0);
	ibpm_hub_wait(requests->hub, ibpm_mono_ns() + SAVE_AFTER_NS);
	ibpm_collector_save(&manager->collector);
	return NULL;
}

static void release(struct ibpm_manager *manager)
{
	ibpm_traps_release(&manager->traps);
	ibpm_collector_release(&manager->collector);
	ibpm_topology_feed_release(&manager->feed);
	ibpm_hub_destroy(manager->requests.hub);
	ibpm_topology_queue_clear(&manager->requests.topologies);
	free(manager->requests.restored);
	free(manager);
}

struct ibpm_manager *ibpm_manager_create(const struct ibpm_adapter_ops *ops, void *context,
					 const char *plugin_dir)
{
	struct ibpm_manager *manager = calloc(1, sizeof(*manager));
	const struct ibpm_collector_hooks hooks = {
		.sink = { post, manager },
		.check_lid = check_lid,
		.may_send = may_send,
		.open = open_transport,
		.publish_table = publish_table,
		.follow_topology = follow_topology_in_sweep,
		.last_shown = last_shown,
		.link_events_wait = link_events_wait,
		.show_topology = show_topology,
	};

	if (!manager)
		return NULL;
	manager->log = (struct ibpm_log){ PTHREAD_MUTEX_INITIALIZER, ops->log, context };
	pthread_mutex_init(&manager->requests.lock, NULL);
	ibpm_traps_init(&manager->traps);
	ibpm_cond_init(&manager->requests.wake);
	ibpm_cond_init(&manager->requests.has_read);
	manager->requests.adapter_name = ops->name;
	manager->requests.hub = ibpm_hub_create(&manager->log);
	if (!manager->requests.hub ||
	    ibpm_collector_init(&manager->collector, &manager->log, &hooks) < 0) {
		release(manager);
		return NULL;
	}
	manager->setup = (struct ibpm_setup){
		.ops = ops,
		.context = context,
		.log = &manager->log,
		.requests = &manager->requests,
		.collector = &manager->collector,
		.run_lock = -1,
	};
	snprintf(manager->setup.plugin_dir, sizeof(manager->setup.plugin_dir), "%s", plugin_dir);
	ibpm_setup_read_options(&manager->setup, IBPM_START);
	return manager;
}

const json_t *ibpm_manager_options(const struct ibpm_manager *manager)
{
	return manager->setup.has_options ? manager->setup.options : NULL;
}

int ibpm_manager_start(struct ibpm_manager *manager)
{
	struct ibpm_error error;

	manager->started =
		ibpm_thread_start(&manager->thread, "sweeper", run, manager, &error) == 0;
	if (!manager->started)
		ibpm_log(&manager->log, IBPM_ERROR, "%s", error.text);
	return manager->started ? 0 : -1;
}

/* The sweeper's thread stops the consumers and then saves. The folders are unlocked last. */
bool ibpm_manager_destroy(struct ibpm_manager *manager)
{
	int64_t deadline_ns = ibpm_mono_ns() + STOP_NS;
	struct timespec deadline = ibpm_timespec(ibpm_wall_ns() + STOP_NS);
	bool sweeper_stopped, consumers_stopped;

	pthread_mutex_lock(&manager->requests.lock);
	manager->requests.stopping = true;
	ibpm_requests_wake(&manager->requests);
	pthread_mutex_unlock(&manager->requests.lock);

	sweeper_stopped =
		!manager->started || pthread_timedjoin_np(manager->thread, NULL, &deadline) == 0;
	if (!sweeper_stopped)
		ibpm_log(&manager->log, IBPM_ERROR, "the sweeper did not stop in time");
	consumers_stopped = ibpm_hub_stop(manager->requests.hub, deadline_ns);
	if (sweeper_stopped)
		ibpm_setup_release(&manager->setup);
	if (!sweeper_stopped || !consumers_stopped) {
		ibpm_log_detach(&manager->log);
		return false;
	}
	release(manager);
	return true;
}

void ibpm_manager_post(struct ibpm_manager *manager, const struct ibpm_event *event)
{
	ibpm_hub_post(manager->requests.hub, event);
}

void ibpm_manager_post_trap(struct ibpm_manager *manager, const struct ibpm_trap *trap)
{
	ibpm_traps_add(&manager->traps, trap, &(struct ibpm_event_sink){ post, manager });
}

int ibpm_manager_publish_table(struct ibpm_manager *manager, const struct ibpm_table_rows *rows)
{
	return ibpm_hub_publish_table(manager->requests.hub, rows);
}

int ibpm_manager_withdraw_routes(struct ibpm_manager *manager)
{
	return ibpm_manager_publish_table(
		manager, &(struct ibpm_table_rows){ .name = IBPM_ROUTES_TABLE,
						    .version = IBPM_ROUTES_VERSION });
}

void ibpm_manager_set_master(struct ibpm_manager *manager, uint64_t port_guid)
{
	const struct ibpm_master_row row = { port_guid };

	ibpm_manager_publish_table(manager, &(struct ibpm_table_rows){ IBPM_MASTER_TABLE,
								       IBPM_MASTER_VERSION, &row, 1,
								       sizeof(row), 0, NULL });
}

void ibpm_manager_offer_topology(struct ibpm_manager *manager, struct ibpm_topology *topology)
{
	pthread_mutex_lock(&manager->requests.lock);
	ibpm_topology_queue_push(&manager->requests.topologies, topology);
	ibpm_requests_wake(&manager->requests);
	pthread_mutex_unlock(&manager->requests.lock);
}

void ibpm_manager_reload(struct ibpm_manager *manager)
{
	struct ibpm_event event = ibpm_event_make(IBPM_EVENT_OPERATOR, IBPM_INFO);

	ibpm_event_say(&event, "a signal ");
	pthread_mutex_lock(&manager->requests.lock);
	manager->requests.reload_event = event;
	manager->requests.reload_kind = IBPM_RELOAD;
	manager->requests.reload.asked++;
	ibpm_requests_wake(&manager->requests);
	pthread_mutex_unlock(&manager->requests.lock);
}

void ibpm_manager_lost_fabric(struct ibpm_manager *manager)
{
	atomic_store(&manager->requests.lost_fabric, true);
}
