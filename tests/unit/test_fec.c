/* SPDX-License-Identifier: BSD-2-Clause */
/* The FEC counters, whose layout depends on the port's FEC mode. */
#include "tests/unit/fixture.h"

#define CORRECTED IBPM_FEC_CORRECTED_BLOCKS
#define UNCORRECTABLE IBPM_FEC_UNCORRECTABLE_BLOCKS
#define SYMBOLS IBPM_FEC_CORRECTED_SYMBOLS
#define FEC ibpm_counters_of_kind(IBPM_KIND_FEC)

static struct device *add_with(uint8_t speed, uint8_t mode)
{
	struct device *device = add(QUANTUM);

	device->speed = speed;
	device->fec_mode = mode;
	count(device, CORRECTED, 1000);
	count(device, UNCORRECTABLE, 10);
	count(device, SYMBOLS, 5000);
	return device;
}

TEST(the_layout_is_that_of_the_mode_whatever_the_speed)
{
	struct device *read[] = { add_with(IBPM_SPEED_EDR, REED_SOLOMON),
				  add_with(IBPM_SPEED_NDR, 4),
				  add_with(IBPM_SPEED_HDR, FIRE_CODE) };
	struct device *left[] = { add_with(IBPM_SPEED_HDR, NO_FEC), add_with(IBPM_SPEED_HDR, 3),
				  add_with(IBPM_SPEED_NDR, RETRANSMITTING),
				  add_with(IBPM_SPEED_NDR, NO_PORT_INFO_EXTENDED),
				  add_with(IBPM_SPEED_QDR, REED_SOLOMON) };

	rig_sweeps(rig, 2);
	for (size_t i = 0; i < IBPM_COUNT(read); i++) {
		assert_int_equal(total(read[i], CORRECTED), 1000);
		assert_int_equal(total(read[i], UNCORRECTABLE), 10);
	}
	assert_int_equal(total(read[0], SYMBOLS), 5000);
	assert_false(port(read[2])->valid & IBPM_BIT(SYMBOLS));
	for (size_t i = 0; i < IBPM_COUNT(left); i++) {
		assert_false(port(left[i])->valid & FEC);
		assert_false(port(left[i])->stale);
	}
}

TEST(the_counters_are_read_each_minute_and_the_mode_each_hour)
{
	struct device *device = add_with(IBPM_SPEED_NDR, REED_SOLOMON);

	add(QIB)->speed = IBPM_SPEED_NDR;
	add_with(IBPM_SPEED_NDR, NO_PORT_INFO_EXTENDED);
	rig->options = "ibpm.interval=10s";
	rig_sweeps(rig, 2);
	count(device, CORRECTED, 7);
	rig_sweeps(rig, 12);
	assert_int_equal(total(device, CORRECTED), 1007);
	assert_int_equal(rig->agent.by_attribute[EXTENDED_SPEEDS_COUNTERS], 3);
	assert_int_equal(rig->smps.by_attribute[PORT_INFO_EXTENDED], 2);
	rig_sweeps(rig, 360);
	assert_int_equal(rig->smps.by_attribute[PORT_INFO_EXTENDED], 4);
}

TEST(a_link_that_returns_in_another_mode_gives_no_false_rise)
{
	struct device *device = add_with(IBPM_SPEED_EDR, REED_SOLOMON);

	rig_sweeps(rig, 2);
	device->fec_mode = FIRE_CODE;
	device->ports->counters[UNCORRECTABLE].narrow = 900;
	count(device, IBPM_LINK_DOWNED, 1);
	rig_sweeps(rig, 65);
	assert_int_equal(total(device, UNCORRECTABLE), 10);
	assert_false(port(device)->valid & IBPM_BIT(SYMBOLS));
	count(device, UNCORRECTABLE, 2);
	rig_sweeps(rig, 65);
	assert_int_equal(total(device, UNCORRECTABLE), 12);

	device->fec_mode = NO_FEC;
	count(device, IBPM_LINK_DOWNED, 1);
	rig_sweeps(rig, 65);
	assert_false(port(device)->valid & FEC);
}

TEST(modes_are_asked_for_one_at_a_time_with_the_key_and_hold_up_no_sweep)
{
	struct device *deaf = agent_add(&rig->agent, QUANTUM, 40), *last = NULL;

	deaf->ignores_smps = true;
	rig->smps.m_key = 0x1122334455667788;
	for (unsigned i = 0; i < 20; i++)
		(last = agent_add(&rig->agent, QUANTUM, 40))->fec_mode = REED_SOLOMON;
	for (unsigned sweep = 0; sweep < 7; sweep++) {
		rig_sweeps(rig, 1);
		assert_true(rig->collector.store.now->duration_ns < 50 * IBPM_MS);
		if (sweep < 4)
			rig_update_topology(rig);
	}
	assert_true(rig_record(rig, last, 40)->port.valid & FEC);
	assert_int_equal(rig->smps.most_in_flight, 1);
	assert_int_equal(rig->smps.wrong_keys + rig->smps.sets, 0);
	assert_in_range(rig->smps.by_attribute[PORT_INFO_EXTENDED], 800, 820);
}

TEST(a_mode_that_changed_while_ibpm_was_away_gives_no_false_rise)
{
	struct device *device = add_with(IBPM_SPEED_EDR, REED_SOLOMON);

	rig_sweeps(rig, 2);
	rig_stop(rig, true);
	device->fec_mode = FIRE_CODE;
	device->ports->counters[UNCORRECTABLE].narrow = 900;
	rig_sweeps(rig, 3);
	assert_true(port(device)->valid & IBPM_BIT(UNCORRECTABLE));
	assert_int_equal(total(device, UNCORRECTABLE), 10);
}

TEST(totals_that_can_no_longer_be_read_do_not_pass_for_free_of_errors)
{
	struct device *untold = add_with(IBPM_SPEED_NDR, REED_SOLOMON);
	struct device *slowed = add_with(IBPM_SPEED_NDR, REED_SOLOMON);
	struct device *sound = add_with(IBPM_SPEED_NDR, REED_SOLOMON);

	rig->options = "ibpm.interval=10s";
	rig_sweeps(rig, 2);
	rig_stop(rig, true);
	untold->fec_mode = NO_PORT_INFO_EXTENDED;
	slowed->speed = IBPM_SPEED_QDR;
	rig_sweeps(rig, 36);
	assert_false((port(untold)->valid | port(slowed)->valid) & FEC);
	assert_int_equal(port(sound)->valid & FEC, FEC);
	assert_int_equal(port(sound)->lower_bound, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(the_layout_is_that_of_the_mode_whatever_the_speed),
		RIG_TEST(the_counters_are_read_each_minute_and_the_mode_each_hour),
		RIG_TEST(a_link_that_returns_in_another_mode_gives_no_false_rise),
		RIG_TEST(modes_are_asked_for_one_at_a_time_with_the_key_and_hold_up_no_sweep),
		RIG_TEST(a_mode_that_changed_while_ibpm_was_away_gives_no_false_rise),
		RIG_TEST(totals_that_can_no_longer_be_read_do_not_pass_for_free_of_errors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
