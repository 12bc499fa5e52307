/* SPDX-License-Identifier: BSD-2-Clause */
/* Saved totals, epochs and clocks. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/unit/fixture.h"

#define SYMBOLS IBPM_SYMBOL_ERRORS

static uint64_t epoch(void)
{
	return rig->collector.store.now->epoch;
}

static const char *run_file(const char *name)
{
	static char path[300];

	snprintf(path, sizeof(path), "%s/%s", rig->run_dir, name);
	return path;
}

TEST(totals_go_on_with_what_was_counted_meanwhile)
{
	struct device *hca = add(CONNECTX);
	struct ibpm_port before;

	rig_sweeps(rig, 1);
	before = *port(hca);
	for (unsigned i = 1; i <= 4; i++) {
		rig_stop(rig, i % 2);
		count(hca, SYMBOLS, 50000);
		rig_sweeps(rig, 1);
		assert_int_equal(total(hca, SYMBOLS), i * 50000);
		assert_in_range(ibpm_port_seconds(&before, port(hca)) * 1000, i * 1000,
				i * 1000 + 1);
	}
	assert_int_equal(rig->events[IBPM_EVENT_EPOCH], 1);
}

TEST(a_kill_on_either_side_of_a_set_loses_nothing)
{
	struct device *hca = add(CONNECTX);

	rig_sweeps(rig, 1);
	for (enum fate fate = KILLED_AFTER; fate >= KILLED_BEFORE; fate--) {
		mishap = (struct mishap){ fate, 1, .sets_only = true };
		count(hca, SYMBOLS, 50000);
		assert_false(rig_sweep(rig));
		count(hca, SYMBOLS, 7);
		rig_sweeps(rig, 1);
		assert_int_equal(total(hca, SYMBOLS), hca->ports->counters[SYMBOLS].truth);
		/* A counter that has not fallen may have been cleared and filled again. */
		assert_int_equal(!!port(hca)->lower_bound, fate == KILLED_BEFORE);
	}
}

TEST(only_a_clean_stop_keeps_the_epoch_without_run_dir)
{
	struct device *hca = add(CONNECTX);
	uint64_t first;

	count(hca, SYMBOLS, 50000);
	rig_sweeps(rig, 1);
	first = epoch();
	for (int clean = 1; clean >= 0; clean--) {
		rig_stop(rig, clean);
		rig_empty_folder(rig->run_dir);
		rig_sweeps(rig, 1);
		assert_int_equal(epoch() == first, clean);
		assert_int_equal(total(hca, SYMBOLS), 50000);
	}
}

TEST(a_damaged_file_is_kept_aside_and_reported)
{
	struct device *hca = add(CONNECTX);
	glob_t found;

	count(hca, SYMBOLS, 5);
	rig_sweeps(rig, 1);
	rig_stop(rig, false);
	assert_int_equal(truncate(run_file("snapshot"), 900), 0);
	rig_sweeps(rig, 1);
	assert_int_equal(rig->events[IBPM_EVENT_EPOCH], 2);
	assert_contains(rig->logged, "damaged or cut short; kept as");
	assert_int_equal(total(hca, SYMBOLS), 5);
	assert_int_equal(glob(run_file("snapshot.damaged-*"), 0, NULL, &found), 0);
	globfree(&found);
}

TEST(no_rate_or_rise_spans_two_epochs)
{
	struct device *hca = add(QUANTUM);

	count(hca, IBPM_RCV_ERRORS, 70000);
	rig_sweeps(rig, 1);
	for (unsigned refusals = 0; refusals <= 1; refusals++) {
		struct ibpm_record old = *rig_record(rig, hca, 1), first;

		ibpm_collector_break_epoch(&rig->collector, "standby");
		count(hca, IBPM_XMIT_BYTES, 1000);
		count(hca, IBPM_RCV_ERRORS, 1000);
		mishap = (struct mishap){ BAD_STATUS, refusals, PORT_COUNTERS_EXTENDED, false };
		rig_sweeps(rig, 1);
		first = *rig_record(rig, hca, 1);
		assert_true(ibpm_port_seconds(&old.port, &first.port) == 0);
		assert_int_equal(ibpm_port_comparable(&old.port, &first.port), 0);
		rig_sweeps(rig, 1);
		IBPM_FOR_EACH_BIT(id, ibpm_port_comparable(&first.port, port(hca)))
			assert_int_equal(total(hca, id), first.totals[id]);
		assert_int_equal(total(hca, IBPM_RCV_ERRORS), old.totals[IBPM_RCV_ERRORS] + 1000);
	}
	assert_int_equal(rig->events[IBPM_EVENT_PORT_ERROR], 0);
}

TEST(steps_of_the_wall_clock_change_no_rate)
{
	struct device *hca = add(CONNECTX);

	load(hca, IBPM_XMIT_PACKETS, 3);
	rig_sweeps(rig, 2);
	for (int64_t step = -IBPM_DAY; step <= IBPM_DAY; step += 2 * IBPM_DAY) {
		struct ibpm_record before = *rig_record(rig, hca, 1);

		rig->agent.wall_offset_ns += step;
		rig_sweeps(rig, 1);
		assert_true(ibpm_port_seconds(&before.port, port(hca)) == 1);
		assert_int_equal(total(hca, IBPM_XMIT_PACKETS) - before.totals[IBPM_XMIT_PACKETS],
				 3000000);
		assert_int_equal(port(hca)->time_ns - before.port.time_ns, step + IBPM_SECOND);
	}
}

/* Opening the files takes the mark off the saved totals. Each step of it must leave a way back. */
TEST(a_kill_as_the_clean_mark_goes_keeps_the_epoch)
{
	struct ibpm_error set_aside, error;
	uint64_t before;

	add(CONNECTX);
	rig_sweeps(rig, 1);
	before = epoch();
	for (unsigned steps = 0; steps < 2 * 3; steps++) {
		struct ibpm_store store;
		struct ibpm_state *files;

		rig_stop(rig, true);
		if (steps >= 3) /* as after a reboot */
			rig_empty_folder(rig->run_dir);
		assert_int_equal(ibpm_store_init(&store, 0, 0, 0, 1), 0);
		files = ibpm_state_open(rig->run_dir, rig->state_dir, &error);
		assert_int_equal(ibpm_state_restore(files, &store, &set_aside, &error), 1);
		if (steps % 3 > 0)
			assert_int_equal(ibpm_state_publish(files, &store, store.now, &error), 0);
		if (steps % 3 > 1)
			assert_int_equal(ibpm_state_unmark_clean(files, &error), 0);
		ibpm_state_close(files);
		ibpm_store_release(&store);

		rig_sweeps(rig, 1);
		assert_int_equal(epoch(), before);
	}
}

TEST(readings_too_large_to_pack_outlast_a_new_topology_and_a_kill)
{
	struct device *worn = agent_add(&rig->agent, QUANTUM, 20);
	const uint64_t counters =
		ibpm_counters_of_kind(IBPM_KIND_TRAFFIC) | ibpm_counters_of_kind(IBPM_KIND_ERROR);
	const uint64_t rise = (UINT64_C(1) << 33) + 1;

	for (uint64_t round = 1; round <= 4; round++) {
		for (unsigned number = 2; number <= 20; number += 2)
			IBPM_FOR_EACH_BIT(id, counters)
				device_count(worn, device_port(worn, number), id, rise + number);
		rig_sweeps(rig, 2);
		assert_int_equal(rig->collector.store.raws.whole_count, 10);
		for (unsigned number = 1; number <= 20; number++)
			assert_int_equal(rig_record(rig, worn, number)->totals[IBPM_XMIT_DISCARDS],
					 number % 2 ? 0 : round * (rise + number));
		if (round % 2) {
			agent_add(&rig->agent, CONNECTX, 1);
			rig_update_topology(rig);
		} else {
			rig_stop(rig, false);
		}
	}
}

TEST(lost_class_port_infos_take_no_counter_from_a_known_device)
{
	struct device *hca = add(QP1_COUNTING);
	uint64_t valid;

	rig_sweeps(rig, 1);
	valid = port(hca)->valid;
	rig_stop(rig, true);
	mishap = (struct mishap){ REPLY_LOST, UINT_MAX, .attribute = CLASS_PORT_INFO };
	count(hca, IBPM_QP1_DROPPED, 7);
	count(hca, IBPM_XMIT_WAIT, 9);
	count(hca, SYMBOLS, 60000);
	rig_sweeps(rig, 5);
	assert_false(port(hca)->stale);
	assert_int_equal(port(hca)->valid, valid);
	assert_int_equal(port(hca)->lower_bound, 0);
	assert_int_equal(total(hca, IBPM_QP1_DROPPED), 7);
	assert_int_equal(total(hca, IBPM_XMIT_WAIT), 9);
	assert_int_equal(total(hca, SYMBOLS), 60000);
	assert_int_equal(rig->agent.sets, 0);
}

TEST(a_new_device_whose_class_port_infos_were_lost_is_asked_again_in_a_minute)
{
	struct device *hca = add(CONNECTX);

	mishap = (struct mishap){ REPLY_LOST, UINT_MAX, .attribute = CLASS_PORT_INFO };
	rig_sweeps(rig, 5);
	assert_false(port(hca)->stale || (port(hca)->valid & IBPM_BIT(IBPM_XMIT_WAIT)));
	mishap.times = 0;
	rig_sweeps(rig, 60);
	assert_true(port(hca)->valid & IBPM_BIT(IBPM_XMIT_WAIT));
}

TEST(a_device_that_never_answers_class_port_info_is_soon_asked_only_hourly)
{
	const unsigned tries_an_hour = 6;

	add(CONNECTX);
	rig->options = "ibpm.interval=1m";
	mishap = (struct mishap){ REPLY_LOST, UINT_MAX, .attribute = CLASS_PORT_INFO };
	rig_sweeps(rig, 120);
	rig->agent.by_attribute[CLASS_PORT_INFO] = 0;
	rig_sweeps(rig, 180);
	assert_in_range(rig->agent.by_attribute[CLASS_PORT_INFO], 2 * tries_an_hour,
			3 * tries_an_hour);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(totals_go_on_with_what_was_counted_meanwhile),
		RIG_TEST(a_kill_on_either_side_of_a_set_loses_nothing),
		RIG_TEST(only_a_clean_stop_keeps_the_epoch_without_run_dir),
		RIG_TEST(a_kill_as_the_clean_mark_goes_keeps_the_epoch),
		RIG_TEST(a_damaged_file_is_kept_aside_and_reported),
		RIG_TEST(no_rate_or_rise_spans_two_epochs),
		RIG_TEST(steps_of_the_wall_clock_change_no_rate),
		RIG_TEST(readings_too_large_to_pack_outlast_a_new_topology_and_a_kill),
		RIG_TEST(lost_class_port_infos_take_no_counter_from_a_known_device),
		RIG_TEST(a_new_device_whose_class_port_infos_were_lost_is_asked_again_in_a_minute),
		RIG_TEST(a_device_that_never_answers_class_port_info_is_soon_asked_only_hourly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
