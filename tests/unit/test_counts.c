/* SPDX-License-Identifier: BSD-2-Clause */
/* Every kind of device, and what real counters do. */
#include "tests/unit/fixture.h"

#define SYMBOLS IBPM_SYMBOL_ERRORS

static void check_every_counter(const struct device *device, uint64_t times)
{
	for (unsigned id = 0; id < IBPM_FEC_CORRECTED_BLOCKS; id++) {
		bool flat = (device->model.quirks & FLAT_CAST) && !device_top(id);
		bool counts = device_sources(device, id);

		assert_int_equal(!!(port(device)->valid & IBPM_BIT(id)), counts || flat);
		assert_int_equal(total(device, id),
				 counts ? times * (id % 5 + 1) * (id <= IBPM_RCV_BYTES ? 4 : 1)
					: 0);
	}
	assert_int_equal(port(device)->lower_bound, 0);
}

TEST(each_device_counts_each_rise_once_and_lacks_what_it_lacks)
{
	for (unsigned model = 0; model < MODEL_COUNT; model++)
		add(model);
	for (unsigned round = 1; round <= 2; round++) {
		for (unsigned model = 0; model < MODEL_COUNT; model++)
			for (unsigned id = 0; id < IBPM_FEC_CORRECTED_BLOCKS; id++)
				count(rig->agent.devices[model], id, id % 5 + 1);
		rig_sweeps(rig, 2);
		for (unsigned model = 0; model < MODEL_COUNT; model++)
			check_every_counter(rig->agent.devices[model], round);
	}
	assert_int_equal(rig->agent.sets, 0);
	assert_int_equal(rig->collector.store.nodes[AGGREGATION_NODE].type, IBPM_NODE_AGGREGATION);
}

TEST(narrow_errors_count_where_wide_ones_stay_flat)
{
	struct device *hca = add(CONNECTX_7);

	count(hca, IBPM_LINK_DOWNED, 55);
	count(hca, SYMBOLS, 70000);
	rig_sweeps(rig, 1);
	count(hca, SYMBOLS, 7);
	rig_sweeps(rig, 1);
	assert_int_equal(total(hca, IBPM_LINK_DOWNED), 55);
	assert_int_equal(total(hca, SYMBOLS), 65535 + 7);
	assert_int_equal(port(hca)->lower_bound, IBPM_BIT(SYMBOLS));
}

static enum fate count_before_wide(void *device, const struct request *request)
{
	if (request->attribute == PORT_COUNTERS_EXTENDED)
		count(device, IBPM_BUFFER_OVERRUNS, 16);
	return DELIVERED;
}

TEST(a_wide_counter_that_overtakes_between_the_replies_is_still_a_lower_bound)
{
	struct device *hca = add(QP1_COUNTING);

	rig_sweeps(rig, 2);
	count(hca, IBPM_BUFFER_OVERRUNS, 8);
	device_clear(hca, hca->ports, IBPM_BIT(IBPM_BUFFER_OVERRUNS), WIDE);
	rig_sweeps(rig, 2);
	rig->agent.script = count_before_wide;
	rig->agent.context = hca;
	rig_sweeps(rig, 1);
	rig->agent.script = NULL;
	rig_sweeps(rig, 1);
	assert_int_equal(total(hca, IBPM_BUFFER_OVERRUNS), 16);
	assert_int_equal(port(hca)->lower_bound, IBPM_BIT(IBPM_BUFFER_OVERRUNS));
}

TEST(an_impossible_value_is_no_count)
{
	struct device *hca = add(QUANTUM);

	hca->ports->counters[IBPM_RCV_ERRORS].wide = UINT64_MAX - 39;
	for (unsigned errors = 0; errors <= 90; errors += 30) {
		rig_sweeps(rig, 1);
		assert_int_equal(total(hca, IBPM_RCV_ERRORS), errors);
		count(hca, IBPM_RCV_ERRORS, 30);
	}
}

TEST(stuck_narrow_twins_are_left_alone)
{
	struct device *devices[] = { add(QUANTUM), add(SHARED_WIDE_ERRORS) };
	const unsigned ids[] = { IBPM_XMIT_PACKETS, IBPM_XMIT_WAIT, SYMBOLS };

	for (uint64_t round = 1; round <= 3; round++) {
		for (unsigned i = 0; i < 6; i++)
			count(devices[i % 2], ids[i / 2], UINT64_C(1) << 33);
		rig_sweeps(rig, 1);
		for (unsigned i = 0; i < 6; i++)
			assert_int_equal(total(devices[i % 2], ids[i / 2]), round << 33);
	}
	assert_int_equal(rig->agent.sets, 0);
	assert_int_equal(port(devices[0])->lower_bound | port(devices[0])->stuck_ns, 0);
}

TEST(twins_that_never_rest_cost_no_extra_reading)
{
	struct device *hca = add(QUANTUM);

	load(hca, IBPM_XMIT_WAIT, 1);
	rig_sweeps(rig, 4);
	assert_int_equal(rig->collector.last.mads, 2);
	assert_int_equal(total(hca, IBPM_XMIT_WAIT), hca->ports->counters[IBPM_XMIT_WAIT].truth);
}

TEST(an_outside_clear_touches_no_other_total)
{
	struct device *hca = add(CONNECTX);

	count(hca, SYMBOLS, 40);
	count(hca, IBPM_RCV_ERRORS, 9);
	rig_sweeps(rig, 1);
	device_clear(hca, hca->ports, IBPM_BIT(IBPM_RCV_ERRORS), NARROW);
	count(hca, IBPM_RCV_ERRORS, 2);
	rig_sweeps(rig, 1);
	assert_int_equal(total(hca, SYMBOLS), 40);
	assert_int_equal(total(hca, IBPM_RCV_ERRORS), 11);
	assert_int_equal(rig->last_events[IBPM_EVENT_COUNTER_RESET].counters,
			 IBPM_BIT(IBPM_RCV_ERRORS));
	assert_int_equal(port(hca)->stuck_ns, 0);
}

TEST(a_reboot_keeps_totals_and_flags_the_interval)
{
	struct device *hca = add(QUANTUM);

	count(hca, IBPM_XMIT_PACKETS, 1000);
	count(hca, SYMBOLS, 40);
	rig_sweeps(rig, 1);
	device_reboot(hca);
	count(hca, IBPM_XMIT_PACKETS, 5);
	count(hca, SYMBOLS, 1);
	rig_sweeps(rig, 1);
	assert_int_equal(total(hca, IBPM_XMIT_PACKETS), 1005);
	assert_int_equal(total(hca, SYMBOLS), 41);
	assert_int_equal(port(hca)->stuck_ns, port(hca)->mono_ns);
}

TEST(the_event_names_the_cause_where_there_are_details)
{
	struct device *with = add(QUANTUM), *without = add(SIMULATED), *driver = add(MLX5_DRIVER);
	const char *message = rig->last_events[IBPM_EVENT_PORT_ERROR].message;

	without->model.quirks = 0;
	rig_sweeps(rig, 1);
	assert_int_equal(rig->agent.by_attribute[RCV_ERROR_DETAILS], 0);
	count(with, IBPM_RCV_ERRORS, 3);
	with->ports->causes[0][1] = 3;
	rig_sweeps(rig, 1);
	assert_contains(message, "rcv_errors +3; cause: malformed packets 3");
	count(with, IBPM_XMIT_DISCARDS, 2);
	with->ports->causes[1][3] = 2;
	rig_sweeps(rig, 1);
	assert_contains(message, "+2; cause: head-of-queue lifetime limit 2");
	for (unsigned i = 0; i < 3; i++) {
		count(without, IBPM_RCV_ERRORS, 1);
		count(driver, IBPM_RCV_ERRORS, 1);
		rig_sweeps(rig, 1);
		assert_null(strstr(message, "cause"));
	}
	assert_int_equal(rig->agent.by_attribute[RCV_ERROR_DETAILS], 2);
	assert_int_equal(total(without, IBPM_RCV_ERRORS), 3);
	assert_int_equal(rig->events[IBPM_EVENT_PORT_ERROR], 8);
}

TEST(the_tick_is_asked_for_once_and_only_of_a_port_that_waits)
{
	struct device *waiting = add(QUANTUM), *idle = add(QUANTUM), *untold = add(QUANTUM);

	waiting->tick = idle->tick = 15;
	for (unsigned i = 0; i < 4; i++) {
		rig_sweeps(rig, 1);
		count(waiting, IBPM_XMIT_WAIT, 100);
		count(untold, IBPM_XMIT_WAIT, 100);
	}
	assert_int_equal(rig->agent.by_attribute[PORT_SAMPLES_CONTROL], 2);
	assert_int_equal(port(idle)->tick, 0);
	assert_int_equal(ibpm_port_wait_bytes(port(waiting)), 16 * 4);
	assert_int_equal(ibpm_port_wait_bytes(port(untold)), 32 * 4);
}

TEST(the_unit_of_waiting_follows_the_chip_and_not_the_speed)
{
	static const struct {
		uint16_t device_id;
		uint8_t speed, tick;
		unsigned bytes;
	} cases[] = {
		{ 0xd2f0, IBPM_SPEED_EDR, 7, 8 },    { 0xd2f0, IBPM_SPEED_EDR, 0, 8 },
		{ 0xd2f2, IBPM_SPEED_SDR, 0, 8 },    { 0x1234, IBPM_SPEED_FDR, 7, 8 },
		{ 0xcf08, IBPM_SPEED_EDR, 31, 128 }, { 0xcf08, IBPM_SPEED_EDR, 0, 128 },
		{ 0xd2f0, IBPM_SPEED_HDR, 31, 128 }, { 0x1234, IBPM_SPEED_NDR, 0, 8 },
	};
	struct device *devices[IBPM_COUNT(cases)];

	for (size_t i = 0; i < IBPM_COUNT(cases); i++) {
		devices[i] = add(QUANTUM);
		devices[i]->device_id = cases[i].device_id;
		devices[i]->speed = cases[i].speed;
		devices[i]->tick = cases[i].tick;
		load(devices[i], IBPM_XMIT_WAIT, 1);
	}
	rig_sweeps(rig, 2);
	for (size_t i = 0; i < IBPM_COUNT(cases); i++) {
		assert_int_equal(ibpm_wait_bytes(rig->collector.store.now, port(devices[i])),
				 cases[i].bytes);
		assert_int_equal(!port(devices[i])->tick, !cases[i].tick);
	}
}

TEST(one_snapshot_gives_the_rate_since_the_sweep_before)
{
	struct device *device = add(CONNECTX);

	count(device, IBPM_XMIT_PACKETS, 500);
	rig_sweeps(rig, 1);
	assert_int_equal(port(device)->earlier.mono_ns, 0);
	count(device, IBPM_XMIT_PACKETS, 70);
	rig_sweeps(rig, 1);
	assert_int_equal(port(device)->earlier.xmit_packets, 500);
	assert_in_range(port(device)->mono_ns - port(device)->earlier.mono_ns, 990 * IBPM_MS,
			1010 * IBPM_MS);
	ibpm_collector_break_epoch(&rig->collector, "a test");
	rig_sweeps(rig, 1);
	assert_int_equal(port(device)->earlier.mono_ns, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(each_device_counts_each_rise_once_and_lacks_what_it_lacks),
		RIG_TEST(narrow_errors_count_where_wide_ones_stay_flat),
		RIG_TEST(a_wide_counter_that_overtakes_between_the_replies_is_still_a_lower_bound),
		RIG_TEST(an_impossible_value_is_no_count),
		RIG_TEST(stuck_narrow_twins_are_left_alone),
		RIG_TEST(twins_that_never_rest_cost_no_extra_reading),
		RIG_TEST(an_outside_clear_touches_no_other_total),
		RIG_TEST(a_reboot_keeps_totals_and_flags_the_interval),
		RIG_TEST(the_event_names_the_cause_where_there_are_details),
		RIG_TEST(the_unit_of_waiting_follows_the_chip_and_not_the_speed),
		RIG_TEST(the_tick_is_asked_for_once_and_only_of_a_port_that_waits),
		RIG_TEST(one_snapshot_gives_the_rate_since_the_sweep_before),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
