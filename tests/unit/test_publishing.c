/* SPDX-License-Identifier: BSD-2-Clause */
/* What readers are shown: whole sweeps, new topologies at once, and why a port is unread. */
#include <stdio.h>
#include <stdlib.h>

#include "common/snapshot/check.h"
#include "common/util/files.h"
#include "tests/unit/fixture.h"

#define SYMBOLS IBPM_SYMBOL_ERRORS
#define HOSTS 40

static struct device *hosts[HOSTS], *newcomer;
static unsigned readings, checks;
static bool kill_once_shown;

static struct ibpm_snapshot *read_file(void)
{
	struct ibpm_error error;
	char path[300], *data;
	size_t size;

	snprintf(path, sizeof(path), "%s/" IBPM_SNAPSHOT_FILE, rig->run_dir);
	data = ibpm_file_read(path, INT32_MAX, &size, &error);
	assert_non_null(data);
	assert_int_equal(ibpm_snapshot_check(data, size, &error), 0);
	return (struct ibpm_snapshot *)(void *)data;
}

static enum ibpm_unread unread_in(const struct ibpm_snapshot *snapshot, const struct device *device)
{
	return ibpm_port_unread(snapshot,
				ibpm_snapshot_find(snapshot, device->guid, device->first_number));
}

static enum ibpm_unread unread(const struct device *device)
{
	struct ibpm_snapshot *file = read_file();
	enum ibpm_unread reason = unread_in(file, device);

	free(file);
	return reason;
}

static void require_last_sweep_with_newcomer(const struct ibpm_snapshot *file)
{
	assert_int_equal(file->sweep, 1);
	assert_int_equal(unread_in(file, newcomer), IBPM_UNREAD_NEW);
	for (uint32_t i = 0; i < HOSTS; i++) {
		assert_int_equal(unread_in(file, hosts[i]), IBPM_UNREAD_NO);
		assert_int_equal(ibpm_port_totals(file, ibpm_snapshot_port(file, i))[SYMBOLS], 0);
	}
	checks++;
}

/* Looks at the file before each MAD, as a reader might. */
static enum fate watch_file(__attribute__((unused)) void *context, const struct request *request)
{
	struct ibpm_snapshot *file = read_file();
	bool shown = file->port_count > HOSTS;

	readings += request->attribute == PORT_COUNTERS_EXTENDED;
	if (shown)
		require_last_sweep_with_newcomer(file);
	free(file);
	return shown && kill_once_shown ? KILLED_BEFORE : DELIVERED;
}

/* The next sweep takes seconds, clears a counter on every host, and a host is added within it. */
static void prepare_slow_sweep(bool kill)
{
	rig->options = "ibpm.interval=1m ibpm.max_outstanding=1";
	for (unsigned i = 0; i < HOSTS; i++)
		hosts[i] = add(CONNECTX);
	rig_sweeps(rig, 1);
	rig->last_shown = read_file();

	for (unsigned i = 0; i < HOSTS; i++)
		count(hosts[i], SYMBOLS, 60000);
	newcomer = add(CONNECTX);
	rig->topology_is_new = true;
	rig->agent.latency_ns = 20 * IBPM_MS;
	rig->agent.script = watch_file;
	readings = checks = 0;
	kill_once_shown = kill;
}

static void require_all_counted(void)
{
	for (unsigned i = 0; i < HOSTS; i++)
		assert_int_equal(total(hosts[i], SYMBOLS), 60000);
	assert_int_equal(unread(newcomer), IBPM_UNREAD_NO);
	assert_int_equal(rig->collector.last.ports_missed, 0);
	assert_int_equal(rig->events[IBPM_EVENT_EPOCH], 1);
}

TEST(a_new_topology_shows_within_a_sweep_and_the_sweep_does_not)
{
	prepare_slow_sweep(false);
	rig_sweeps(rig, 1);
	assert_true(checks > HOSTS);
	require_all_counted();
	/* A slow host is read twice before its clear and once after. None was begun again. */
	assert_in_range(readings, 3 * HOSTS - 2, 3 * HOSTS + 3);
}

TEST(a_kill_just_after_that_loses_no_cleared_count)
{
	prepare_slow_sweep(true);
	assert_false(rig_sweep(rig));
	assert_true(checks == 1 && rig->agent.sets > 0);
	rig->agent.script = NULL;
	rig_sweeps(rig, 1);
	require_all_counted();
}

/* Consumers add up rises by the sweep, and readers must never see a total go back. */
TEST(what_early_polls_read_shows_only_with_the_next_sweep)
{
	struct device *busy = add(NARROW_ONLY);
	struct ibpm_snapshot *file;

	rig->options = "ibpm.interval=10s";
	rig_sweeps(rig, 1);
	rig->last_shown = read_file();
	count(busy, SYMBOLS, 7);
	for (int round = 0; round < 100 && !total(busy, SYMBOLS); round++) {
		int64_t next_ns = ibpm_collector_work(&rig->collector, rig->due_ns);

		rig->agent.now_ns = IBPM_MAX(rig->agent.now_ns, IBPM_MIN(next_ns, rig->due_ns));
	}
	assert_int_equal(total(busy, SYMBOLS), 7);

	add(CONNECTX);
	rig_update_topology(rig);
	ibpm_collector_show_topology(&rig->collector);
	file = read_file();
	assert_int_equal(file->port_count, 2);
	assert_int_equal(ibpm_port_totals(file, ibpm_snapshot_port(file, 0))[SYMBOLS], 0);
	free(file);
}

static enum fate refuse_second(__attribute__((unused)) void *context, const struct request *request)
{
	return request->device == hosts[1] ? BAD_STATUS : DELIVERED;
}

TEST(each_unread_port_has_its_reason)
{
	for (unsigned i = 0; i < 6; i++)
		hosts[i] = add(CONNECTX);
	hosts[3]->lid = 0;
	rig_start(rig);
	hosts[0]->silent = true;
	rig->agent.script = refuse_second;
	agent_route(&rig->agent, hosts[5]->lid = hosts[2]->lid, hosts[5]);
	for (unsigned sweep = 0; sweep < 3; sweep++) {
		rig_sweeps(rig, 1);
		assert_int_equal(unread(hosts[0]), IBPM_UNREAD_NO_ANSWER);
		assert_int_equal(unread(hosts[1]), IBPM_UNREAD_BAD_ANSWER);
		assert_int_equal(unread(hosts[2]), IBPM_UNREAD_LID_MOVED);
		assert_int_equal(unread(hosts[3]), IBPM_UNREAD_NO_LID);
		assert_int_equal(unread(hosts[4]), IBPM_UNREAD_NO);
	}
	rig_stop(rig, true);
	rig_start(rig);
	assert_int_equal(unread(hosts[4]), IBPM_UNREAD_RESTART);
}

TEST(a_port_whose_turn_did_not_come_says_so)
{
	rig->options = "ibpm.max_outstanding=1";
	rig->agent.latency_ns = 100 * IBPM_MS;
	for (unsigned i = 0; i < HOSTS; i++)
		hosts[i] = add(CONNECTX);
	rig_sweeps(rig, 1);
	assert_int_equal(unread(hosts[0]), IBPM_UNREAD_NO);
	assert_int_equal(unread(hosts[HOSTS - 1]), IBPM_UNREAD_OVERRUN);
}

TEST(a_sweep_is_fresh_for_three_intervals_its_own_time_and_two_seconds)
{
	struct ibpm_snapshot *file;

	rig->options = "ibpm.interval=10s";
	add(CONNECTX);
	rig_sweeps(rig, 1);
	file = read_file();
	assert_int_equal(ibpm_snapshot_times(file).fresh_until_ns,
			 file->mono_ns + file->duration_ns + 32 * IBPM_SECOND);
	free(file);
}

TEST(nodes_that_answer_again_are_summed_up_as_that)
{
	enum {
		MANY = 3000
	};

	rig->options = "ibpm.interval=1m";
	for (unsigned i = 0; i < MANY; i++)
		add(CONNECTX)->silent = true;
	rig_sweeps(rig, 4);
	for (unsigned i = 0; i < MANY; i++)
		rig->agent.devices[i]->silent = false;
	memset(rig->events, 0, sizeof(rig->events));
	rig_sweeps(rig, 2);
	assert_int_equal(rig->events[IBPM_EVENT_NODE_SILENT], 0);
	assert_contains(rig->last_events[IBPM_EVENT_NODE_ANSWERS].message,
			"more node_answers events");
	assert_int_equal(rig->last_events[IBPM_EVENT_NODE_ANSWERS].severity, IBPM_INFO);
}

TEST(a_snapshot_that_consumers_hold_never_changes_and_two_blocks_take_turns)
{
	struct device *host = agent_add(&rig->agent, NARROW_ONLY, 1);
	const struct ibpm_store *store = &rig->collector.store;
	struct ibpm_shared *held = NULL, *before = NULL;

	/* So fast that it is polled between sweeps. */
	host->ports->loaded = IBPM_BIT(IBPM_XMIT_BYTES);
	host->ports->per_us = 10000;
	host->ports->loaded_until_us = rig->agent.now_ns / 1000;
	for (int round = 0; round < 6; round++) {
		uint64_t hash = held ? ibpm_hash(0, held->data, held->size) : 0;

		if (round == 4)
			ibpm_collector_break_epoch(&rig->collector, "a test");
		rig_sweeps(rig, 1);
		assert_true(!held || ibpm_hash(0, held->data, held->size) == hash);
		assert_true(!before || store->block == before);
		ibpm_shared_release(held);
		before = held;
		held = ibpm_shared_hold(store->block);
	}
	assert_true(rig->agent.sets > 6);
	ibpm_shared_release(held);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_new_topology_shows_within_a_sweep_and_the_sweep_does_not),
		RIG_TEST(a_kill_just_after_that_loses_no_cleared_count),
		RIG_TEST(what_early_polls_read_shows_only_with_the_next_sweep),
		RIG_TEST(each_unread_port_has_its_reason),
		RIG_TEST(a_port_whose_turn_did_not_come_says_so),
		RIG_TEST(a_sweep_is_fresh_for_three_intervals_its_own_time_and_two_seconds),
		RIG_TEST(nodes_that_answer_again_are_summed_up_as_that),
		RIG_TEST(a_snapshot_that_consumers_hold_never_changes_and_two_blocks_take_turns),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
