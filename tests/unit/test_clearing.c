/* SPDX-License-Identifier: BSD-2-Clause */
/* Sets, and the early polls that they make possible. */
#include "tests/unit/fixture.h"

#define SYMBOLS IBPM_SYMBOL_ERRORS
#define EDR_WORDS_PER_US 3125

TEST(only_the_counter_at_three_quarters_is_cleared)
{
	struct device *hca = add(NARROW_ONLY);

	hca->model.mask = 0x9000;
	for (unsigned id = 0; id < IBPM_FEC_CORRECTED_BLOCKS; id++)
		count(hca, id, (uint64_t)device_top(id) * 3 / 4);
	rig_sweeps(rig, 2);
	assert_int_equal(rig->agent.sets, 0);
	for (unsigned id = 0; id < IBPM_FEC_CORRECTED_BLOCKS; id++) {
		rig->agent.selected = 0;
		count(hca, id, 1);
		rig_sweeps(rig, 1);
		assert_int_equal(rig->agent.selected, device_top(id) ? IBPM_BIT(id) : 0);
	}
	assert_int_equal(rig->agent.sets, 18);
	assert_int_equal(port(hca)->lower_bound, 0);
}

TEST(a_shared_clear_spares_the_wide_data_counters)
{
	struct device *hca = add(QIB);

	count(hca, IBPM_RCV_PACKETS, UINT64_C(1) << 40);
	count(hca, SYMBOLS, 60000);
	rig_sweeps(rig, 2);
	assert_int_equal(rig->agent.selected, IBPM_BIT(SYMBOLS));
	assert_int_equal(hca->ports->counters[IBPM_RCV_PACKETS].wide, UINT64_C(1) << 40);
}

TEST(a_failed_set_is_not_retried_and_counts_nothing_twice)
{
	struct device *hca = add(CONNECTX);

	for (enum fate fate = REQUEST_LOST; fate <= BAD_STATUS; fate++) {
		uint64_t sets = rig->agent.sets;

		mishap = (struct mishap){ fate, 1, .sets_only = true };
		count(hca, SYMBOLS, 50000);
		rig_sweeps(rig, 1);
		assert_int_equal(rig->agent.sets - sets, fate != SEND_REFUSED);
		rig_sweeps(rig, 3);
		assert_int_equal(hca->ports->counters[SYMBOLS].narrow, 0);
		assert_int_equal(total(hca, SYMBOLS), hca->ports->counters[SYMBOLS].truth);
	}
	assert_int_equal(port(hca)->lower_bound, 0);
	assert_int_equal(rig->events[IBPM_EVENT_COUNTER_RESET], 0);
}

TEST(events_are_coalesced_for_a_port_cleared_every_sweep)
{
	struct device *hca = add(CONNECTX);

	for (unsigned i = 0; i < 310; i++) {
		count(hca, SYMBOLS, 50000);
		rig_sweeps(rig, 1);
	}
	assert_int_equal(total(hca, SYMBOLS), 310 * 50000);
	assert_int_equal(rig->events[IBPM_EVENT_COUNTER_CLEARED], 5);
	assert_in_range(rig->last_events[IBPM_EVENT_COUNTER_CLEARED].value, 296, 298);
}

TEST(an_agent_that_ignores_sets_is_left_in_peace)
{
	count(add(MLX4_VF), SYMBOLS, 50000);
	rig_sweeps(rig, 100);
	assert_int_equal(rig->agent.sets, 3);
	assert_int_equal(total(rig->agent.devices[0], SYMBOLS), 50000);
}

TEST(never_sends_no_set_and_flags_what_stuck)
{
	struct device *hca = add(NARROW_ONLY);

	rig->options = "ibpm.clear=never";
	load(hca, IBPM_XMIT_BYTES, EDR_WORDS_PER_US);
	rig_sweeps(rig, 5);
	assert_int_equal(rig->agent.sets, 0);
	assert_int_equal(port(hca)->lower_bound, IBPM_BIT(IBPM_XMIT_BYTES));
	assert_int_equal(port(hca)->stuck_ns, port(hca)->mono_ns);
	assert_int_equal(rig->events[IBPM_EVENT_COUNTER_STUCK], 1);
}

static enum fate demote(__attribute__((unused)) void *context, const struct request *request)
{
	rig->demoted |= request->attribute == PORT_COUNTERS_EXTENDED;
	return DELIVERED;
}

TEST(demotion_between_get_and_set_stops_the_set)
{
	count(add(CONNECTX), SYMBOLS, 50000);
	rig->agent.script = demote;
	rig_sweep(rig);
	assert_true(rig->demoted);
	assert_int_equal(rig->agent.sets, 0);
}

TEST(errors_are_cleared_and_flagged_while_the_wide_attribute_fails)
{
	struct device *hca = add(CONNECTX);

	rig_sweeps(rig, 1);
	mishap = (struct mishap){ BAD_STATUS, 100, PORT_COUNTERS_EXTENDED, false };
	count(hca, SYMBOLS, 70000);
	rig_sweeps(rig, 1);
	count(hca, SYMBOLS, 5);
	rig_sweeps(rig, 1);
	assert_int_equal(total(hca, SYMBOLS), 65535 + 5);
	assert_int_equal(port(hca)->lower_bound, IBPM_BIT(SYMBOLS));
	assert_true(port(hca)->stale);
}

TEST(early_polls_keep_a_busy_narrow_port_from_sticking)
{
	struct device *hca = add(NARROW_ONLY);
	const struct device_counter *counter = &hca->ports->counters[IBPM_XMIT_BYTES];

	rig->options = "ibpm.interval=10s";
	load(hca, IBPM_XMIT_BYTES, EDR_WORDS_PER_US);
	rig_sweeps(rig, 7);
	assert_int_equal(port(hca)->lower_bound | port(hca)->stuck_ns, 0);
	/* Each clear costs the counts of one round trip. */
	assert_int_equal(counter->truth - total(hca, IBPM_XMIT_BYTES) / 4,
			 rig->agent.sets * 50 * EDR_WORDS_PER_US);
	assert_in_range(rig->agent.mads, 100, 400);
	assert_in_range(rig->agent.receives, 100, 1000);
}

TEST(early_polls_go_on_after_a_long_visit)
{
	struct device *hca = add(NARROW_ONLY);

	rig->options = "ibpm.interval=10s ibpm.timeout=800ms";
	load(hca, IBPM_XMIT_BYTES, EDR_WORDS_PER_US);
	mishap = (struct mishap){ REPLY_LOST, 1, .sets_only = true };
	rig_sweeps(rig, 2);
	assert_int_equal(mishap.times, 0);
	assert_int_equal(port(hca)->lower_bound, 0);
}

TEST(early_polls_keep_to_their_budget_and_the_rest_is_flagged)
{
	uint64_t before, swept = 0;

	rig->options = "ibpm.interval=10s ibpm.poll_budget=100";
	for (unsigned i = 0; i < 200; i++)
		load(add(CONNECTX), IBPM_XMIT_WAIT, EDR_WORDS_PER_US);
	rig_sweeps(rig, 2);
	before = rig->agent.mads;
	for (unsigned i = 0; i < 3; i++) {
		rig_sweeps(rig, 1);
		swept += rig->collector.last.mads;
	}
	assert_in_range(rig->agent.mads - before - swept, 20 * 100, 30 * 100 + 20);
	for (unsigned i = 0; i < 200; i++)
		assert_true(port(rig->agent.devices[i])->stuck_ns >
			    rig->agent.now_ns - 10 * IBPM_SECOND);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(only_the_counter_at_three_quarters_is_cleared),
		RIG_TEST(a_shared_clear_spares_the_wide_data_counters),
		RIG_TEST(a_failed_set_is_not_retried_and_counts_nothing_twice),
		RIG_TEST(events_are_coalesced_for_a_port_cleared_every_sweep),
		RIG_TEST(an_agent_that_ignores_sets_is_left_in_peace),
		RIG_TEST(never_sends_no_set_and_flags_what_stuck),
		RIG_TEST(demotion_between_get_and_set_stops_the_set),
		RIG_TEST(errors_are_cleared_and_flagged_while_the_wide_attribute_fails),
		RIG_TEST(early_polls_keep_a_busy_narrow_port_from_sticking),
		RIG_TEST(early_polls_go_on_after_a_long_visit),
		RIG_TEST(early_polls_keep_to_their_budget_and_the_rest_is_flagged),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
