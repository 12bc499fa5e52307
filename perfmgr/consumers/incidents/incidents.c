/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The consumer's callbacks. It judges only while its subnet manager is master, and reads the saved
 * state anew each time that it has become that.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/util/files.h"
#include "common/util/text.h"
#include "common/util/units.h"
#include "perfmgr/consumers/incidents/baseline_file.h"
#include "perfmgr/consumers/incidents/incidents.h"
#include "perfmgr/consumers/incidents/internal.h"
#include "perfmgr/control/requests.h"

#define SAVE_RETRY_NS (5 * IBPM_SECOND)
/* How long a new master waits for a first look at shared_dir. */
#define SHARED_WAIT_NS (2 * IBPM_SECOND)

struct consumer {
	struct tracker tracker;
	struct ibpm_requests *requests;
	struct ibpm_baseline_file baseline;
	uint64_t topology; /* the one that the inventory fits, if `has_topology` */
	bool has_topology;
	uint64_t published; /* a hash of the last table; 0 if that said nothing */

	bool is_master;
	bool was_standby; /* since the last incident that said so */
	uint64_t master_guid;

	char shared_copy[PATH_MAX]; /* empty without shared_dir */
	struct ibpm_error load_fault;
	struct ibpm_error save_fault;
	int64_t save_retry_ns;
};

static void read_clocks(struct tracker *tracker)
{
	tracker->mono_ns = ibpm_mono_ns();
	tracker->wall_ns = ibpm_wall_ns();
}

static void publish_nothing(struct consumer *consumer)
{
	ibpm_hub_publish_table(consumer->requests->hub,
			       &(struct ibpm_table_rows){ .name = IBPM_INCIDENTS_TABLE });
	consumer->published = 0;
}

static int publish(struct consumer *consumer)
{
	struct ibpm_table_rows rows;
	int result = ibpm_encode_incidents(&consumer->tracker, NULL, &rows);
	uint64_t hash;

	if (result < 0)
		return -1;
	hash = ibpm_hash(0, rows.rows, (size_t)rows.count * rows.stride + rows.extra) | 1;
	if (hash != consumer->published)
		result = ibpm_hub_publish_table(consumer->requests->hub, &rows);
	consumer->published = result == 0 ? hash : 0;
	free((void *)rows.rows);
	return result;
}

static int save(struct consumer *consumer)
{
	struct tracker *tracker = &consumer->tracker;
	bool retry_is_due =
		consumer->save_fault.text[0] && tracker->mono_ns >= consumer->save_retry_ns;
	int result;

	if (!tracker->unsaved && !tracker->alerts.watch.unsaved && !retry_is_due)
		return 0;
	result = ibpm_tracker_save(tracker, &consumer->save_fault);
	if (result == 0)
		consumer->save_fault.text[0] = '\0';
	consumer->save_retry_ns = tracker->mono_ns + SAVE_RETRY_NS;
	tracker->unsaved = tracker->alerts.watch.unsaved = false;
	return result;
}

/* Saving comes first, so that nothing is announced twice if the manager is killed. */
static int show(struct consumer *consumer, bool has_changed)
{
	struct tracker *tracker = &consumer->tracker;
	int result;

	has_changed |= ibpm_review_incidents(tracker);
	result = save(consumer);
	if ((has_changed || !consumer->published) && publish(consumer) < 0)
		publish_nothing(consumer);
	ibpm_announce_incidents(tracker);
	return result;
}

static int update_inventory(struct consumer *consumer)
{
	struct tracker *tracker = &consumer->tracker;
	const struct ibpm_baseline_file *file = &consumer->baseline;

	if (consumer->has_topology && consumer->topology == tracker->snapshot->topology)
		return 0;
	consumer->has_topology = false;
	if (ibpm_inventory_update(&tracker->inventory, tracker->snapshot, file->baseline,
				  file->hash != tracker->baseline_hash) < 0)
		return -1;
	consumer->topology = tracker->snapshot->topology;
	consumer->has_topology = true;
	tracker->baseline_hash = file->hash;
	tracker->unsaved = tracker->has_new_cables = true;
	FOR_EACH_INCIDENT(incident, tracker)
		incident->needs_hosts = true;
	return 0;
}

static int follow_master(struct consumer *consumer)
{
	struct tracker *tracker = &consumer->tracker;
	bool has_changed = consumer->was_standby ||
			   (tracker->master_guid && tracker->master_guid != consumer->master_guid);

	if (!consumer->master_guid)
		return 0;
	if (has_changed && ibpm_open_sm_changed(tracker, consumer->master_guid) < 0)
		return -1;
	tracker->unsaved |= tracker->master_guid != consumer->master_guid;
	tracker->master_guid = consumer->master_guid;
	consumer->was_standby = false;
	return 0;
}

/* Short of memory, it says nothing rather than something old. Returns as save() does. */
static int judge(struct consumer *consumer)
{
	struct tracker *tracker = &consumer->tracker;

	tracker->is_current = update_inventory(consumer) == 0;
	if (tracker->is_current) {
		ibpm_review_forgotten(tracker);
		tracker->is_current = ibpm_find_wait_roots(tracker) == 0 &&
				      follow_master(consumer) == 0 &&
				      ibpm_group_symptoms(tracker) == 0;
	}
	if (tracker->is_current)
		return show(consumer, true);
	publish_nothing(consumer);
	return 0;
}

static void follow_baseline(struct consumer *consumer)
{
	if (!ibpm_baseline_file_follow(&consumer->baseline, consumer->tracker.services))
		return;
	consumer->has_topology = false;
	consumer->tracker.is_current = false;
}

static const char *newest_folder(const struct consumer *consumer)
{
	const struct ibpm_host *services = consumer->tracker.services;
	const char *own = services->option(services, "state_dir");
	struct ibpm_error ignored;

	return *consumer->shared_copy && ibpm_saved_at(consumer->shared_copy, &ignored) >
						 ibpm_saved_at(own, &ignored)
		       ? consumer->shared_copy
		       : own;
}

static void load(struct consumer *consumer, const struct ibpm_snapshot *snapshot,
		 const char *folder)
{
	struct tracker *tracker = &consumer->tracker;

	ibpm_tracker_reset(tracker);
	tracker->snapshot = snapshot;
	tracker->is_current = consumer->has_topology = false;
	consumer->load_fault.text[0] = '\0';
	ibpm_tracker_load(tracker, folder, &consumer->load_fault);
	ibpm_alerts_load_mutes(&tracker->alerts, folder, true);
}

static void take_over(struct consumer *consumer, const struct ibpm_snapshot *snapshot)
{
	const struct ibpm_sharing *sharing = &consumer->requests->sharing;
	int64_t deadline_ns = ibpm_mono_ns() + SHARED_WAIT_NS;

	while (*consumer->shared_copy && !sharing->has_looked && ibpm_mono_ns() < deadline_ns)
		usleep(2000);
	load(consumer, snapshot, newest_folder(consumer));
}

/* Whether the last master's state has come only after this one had begun without it. */
static bool has_late_state(const struct consumer *consumer)
{
	const struct ibpm_sharing *sharing = &consumer->requests->sharing;

	return *consumer->shared_copy && consumer->tracker.snapshot &&
	       sharing->fetched_ns > sharing->known_ns;
}

/* `before` may be NULL. */
static void judge_snapshot(struct consumer *consumer, const struct ibpm_snapshot *before)
{
	struct tracker *tracker = &consumer->tracker;

	follow_baseline(consumer);
	tracker->alerts.watch.hints = update_inventory(consumer) == 0
					      ? ibpm_inventory_hints(&tracker->inventory)
					      : (struct ibpm_watch_hints){ 0 };
	ibpm_alerts_update(&tracker->alerts, before, tracker->snapshot);
	judge(consumer);
}

/* Only once, since two masters that share the folder would otherwise take turns for ever. */
static void take_late_state(struct consumer *consumer)
{
	struct tracker *tracker = &consumer->tracker;

	tracker->services->log(tracker->services, IBPM_WARNING,
			       "shared_dir has the last master's incidents; they replace those "
			       "found since this manager took over");
	load(consumer, tracker->snapshot, consumer->shared_copy);
	judge_snapshot(consumer, tracker->snapshot);
	consumer->requests->sharing.known_ns = INT64_MAX;
}

static void take_snapshot(void *context, const struct ibpm_snapshot *snapshot)
{
	struct consumer *consumer = context;
	struct tracker *tracker = &consumer->tracker;
	const struct ibpm_snapshot *before = tracker->snapshot;
	struct ibpm_snapshot *restored = atomic_exchange(&consumer->requests->restored, NULL);

	read_clocks(tracker);
	if (consumer->is_master && before) {
		tracker->snapshot = snapshot;
		judge_snapshot(consumer, before);
	} else if (consumer->is_master) {
		int64_t loaded_ns;

		take_over(consumer, snapshot);
		loaded_ns = IBPM_MAX(tracker->saved_ns, 1);
		judge_snapshot(consumer, restored);
		consumer->requests->sharing.known_ns = loaded_ns;
	}
	free(restored);
}

/* Nothing is saved here: every change has been, and the next master may be writing already. */
static void stand_by(struct consumer *consumer)
{
	consumer->requests->sharing.known_ns = 0;
	ibpm_tracker_reset(&consumer->tracker);
	consumer->tracker.is_current = consumer->has_topology = false;
	consumer->save_fault.text[0] = '\0';
	ibpm_alerts_load_mutes(&consumer->tracker.alerts, newest_folder(consumer), false);
	publish_nothing(consumer);
}

static void note_standby(struct consumer *consumer)
{
	consumer->was_standby = true;
	free(atomic_exchange(&consumer->requests->restored, NULL));
	if (consumer->tracker.snapshot)
		stand_by(consumer);
}

static void note_master(struct consumer *consumer, const struct ibpm_state_table *table)
{
	struct ibpm_master_row master;

	if (!ibpm_state_table_row(table, 0, &master, sizeof(master)) ||
	    master.port_guid == consumer->master_guid)
		return;
	consumer->master_guid = master.port_guid;
	consumer->tracker.is_current = false;
}

static void take_table(void *context, const struct ibpm_state_table *table)
{
	struct consumer *consumer = context;
	int state = ibpm_sm_state_of(table);

	if (strcmp(table->name, IBPM_MASTER_TABLE) == 0) {
		note_master(consumer, table);
		return;
	}
	consumer->is_master = state == IBPM_SM_MASTER;
	if (state == IBPM_SM_STANDBY)
		note_standby(consumer);
	else if (!consumer->is_master && consumer->tracker.snapshot)
		stand_by(consumer);
}

static void show_fault(const struct consumer *consumer)
{
	const struct tracker *tracker = &consumer->tracker;
	const char *const faults[] = {
		tracker->snapshot && !consumer->published ? "out of memory for the incidents"
							  : NULL,
		consumer->baseline.fault.text,
		ibpm_alerts_fault(&tracker->alerts),
		consumer->save_fault.text,
		consumer->load_fault.text,
	};
	char all[sizeof(struct ibpm_error)] = "";

	for (size_t i = 0; i < IBPM_COUNT(faults); i++)
		if (faults[i] && *faults[i])
			ibpm_text_append(all, sizeof(all), "%s%s", *all ? "; " : "", faults[i]);
	tracker->services->set_fault(tracker->services, *all ? all : NULL);
}

/* Incidents settle, and mutes and maintenance end, between sweeps too. */
static void flush(void *context)
{
	struct consumer *consumer = context;
	struct tracker *tracker = &consumer->tracker;

	read_clocks(tracker);
	follow_baseline(consumer);
	if (has_late_state(consumer))
		take_late_state(consumer);
	else if (tracker->is_current)
		show(consumer, false);
	else if (tracker->snapshot)
		judge(consumer);
	show_fault(consumer);
}

/* The first three words are "UID PRIVILEGED PID". */
static int run_command(void *context, int count, const char *const *words)
{
	struct consumer *consumer = context;
	struct tracker *tracker = &consumer->tracker;
	struct ibpm_error error;
	int result;

	read_clocks(tracker);
	if (!tracker->snapshot && *consumer->shared_copy)
		ibpm_alerts_load_mutes(&tracker->alerts, newest_folder(consumer), false);
	result = ibpm_tracker_command(tracker, count - 3, words + 3, &error);
	if (result >= 0)
		ibpm_announce_operator(tracker,
				       (struct ibpm_operator){ (uid_t)ibpm_parse_count(words[0]),
							       (pid_t)ibpm_parse_count(words[2]) },
				       count - 3, words + 3);
	if (result > 0) {
		tracker->unsaved = tracker->has_new_cables = true;
		consumer->load_fault.text[0] = '\0';
	}
	if (result > 0 && judge(consumer) < 0)
		result = ibpm_fail(&error, "that holds only until the manager stops: %s",
				   consumer->save_fault.text);
	else if (result == 0 && tracker->is_current)
		show(consumer, false); /* a mute may have changed */
	if (result < 0)
		ibpm_answer(tracker->services, "%s", error.text);
	return result < 0 ? -1 : 0;
}

static int open_consumer(const struct ibpm_host *services, void **context)
{
	struct consumer *consumer = calloc(1, sizeof(*consumer));

	if (!consumer) {
		services->set_fault(services, "out of memory");
		return -1;
	}
	consumer->requests = *context;
	consumer->is_master = true; /* ibpmd has no state, and sweeps all the same */
	consumer->tracker.services = services;
	consumer->tracker.settle_ns = ibpm_parse_count(services->option(services, "alerts.settle"));
	if (services->option(services, "shared_dir"))
		snprintf(consumer->shared_copy, PATH_MAX, "%s/" IBPM_SHARED_COPY,
			 services->option(services, "state_dir"));
	ibpm_alerts_init(&consumer->tracker.alerts, services);
	stand_by(consumer);
	follow_baseline(consumer);
	show_fault(consumer);
	*context = consumer;
	return 0;
}

static void close_consumer(void *context)
{
	struct consumer *consumer = context;
	struct tracker *tracker = &consumer->tracker;

	/* The counts of raised alerts are saved only now. */
	read_clocks(tracker);
	tracker->unsaved |= tracker->alerts.watch.count > 0;
	if (tracker->is_current)
		save(consumer);
	ibpm_tracker_reset(tracker);
	ibpm_baseline_destroy(consumer->baseline.baseline);
	free(consumer);
}

const struct ibpm_plugin ibpm_incidents = {
	IBPM_PLUGIN_HEADER,
	.events = IBPM_BIT(IBPM_EVENT_SWEEP),
	.open = open_consumer,
	.snapshot = take_snapshot,
	.flush = flush,
	.command = run_command,
	.close = close_consumer,
	.flags = IBPM_PLUGIN_WANTS_TOPOLOGY,
	.tables = (const char *const[]){ IBPM_SM_STATE_TABLE, IBPM_MASTER_TABLE, NULL },
	.table = take_table,
};
