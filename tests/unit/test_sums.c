/* SPDX-License-Identifier: BSD-2-Clause */
/* The shortcut through a switch's AllPortSelect sum, and every reason to distrust it. */
#include "tests/unit/fixture.h"

#define PORTS 36
#define SYMBOLS IBPM_SYMBOL_ERRORS
/* The sum, the wide counters, and the narrow ones of those whose turn it is. */
#define FEWEST_MADS (1 + PORTS + PORTS / IBPM_ROTATION_SWEEPS)
#define assert_sweep_is_brief() assert_in_range(sweep(), FEWEST_MADS, FEWEST_MADS + 1)
#define assert_sweep_is_full() assert_in_range(sweep(), 2 * PORTS, 2 * PORTS + 5)

static struct device *device;

static unsigned sweep(void)
{
	rig_sweeps(rig, 1);
	assert_int_equal(rig->collector.last.ports_missed, 0);
	return rig->collector.last.mads;
}

static void add_switch(enum model model)
{
	device = agent_add(&rig->agent, model, PORTS);
	if (rig->running)
		rig_update_topology(rig);
	rig_sweeps(rig, 2);
}

static void count_at(unsigned number, unsigned id, uint64_t rise)
{
	device_count(device, device_port(device, number), id, rise);
}

static uint64_t total_at(unsigned number, unsigned id)
{
	return rig_record(rig, device, number)->totals[id];
}

/* A port that the rotation will not reach for half of its length. */
static unsigned far_from_its_turn(void)
{
	uint32_t index = ibpm_snapshot_find(rig->collector.store.now, device->guid, 1);

	return 1 + (unsigned)(IBPM_ROTATION_SWEEPS / 2 - rig->collector.store.now->sweep - index) %
			   IBPM_ROTATION_SWEEPS;
}

TEST(a_quiet_switch_costs_one_mad_a_port_and_still_shows_its_traffic)
{
	add_switch(SWITCH_IB);
	for (uint64_t round = 1; round <= 2 * IBPM_ROTATION_SWEEPS; round++) {
		count_at(7, IBPM_XMIT_BYTES, 1000);
		assert_sweep_is_brief();
		assert_int_equal(total_at(7, IBPM_XMIT_BYTES), 4000 * round);
		assert_true(rig_record(rig, device, 7)->port.valid & IBPM_BIT(SYMBOLS));
	}
}

TEST(every_narrow_counter_shows_in_the_next_sweep)
{
	static const enum model models[] = { SWITCH_IB, FLAT_SWITCH, QUANTUM };

	for (size_t i = 0; i < IBPM_COUNT(models); i++) {
		add_switch(models[i]);
		for (unsigned id = IBPM_XMIT_WAIT; id <= IBPM_QP1_DROPPED; id++) {
			unsigned number = far_from_its_turn();
			uint64_t rise = device_sources(device, id) ? 2 : 0;

			count_at(number, id, rise);
			sweep();
			assert_int_equal(total_at(number, id), rise);
		}
	}
}

TEST(the_shortcut_returns_once_the_errors_stop)
{
	add_switch(SWITCH_IB);
	count_at(3, SYMBOLS, 40);
	assert_sweep_is_full();
	assert_sweep_is_brief();
}

TEST(the_rotation_finds_what_an_outside_clear_hides_exactly)
{
	add_switch(SWITCH_IB);
	count_at(1, SYMBOLS, 5);
	for (unsigned round = 0; round < PORTS; round++) {
		unsigned rising = 1 + (round + 1) % PORTS, sweeps = 0;
		uint64_t before = total_at(rising, SYMBOLS);

		rig_sweeps(rig, 2);
		device_clear(device, &device->ports[round], IBPM_BIT(SYMBOLS), NARROW);
		count_at(rising, SYMBOLS, 5);
		for (; total_at(rising, SYMBOLS) == before; sweep())
			assert_true(++sweeps <= IBPM_ROTATION_SWEEPS);
		assert_int_equal(total_at(rising, SYMBOLS), before + 5);
	}
}

TEST(a_sum_at_any_counters_top_is_distrusted)
{
	unsigned number;

	add_switch(SIMULATED);
	count_at(1, IBPM_XMIT_DISCARDS, 200);
	count_at(2, IBPM_XMIT_DISCARDS, 55);
	rig_sweeps(rig, 2);
	number = far_from_its_turn();
	count_at(number, IBPM_XMIT_DISCARDS, 1);
	assert_sweep_is_full();
	assert_int_equal(total_at(number, IBPM_XMIT_DISCARDS), 1);

	add_switch(SWITCH_IB);
	count_at(1, IBPM_BUFFER_OVERRUNS, 8);
	count_at(2, IBPM_BUFFER_OVERRUNS, 7);
	rig_sweeps(rig, 2);
	count_at(2, IBPM_BUFFER_OVERRUNS, 1);
	sweep();
	assert_int_equal(total_at(2, IBPM_BUFFER_OVERRUNS), 8);
}

TEST(a_sum_that_stuck_elsewhere_is_never_trusted_again)
{
	uint64_t sums;
	unsigned number;

	add_switch(SWITCH_IB);
	device->sum_top = 1000;
	count_at(1, SYMBOLS, 1001);
	for (unsigned i = 0; i < 5; i++)
		assert_sweep_is_full();
	sums = rig->agent.sums;
	device_reboot(device);
	count_at(1, SYMBOLS, 1000);
	rig->due_ns += 2 * IBPM_HOUR;
	rig_sweeps(rig, 3);
	number = far_from_its_turn();
	count_at(number, SYMBOLS, 1);
	sweep();
	assert_int_equal(total_at(number, SYMBOLS), 1);
	assert_int_equal(rig->agent.sums, sums);
}

TEST(a_sum_of_nothing_is_distrusted)
{
	add_switch(SWITCH_IB);
	device->model.quirks |= EMPTY_SUM;
	assert_sweep_is_full();
}

TEST(wait_needs_a_full_reading_on_an_older_switch)
{
	add_switch(SWITCH_IB);
	count_at(5, IBPM_XMIT_WAIT, 9);
	assert_sweep_is_full();
	assert_int_equal(total_at(5, IBPM_XMIT_WAIT), 9);
}

TEST(wait_needs_none_where_its_wide_counter_works)
{
	add_switch(QUANTUM);
	count_at(5, IBPM_XMIT_WAIT, UINT64_C(1) << 33);
	rig_sweeps(rig, 2);
	count_at(5, IBPM_XMIT_WAIT, 9);
	rig_sweeps(rig, 2);
	count_at(5, IBPM_XMIT_WAIT, 9);
	assert_sweep_is_brief();
	assert_int_equal(total_at(5, IBPM_XMIT_WAIT), (UINT64_C(1) << 33) + 18);
}

static enum fate lose_sums(__attribute__((unused)) void *context, const struct request *request)
{
	return !request->port && request->attribute == PORT_COUNTERS ? REQUEST_LOST : DELIVERED;
}

TEST(a_switch_that_drops_the_question_is_read_in_full_and_soon_not_asked)
{
	rig->agent.script = lose_sums;
	add_switch(SWITCH_IB);
	for (unsigned i = 0; i < 10; i++)
		assert_sweep_is_full();
	assert_int_equal(rig->agent.sums, 3);
	assert_int_equal(rig->collector.last.silent_nodes, 0);
}

TEST(a_port_whose_wide_counters_fail_still_shows_its_errors)
{
	add_switch(SWITCH_IB);
	mishap = (struct mishap){ BAD_STATUS, 1000, PORT_COUNTERS_EXTENDED, false };
	rig_sweeps(rig, 1);
	assert_int_equal(rig->collector.last.ports_missed, PORTS);
	count_at(9, SYMBOLS, 3);
	rig_sweeps(rig, 1);
	assert_int_equal(total_at(9, SYMBOLS), 3);
}

TEST(a_new_epoch_and_a_window_read_everything)
{
	bool wanted[PORTS];
	struct ibpm_error error;
	uint64_t before;

	add_switch(SWITCH_IB);
	ibpm_collector_break_epoch(&rig->collector, "a test");
	assert_sweep_is_full();
	assert_true(rig_record(rig, device, 9)->port.valid & IBPM_BIT(SYMBOLS));
	memset(wanted, true, sizeof(wanted));
	before = rig->agent.mads;
	assert_int_equal(ibpm_collector_read(&rig->collector, wanted, &error), 1);
	assert_int_equal(rig->agent.mads - before, 2 * PORTS);
}

TEST(it_can_be_switched_off)
{
	rig->options = "ibpm.switch_sums=off";
	add_switch(SWITCH_IB);
	assert_int_equal(sweep(), 2 * PORTS);
	assert_int_equal(rig->agent.sums, 0);
}

TEST(a_switch_that_does_not_offer_a_sum_is_not_asked)
{
	add_switch(CONNECTX);
	assert_int_equal(sweep(), 2 * PORTS);
	assert_int_equal(rig->agent.sums, 0);
}

/* Its sums of LinkDowned and relay errors are full, and port 1's relay errors are stuck. */
static void add_aged_switch(enum model model)
{
	device = agent_add(&rig->agent, model, PORTS);
	for (unsigned number = 1; number <= PORTS; number++)
		count_at(number, IBPM_LINK_DOWNED, 20);
	count_at(1, IBPM_RCV_SWITCH_RELAY_ERRORS, 70000);
	rig_sweeps(rig, 2);
}

TEST(a_full_sum_costs_nothing_if_its_wide_twin_is_proven)
{
	add_aged_switch(QUANTUM);
	for (uint64_t round = 1; round <= 2 * IBPM_ROTATION_SWEEPS; round++) {
		count_at(7, IBPM_LINK_DOWNED, 5);
		count_at(1, IBPM_RCV_SWITCH_RELAY_ERRORS, 3);
		/* One more confirms the last rise of port 7. */
		assert_in_range(sweep(), FEWEST_MADS, FEWEST_MADS + 2);
		assert_int_equal(total_at(7, IBPM_LINK_DOWNED), 20 + 5 * round);
		assert_int_equal(total_at(1, IBPM_RCV_SWITCH_RELAY_ERRORS), 70000 + 3 * round);
	}
	assert_int_equal(rig->agent.sets, 0);
	assert_int_equal(rig_record(rig, device, 7)->port.lower_bound, 0);

	count_at(far_from_its_turn(), SYMBOLS, 1);
	assert_sweep_is_full();
}

TEST(a_full_sum_means_a_full_reading_if_its_wide_twin_stays_at_zero)
{
	unsigned number;

	add_aged_switch(FLAT_SWITCH);
	rig_sweeps(rig, 2);
	number = far_from_its_turn();
	count_at(number, IBPM_LINK_DOWNED, 1);
	assert_sweep_is_full();
	assert_int_equal(total_at(number, IBPM_LINK_DOWNED), 21);
}

TEST(a_sum_that_has_just_filled_is_a_change_even_with_a_proven_twin)
{
	unsigned number;

	add_switch(QUANTUM);
	count_at(1, IBPM_LINK_DOWNED, 200);
	rig_sweeps(rig, 2);
	number = far_from_its_turn();
	count_at(number, IBPM_LINK_DOWNED, 100);
	device_clear(device, device_port(device, number), IBPM_BIT(IBPM_LINK_DOWNED), WIDE);
	assert_sweep_is_full();
	assert_int_equal(total_at(number, IBPM_LINK_DOWNED), 100);
}

TEST(one_port_whose_twin_stops_takes_the_proof_away)
{
	unsigned number;

	add_aged_switch(QUANTUM);
	number = far_from_its_turn();
	device_port(device, number)->counters[IBPM_LINK_DOWNED].narrow += 4;
	rig_sweeps(rig, IBPM_ROTATION_SWEEPS);
	assert_int_equal(total_at(number, IBPM_LINK_DOWNED), 24);
	assert_sweep_is_full();
}

/* The last port has no link, so only the sum shows its counts. */
static void add_switch_with_unseen_counts(void)
{
	device = agent_add(&rig->agent, SWITCH_IB, PORTS + 1);
	count_at(PORTS + 1, SYMBOLS, 1000);
	device->port_count--;
	rig_start(rig);
	device->port_count++;
	rig_sweeps(rig, 3);
}

TEST(counts_of_a_port_without_a_link_are_allowed_for)
{
	add_switch_with_unseen_counts();
	for (unsigned round = 1; round <= 3; round++) {
		unsigned number = far_from_its_turn();
		uint64_t before = total_at(number, SYMBOLS);

		assert_sweep_is_brief();
		count_at(number, SYMBOLS, 2);
		assert_sweep_is_full();
		assert_int_equal(total_at(number, SYMBOLS), before + 2);
		assert_sweep_is_brief();
		count_at(PORTS + 1, SYMBOLS, 2);
		assert_sweep_is_full();
		assert_sweep_is_full();
	}
}

TEST(the_same_rise_after_each_clear_is_not_taken_for_such_counts)
{
	static const unsigned ids[] = { SYMBOLS, IBPM_XMIT_WAIT };

	add_switch(SWITCH_IB);
	for (size_t i = 0; i < IBPM_COUNT(ids); i++) {
		uint64_t rise = device_top(ids[i]) / 8 * 7;

		for (uint64_t round = 1; round <= 6; round++) {
			count_at(9, ids[i], rise);
			sweep();
			assert_int_equal(total_at(9, ids[i]), round * rise);
		}
	}
}

TEST(a_sum_that_such_counts_have_filled_is_soon_never_trusted_again)
{
	add_switch_with_unseen_counts();
	device->sum_top = 1000;
	count_at(5, SYMBOLS, 1);
	rig_sweeps(rig, IBPM_ROTATION_SWEEPS + 3);
	assert_int_equal(total_at(5, SYMBOLS), 1);
	count_at(6, SYMBOLS, 1);
	assert_sweep_is_full();
	assert_int_equal(total_at(6, SYMBOLS), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_quiet_switch_costs_one_mad_a_port_and_still_shows_its_traffic),
		RIG_TEST(every_narrow_counter_shows_in_the_next_sweep),
		RIG_TEST(the_shortcut_returns_once_the_errors_stop),
		RIG_TEST(the_rotation_finds_what_an_outside_clear_hides_exactly),
		RIG_TEST(a_sum_at_any_counters_top_is_distrusted),
		RIG_TEST(a_sum_that_stuck_elsewhere_is_never_trusted_again),
		RIG_TEST(a_sum_of_nothing_is_distrusted),
		RIG_TEST(wait_needs_a_full_reading_on_an_older_switch),
		RIG_TEST(wait_needs_none_where_its_wide_counter_works),
		RIG_TEST(a_switch_that_drops_the_question_is_read_in_full_and_soon_not_asked),
		RIG_TEST(a_port_whose_wide_counters_fail_still_shows_its_errors),
		RIG_TEST(a_new_epoch_and_a_window_read_everything),
		RIG_TEST(it_can_be_switched_off),
		RIG_TEST(a_switch_that_does_not_offer_a_sum_is_not_asked),
		RIG_TEST(a_full_sum_costs_nothing_if_its_wide_twin_is_proven),
		RIG_TEST(a_full_sum_means_a_full_reading_if_its_wide_twin_stays_at_zero),
		RIG_TEST(a_sum_that_has_just_filled_is_a_change_even_with_a_proven_twin),
		RIG_TEST(one_port_whose_twin_stops_takes_the_proof_away),
		RIG_TEST(counts_of_a_port_without_a_link_are_allowed_for),
		RIG_TEST(the_same_rise_after_each_clear_is_not_taken_for_such_counts),
		RIG_TEST(a_sum_that_such_counts_have_filled_is_soon_never_trusted_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
