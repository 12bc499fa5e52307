/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/text.h"
#include "common/util/units.h"
#include "perfmgr/manager/collector.h"

#define SLICE_NS (20 * IBPM_MS)
#define MAX_SWEEP_NS IBPM_MINUTE
/* Somebody who asks for a sweep wants all of it, however short the interval. */
#define THOROUGH_SWEEP_NS (20 * IBPM_SECOND)
/* A sweep pauses for a new topology at most once a second, and for at most a fifth of its time. */
#define TOPOLOGY_PERIOD_NS IBPM_SECOND
#define WORK_PER_PAUSE 4
/* Diagnostics begin nothing this close to a sweep. */
#define QUIET_BEFORE_SWEEP_NS (20 * IBPM_MS)

int ibpm_collector_init(struct ibpm_collector *collector, struct ibpm_log *log,
			const struct ibpm_collector_hooks *hooks)
{
	*collector = (struct ibpm_collector){ .log = log,
					      .hooks = *hooks,
					      .smps = { .engine = &collector->engine,
							.open = hooks->open,
							.context = hooks->sink.context },
					      .saver.lock = PTHREAD_MUTEX_INITIALIZER };
	collector->diagnostics = ibpm_diagnostics_create(
		&collector->store, &collector->engine,
		&(struct ibpm_diagnostics_hooks){ hooks->sink.context, hooks->open,
						  hooks->check_lid, hooks->publish_table });
	if (!collector->diagnostics)
		return -1;
	return ibpm_store_init(&collector->store, 0, 0, 0, ibpm_sweeper_note_size());
}

void ibpm_collector_release(struct ibpm_collector *collector)
{
	ibpm_collector_set_transport(collector, NULL);
	ibpm_collector_close_files(collector);
	ibpm_store_release(&collector->store);
	ibpm_diagnostics_destroy(collector->diagnostics);
	collector->diagnostics = NULL;
}

void ibpm_collector_drain(struct ibpm_collector *collector)
{
	if (collector->sweeper)
		ibpm_sweeper_drain(collector->sweeper);
}

static void post(void *context, const struct ibpm_event *event)
{
	const struct ibpm_collector *collector = context;

	collector->hooks.sink.post(collector->hooks.sink.context, event);
}

/* A saved topology is never compared again, so the file says if its events may yet be lost. */
static void note_link_events(struct ibpm_collector *collector)
{
	const struct ibpm_collector_hooks *hooks = &collector->hooks;

	ibpm_state_set_link_events_wait(collector->state,
					hooks->link_events_wait &&
						hooks->link_events_wait(hooks->sink.context));
}

/* Returns what ibpm_state_publish() does. */
static int write_snapshot(struct ibpm_collector *collector, const struct ibpm_snapshot *shown)
{
	const struct ibpm_collector_hooks *hooks = &collector->hooks;
	struct ibpm_error error;
	int result;

	note_link_events(collector);
	result = ibpm_state_publish(collector->state, &collector->store, shown, &error);
	ibpm_log_fault(collector->log, &collector->file_fault, result ? error.text : NULL);
	/* The first snapshot that consumers get, also in a new epoch, is a whole sweep. */
	if (result >= 0 && collector->topology_unshown && hooks->show_topology &&
	    collector->has_swept && shown->sweep)
		hooks->show_topology(hooks->sink.context, shown);
	collector->topology_unshown = false;
	return result;
}

/* Publishes the store. During a sweep, readers get the readings of the last complete one. */
static int publish(struct ibpm_collector *collector)
{
	const struct ibpm_collector_hooks *hooks = &collector->hooks;
	struct ibpm_snapshot *shown;
	int result;

	if (!collector->store.is_ahead)
		return write_snapshot(collector, collector->store.now);
	shown = ibpm_store_with_readings(&collector->store,
					 hooks->last_shown && collector->has_swept
						 ? hooks->last_shown(hooks->sink.context)
						 : NULL);
	if (!shown) {
		ibpm_log_fault(collector->log, &collector->file_fault,
			       "out of memory for a snapshot");
		return -1;
	}
	result = write_snapshot(collector, shown);
	free(shown);
	return result;
}

static void begin_epoch(struct ibpm_collector *collector, const char *why)
{
	struct ibpm_event event = ibpm_event_make(IBPM_EVENT_EPOCH, IBPM_INFO);

	ibpm_store_begin_epoch(&collector->store, ibpm_wall_ns());
	event.value = collector->store.now->epoch;
	ibpm_event_say(&event, "epoch %" PRIu64 " begins: %s", event.value, why);
	ibpm_log(collector->log, IBPM_INFO, "%s", event.message);
	post(collector, &event);
}

/* Needed before any change of the store. Also begins an epoch that had to wait for memory. */
static int take_store(struct ibpm_collector *collector, struct ibpm_error *error)
{
	if (ibpm_store_unshare(&collector->store) < 0)
		return ibpm_fail(error, "out of memory for a snapshot");
	if (collector->why_new_epoch) {
		begin_epoch(collector, collector->why_new_epoch);
		collector->why_new_epoch = NULL;
		if (collector->state)
			publish(collector);
	}
	return 0;
}

void ibpm_collector_break_epoch(struct ibpm_collector *collector, const char *why)
{
	const struct ibpm_store *store = &collector->store;
	struct ibpm_error ignored;

	for (uint32_t i = 0; i < store->now->port_count; i++) {
		if (store->records[i].port.epoch == store->now->epoch) {
			ibpm_collector_drain(collector);
			collector->why_new_epoch = why;
			take_store(collector, &ignored);
			return;
		}
	}
}

static void post_gap_for_last_run(struct ibpm_collector *collector)
{
	struct ibpm_event gap = ibpm_event_make(IBPM_EVENT_GAP, IBPM_WARNING);

	gap.time_ns = collector->store.times->topology_ns;
	ibpm_event_say(
		&gap,
		"link events up to this time may be missing: the manager ended before it knew them to be stored");
	ibpm_log(collector->log, IBPM_WARNING, "%s", gap.message);
	post(collector, &gap);
}

static int restore_totals(struct ibpm_collector *collector, struct ibpm_error *error)
{
	struct ibpm_error set_aside = { "" };
	int result = ibpm_store_unshare(&collector->store) < 0
			     ? ibpm_fail(error, "out of memory")
			     : ibpm_state_restore(collector->state, &collector->store, &set_aside,
						  error);

	collector->configured = collector->has_swept = false;
	if (set_aside.text[0]) {
		collector->set_aside = set_aside;
		ibpm_log(collector->log, IBPM_ERROR, "%s", set_aside.text);
	}
	if (result >= 0 && ibpm_state_link_events_wait(collector->state))
		post_gap_for_last_run(collector);
	if (result > 0)
		ibpm_log(collector->log, IBPM_INFO, "totals of %u ports go on in epoch %" PRIu64,
			 collector->store.now->port_count, collector->store.now->epoch);
	else if (result == 0)
		begin_epoch(collector, set_aside.text[0] ? set_aside.text
				       : collector->store.now->epoch
					       ? "the saved totals are not the last ones"
					       : "there are no saved totals");
	return result;
}

int ibpm_collector_open_files(struct ibpm_collector *collector, const char *run_dir,
			      const char *state_dir, bool restore, struct ibpm_error *error)
{
	ibpm_collector_drain(collector);
	collector->state = ibpm_state_open(run_dir, state_dir, error);
	if (!collector->state)
		return -1;
	if (restore && restore_totals(collector, error) < 0) {
		ibpm_collector_close_files(collector);
		return -1;
	}
	publish(collector);
	if (ibpm_state_unmark_clean(collector->state, error) < 0) {
		ibpm_collector_close_files(collector);
		return -1;
	}
	ibpm_saver_set_folders(&collector->saver, run_dir, state_dir);
	return 0;
}

void ibpm_collector_save(struct ibpm_collector *collector)
{
	struct ibpm_error error;

	if (!collector->state)
		return;
	ibpm_collector_drain(collector);
	/* A later copy by the saver would replace this one, which has the mark of a clean stop. */
	ibpm_saver_set_folders(&collector->saver, "", "");
	note_link_events(collector);
	if (ibpm_state_save_final(collector->state, &collector->store, &error) < 0)
		ibpm_log(collector->log, IBPM_ERROR, "%s", error.text);
}

void ibpm_collector_close_files(struct ibpm_collector *collector)
{
	ibpm_collector_drain(collector);
	ibpm_saver_set_folders(&collector->saver, "", "");
	ibpm_state_close(collector->state);
	collector->state = NULL;
}

static enum ibpm_lid_owner check_lid(void *context, uint64_t port_guid, uint16_t lid)
{
	const struct ibpm_collector *collector = context;

	return collector->hooks.check_lid(collector->hooks.sink.context, port_guid, lid);
}

static bool may_send(const struct ibpm_collector *collector)
{
	return collector->hooks.may_send(collector->hooks.sink.context);
}

static bool record(struct ibpm_collector *collector, uint32_t index)
{
	struct ibpm_error error;
	int result = ibpm_state_record(collector->state, &collector->store, index, &error);

	if (result > 0)
		return publish(collector) == 0;
	if (result < 0 && !collector->file_fault.text[0])
		ibpm_log_fault(collector->log, &collector->file_fault, error.text);
	return result == 0;
}

static bool prepare_clear(void *context, uint32_t index)
{
	return may_send(context) && record(context, index);
}

static void cleared(void *context, uint32_t index)
{
	record(context, index);
}

int ibpm_collector_set_transport(struct ibpm_collector *collector, struct ibpm_transport *transport)
{
	const struct ibpm_sweeper_hooks hooks = {
		{ post, collector }, check_lid, prepare_clear, cleared, &collector->smps
	};

	ibpm_sweeper_destroy(collector->sweeper);
	ibpm_engine_close(&collector->engine);
	ibpm_smps_closed(&collector->smps);
	if (collector->diagnostics)
		ibpm_diagnostics_closed(collector->diagnostics);
	collector->configured = false;
	collector->sweeper = transport ? ibpm_sweeper_create(&collector->store, &collector->engine,
							     transport, &hooks)
				       : NULL;
	collector->transport = collector->sweeper ? transport : NULL;
	if (!transport || collector->sweeper)
		return 0;
	ibpm_engine_close(&collector->engine);
	return -1;
}

void ibpm_collector_set_options(struct ibpm_collector *collector, const json_t *options)
{
	collector->settings = (struct ibpm_sweep_settings){
		.limits = {
			.timeout_ns = ibpm_option_number(options, "timeout"),
			.max_reply_ns = ibpm_option_number(options, "max_reply_time"),
			.retries = (unsigned)ibpm_option_number(options, "retries"),
			.max_outstanding = (unsigned)ibpm_option_number(options, "max_outstanding"),
			.max_probes = IBPM_MAX_PROBES,
			.max_per_node = (unsigned)ibpm_option_number(options, "max_per_node"),
			.redirect = ibpm_option_is(options, "redirect", "on"),
		},
		.poll_budget = (unsigned)ibpm_option_number(options, "poll_budget"),
		.clear = ibpm_option_is(options, "clear", "auto"),
		.ignore_hcas = ibpm_option_is(options, "ignore_hcas", "on"),
		.switch_sums = ibpm_option_is(options, "switch_sums", "on"),
	};
	ibpm_collector_set_interval(collector, ibpm_option_number(options, "interval"));
	ibpm_smps_set_limits(&collector->smps, &collector->settings.limits,
			     (unsigned)ibpm_option_number(options, "max_smps"));
	collector->with_port0 = ibpm_option_is(options, "switch_port0", "on");
	ibpm_diagnostics_configure(collector->diagnostics,
				   ibpm_option_is(options, "diagnostics", "on")
					   ? ibpm_option_number(options, "diagnostics.interval")
					   : 0,
				   &collector->settings.limits);
}

void ibpm_collector_set_interval(struct ibpm_collector *collector, int64_t interval_ns)
{
	ibpm_collector_drain(collector);
	collector->settings.interval_ns = interval_ns;
	collector->configured = false;
}

int ibpm_collector_set_fabric(struct ibpm_collector *collector, const char *name,
			      struct ibpm_error *error)
{
	char fabric[IBPM_NAME_SIZE] = "";

	ibpm_text_clean(fabric, sizeof(fabric), name, strlen(name));
	if (strcmp(fabric, collector->store.now->fabric) == 0)
		return 0;
	if (take_store(collector, error) < 0)
		return -1;
	memcpy(collector->store.now->fabric, fabric, sizeof(fabric));
	return 0;
}

int ibpm_collector_set_topology(struct ibpm_collector *collector,
				const struct ibpm_topology *topology,
				const struct ibpm_name_map *names, struct ibpm_error *error)
{
	int64_t began_ns = ibpm_mono_ns();
	int result;

	ibpm_collector_drain(collector);
	/* Even if no port has changed, the local P_Keys may have. */
	collector->configured = false;
	collector->smps.m_key = topology->m_key;
	collector->store.with_port0 = collector->with_port0;
	result = ibpm_store_set_topology(&collector->store, topology, names, &collector->hooks.sink,
					 error);
	collector->topology_ns += ibpm_mono_ns() - began_ns;
	collector->topology_unshown |= result > 0;
	return result < 0 ? -1 : 0;
}

void ibpm_collector_show_topology(struct ibpm_collector *collector)
{
	if (collector->topology_unshown && collector->state)
		publish(collector);
}

int ibpm_collector_configure(struct ibpm_collector *collector, struct ibpm_error *error)
{
	int64_t began_ns;

	if (collector->configured)
		return 0;
	began_ns = ibpm_mono_ns();
	collector->configured =
		ibpm_sweeper_configure(collector->sweeper, &collector->settings, error) == 0;
	collector->topology_ns += ibpm_mono_ns() - began_ns;
	return collector->configured ? 0 : -1;
}

/* For those who cannot report a failure. The manager's next round does. */
static bool configure(struct ibpm_collector *collector)
{
	struct ibpm_error ignored;

	return ibpm_collector_configure(collector, &ignored) == 0;
}

static void look_for_own_fault(struct ibpm_collector *collector, struct ibpm_sweep_result *result)
{
	struct ibpm_transport *transport = collector->transport;
	struct ibpm_error fault = { "" };
	int cause = 0;

	result->unsent = ibpm_engine_take_unsent(&collector->engine, &cause);
	errno = cause;
	if (result->ports_missed && result->unsent)
		ibpm_fail_errno(&fault, "this host could not send some MADs");
	else if (result->silent_nodes && !ibpm_is_full_member(transport, IBPM_DEFAULT_PKEY))
		ibpm_fail(&fault, IBPM_LIMITED_PKEY);
	else if (collector->smps.fault.text[0])
		ibpm_fail(&fault, "no port can be asked for its FEC mode or speed: %s",
			  collector->smps.fault.text);
	ibpm_log_fault(collector->log, &collector->send_fault, fault.text[0] ? fault.text : NULL);
}

/* Trouble is logged when it begins and ends, not on every sweep. */
static void log_changes(struct ibpm_collector *collector, const struct ibpm_sweep_result *now)
{
	const struct ibpm_sweep_result *last = &collector->last;

	if (now->overrun && !last->overrun)
		ibpm_log(collector->log, IBPM_WARNING, "sweeps overrun the interval of %s",
			 ibpm_format_duration(collector->settings.interval_ns).text);
	if (!now->overrun && last->overrun)
		ibpm_log(collector->log, IBPM_INFO, "sweeps keep to the interval again");
	if (now->ports_missed && !last->ports_missed)
		ibpm_log(collector->log, IBPM_WARNING,
			 "%u of %u ports were missed; `ibpm dump` shows them as stale",
			 now->ports_missed, now->ports_linked);
	if (!now->ports_missed && last->ports_missed)
		ibpm_log(collector->log, IBPM_INFO, "all ports answer again");
}

static void end_sweep(struct ibpm_collector *collector, int64_t began_ns)
{
	struct ibpm_sweep_result result = ibpm_sweeper_end(collector->sweeper);
	struct ibpm_transport *transport = collector->transport;
	struct ibpm_snapshot *now = collector->store.now;

	look_for_own_fault(collector, &result);
	log_changes(collector, &result);
	collector->last = result;
	collector->overruns += result.overrun;
	now->sweep++;
	now->mono_ns = transport->mono_ns(transport);
	now->time_ns = transport->wall_ns(transport);
	now->duration_ns = now->mono_ns - began_ns;
	now->interval_ns = collector->settings.interval_ns;
	now->mads = result.mads;
	now->ports_linked = result.ports_linked;
	now->ports_missed = result.ports_missed;
	now->overruns = collector->overruns;
	collector->store.times->fresh_until_ns =
		now->mono_ns + ibpm_fresh_for_ns(now->interval_ns, now->duration_ns);
	collector->has_swept = true;
	collector->store.is_ahead = collector->topology_unshown = false;
}

/* Works until the sweep is done, or until until_ns. Returns false if it was called off. */
static bool work_until(struct ibpm_collector *collector, int64_t until_ns)
{
	struct ibpm_transport *transport = collector->transport;
	int64_t now = transport->mono_ns(transport);

	do {
		if (!may_send(collector)) {
			ibpm_collector_drain(collector);
			return false;
		}
		ibpm_sweeper_work(collector->sweeper, IBPM_MIN(now + SLICE_NS, until_ns));
		if (ibpm_engine_broken(&collector->engine))
			return false;
		now = transport->mono_ns(transport);
	} while (now < until_ns && !ibpm_sweeper_is_done(collector->sweeper));
	return true;
}

/* After a change of topology, goes on with the unread ports, which it flags in `left`. */
static bool continue_sweep(struct ibpm_collector *collector, bool thorough, bool **left)
{
	const struct ibpm_store *store = &collector->store;

	free(*left);
	*left = calloc((size_t)store->now->port_count + 1, sizeof(**left));
	if (!*left || !configure(collector))
		return false;
	for (uint32_t i = 0; i < store->now->port_count; i++)
		(*left)[i] = store->records[i].port.stale;
	ibpm_sweeper_continue(collector->sweeper, thorough, *left);
	return true;
}

/* Like work_until(), but takes up changes of topology on the way. */
static bool finish_sweep(struct ibpm_collector *collector, bool thorough, int64_t deadline_ns,
			 bool **left)
{
	struct ibpm_transport *transport = collector->transport;
	int64_t now = transport->mono_ns(transport), work_ns = TOPOLOGY_PERIOD_NS;

	while (work_until(collector, IBPM_MIN(now + work_ns, deadline_ns))) {
		int64_t paused_ns = transport->mono_ns(transport);

		if (paused_ns >= deadline_ns || ibpm_sweeper_is_done(collector->sweeper))
			return true;
		if (collector->hooks.follow_topology)
			collector->hooks.follow_topology(collector->hooks.sink.context);
		if (!collector->configured && !continue_sweep(collector, thorough, left))
			return false;
		now = transport->mono_ns(transport);
		work_ns = IBPM_MAX(TOPOLOGY_PERIOD_NS, WORK_PER_PAUSE * (now - paused_ns));
	}
	return false;
}

int ibpm_collector_read(struct ibpm_collector *collector, const bool *wanted,
			struct ibpm_error *error)
{
	struct ibpm_transport *transport = collector->transport;
	bool finished;

	if (ibpm_collector_configure(collector, error) < 0 || take_store(collector, error) < 0)
		return -1;
	ibpm_sweeper_begin(collector->sweeper, true, wanted);
	finished = work_until(collector, transport->mono_ns(transport) + THOROUGH_SWEEP_NS);
	ibpm_collector_drain(collector);
	return finished;
}

static void note_phases(struct ibpm_collector *collector, int64_t asked_ns, int64_t answered_ns,
			int64_t stored_ns)
{
	int64_t adding_ns =
		IBPM_MIN(collector->copy_ns + collector->last.store_ns, answered_ns - asked_ns);

	collector->phases = (struct ibpm_phases){
		.topology_ns = collector->topology_ns,
		.mads_ns = answered_ns - asked_ns - adding_ns,
		.store_ns = stored_ns - answered_ns + adding_ns,
		.publishing_ns = ibpm_mono_ns() - stored_ns,
		.preparing_ns = collector->preparing_ns,
	};
	collector->topology_ns = collector->preparing_ns = 0;
}

static int publish_sweep(struct ibpm_collector *collector, int64_t began_ns, int64_t asked_ns,
			 struct ibpm_error *error)
{
	int64_t answered_ns = ibpm_mono_ns(), stored_ns;
	int result;

	end_sweep(collector, began_ns);
	stored_ns = ibpm_mono_ns();
	result = publish(collector);
	note_phases(collector, asked_ns, answered_ns, stored_ns);
	/*
	 * If the old file remains, consumers must not get this sweep: after kill -9 the manager
	 * would go on from that file, with lower totals than they had seen.
	 */
	return result >= 0 ? 1 : ibpm_fail(error, "%s", collector->file_fault.text);
}

int ibpm_collector_sweep(struct ibpm_collector *collector, bool thorough, struct ibpm_error *error)
{
	/* A tenth of the interval is left for publishing. */
	int64_t allowed_ns = IBPM_MIN(collector->settings.interval_ns / 10 * 9, MAX_SWEEP_NS);
	int64_t began_ns, asked_ns;
	bool *left = NULL;
	int result = 0;

	if (ibpm_collector_configure(collector, error) < 0)
		return -1;
	if (thorough)
		allowed_ns = IBPM_MAX(allowed_ns, THOROUGH_SWEEP_NS);
	asked_ns = ibpm_mono_ns();
	if (take_store(collector, error) < 0)
		return -1;
	collector->copy_ns = ibpm_mono_ns() - asked_ns;
	ibpm_sweeper_begin(collector->sweeper, thorough, NULL);
	began_ns = collector->transport->mono_ns(collector->transport);

	if (finish_sweep(collector, thorough, began_ns + allowed_ns, &left))
		result = publish_sweep(collector, began_ns, asked_ns, error);
	if (left)
		ibpm_collector_drain(collector);
	free(left);
	return result;
}

static int64_t diagnose(struct ibpm_collector *collector, int64_t now, int64_t sweep_ns)
{
	const struct ibpm_error *fault = ibpm_diagnostics_fault(collector->diagnostics);
	int64_t next_ns = collector->has_swept && now < sweep_ns - QUIET_BEFORE_SWEEP_NS
				  ? ibpm_diagnostics_work(collector->diagnostics, now)
				  : IBPM_NEVER;

	ibpm_log_fault(collector->log, &collector->diagnostics_fault,
		       fault->text[0] ? fault->text : NULL);
	return next_ns;
}

/* Does what it can of the next sweep's work, so that the sweep starts and is published sooner. */
static void prepare_sweep(struct ibpm_collector *collector)
{
	int64_t began_ns = ibpm_mono_ns();
	bool copied = ibpm_store_unshare_early(&collector->store);

	if (ibpm_state_prepare(collector->state) || copied)
		collector->preparing_ns += ibpm_mono_ns() - began_ns;
}

int64_t ibpm_collector_work(struct ibpm_collector *collector, int64_t until_ns)
{
	int64_t now, next_ns;

	if (!configure(collector) || collector->why_new_epoch)
		return IBPM_NEVER;
	prepare_sweep(collector);
	now = collector->transport->mono_ns(collector->transport);
	next_ns = diagnose(collector, now, until_ns);
	if (ibpm_engine_is_busy(&collector->engine) && next_ns != IBPM_NEVER) {
		/* The answers may free a visit for a port that waits. */
		until_ns = IBPM_MIN(until_ns, next_ns);
		next_ns = 0;
	}
	ibpm_sweeper_work(collector->sweeper, IBPM_MIN(now + SLICE_NS, until_ns));
	return IBPM_MIN(next_ns, ibpm_sweeper_next_work(collector->sweeper));
}
