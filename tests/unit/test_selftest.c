/* SPDX-License-Identifier: BSD-2-Clause */
/* The self-test's findings, on devices that ibsim cannot show. */
#include <stdlib.h>

#include "perfmgr/selftest/selftest.h"
#include "tests/unit/fixture.h"

static char report[1 << 15];
static struct ibpm_error error;

static struct ibpm_transport *open_agent(__attribute__((unused)) void *context,
					 enum ibpm_mad_class class,
					 __attribute__((unused)) struct ibpm_error *ignored)
{
	return class == IBPM_SMP_CLASS ? &rig->smps.transport : &rig->agent.transport;
}

static int run(void)
{
	json_t *options = ibpm_options_read(&(struct ibpm_option_source){ 0 }, &error);
	struct ibpm_topology *topology = agent_topology(&rig->agent);
	const struct ibpm_selftest test = { .topology = topology,
					    .options = options,
					    .open = open_agent,
					    .report = fmemopen(report, sizeof(report), "w") };
	int64_t began_ns = rig->agent.now_ns;
	int result = ibpm_selftest_run(&test, &error);

	fclose(test.report);
	ibpm_topology_destroy(topology);
	json_decref(options);
	assert_int_equal(rig->agent.sets + rig->smps.sets + rig->agent.misaddressed, 0);
	assert_in_range(rig->agent.most_in_flight, 0, 1);
	assert_in_range(rig->agent.now_ns - began_ns, 0, 50 * IBPM_SECOND);
	return result;
}

static void assert_says(const char *text)
{
	if (!strstr(report, text))
		fail_msg("\"%s\" is not in:\n%s", text, report);
}

static struct device *add_switch(enum model model)
{
	struct device *device = agent_add(&rig->agent, model, 8);

	count(device, IBPM_XMIT_BYTES, 5000);
	count(device, IBPM_LINK_DOWNED, 3);
	return device;
}

TEST(a_sound_fabric_passes)
{
	struct device *device = add_switch(QUANTUM);

	device->tick = 7;
	device->fec_mode = REED_SOLOMON;
	for (unsigned i = 0; i < 100; i++)
		add(CONNECTX);
	assert_int_equal(run(), 1);
	assert_says("switch with vendor 0x0002c9, device 0x0004: asked 1 of 1, read 1");
	assert_says("hca with vendor 0x0002c9, device 0x0002: asked 8 of 100, read 8");
	assert_says("agree with the narrow ones: xmit_bytes, link_downed\n");
	assert_says("can be trusted");
	assert_says("a tick is 8 symbol times");
	assert_says("FEC mode 2\n");
	assert_says("PortRcvErrorDetails         not supported");
	assert_says("median 0.05 ms");
	assert_says("would stick.\n\nibpm can work here.\n");
}

TEST(wide_errors_that_stay_at_zero_call_for_clearing)
{
	struct device *hca = add(CONNECTX_7);

	count(hca, IBPM_SYMBOL_ERRORS, 70000);
	hca->ports->counters[IBPM_RCV_ERRORS].wide = UINT64_MAX - 39;
	assert_int_equal(run(), 1);
	assert_says("at 0 where the narrow one is not: symbol_errors\n");
	assert_says("impossibly high: rcv_errors\n");
	assert_says("would stick");
	assert_int_equal(hca->ports->counters[IBPM_SYMBOL_ERRORS].narrow, UINT16_MAX);
}

TEST(a_full_narrow_counter_with_a_twin_is_no_disagreement)
{
	count(add(QUANTUM), IBPM_XMIT_BYTES, UINT64_C(1) << 40);
	assert_int_equal(run(), 1);
	assert_says("is full or was cleared: xmit_bytes\n");
	assert_says("as all seen here do");
}

TEST(a_device_without_wide_counters_calls_for_clearing)
{
	add(NARROW_ONLY);
	assert_int_equal(run(), 1);
	assert_says("Wide counters  none\n");
	assert_says("would stick");
}

TEST(a_full_sum_is_harmless_and_a_low_one_is_not)
{
	struct device *device = add_switch(QUANTUM);

	device_count(device, device_port(device, 2), IBPM_LINK_DOWNED, 254);
	assert_int_equal(run(), 1);
	assert_says("are full");
	assert_null(strstr(report, "switch_sums"));
	device->sum_top = 100;
	assert_int_equal(run(), 1);
	assert_says("CANNOT BE TRUSTED");
	assert_says("switch_sums=off");
}

TEST(slow_agents_are_measured_within_a_minute)
{
	for (unsigned i = 0; i < 8; i++)
		agent_add(&rig->agent, QUANTUM, 64)->service_ns = 600 * IBPM_MS;
	add(CONNECTX);
	assert_int_equal(run(), 1);
	assert_says("median 600.00 ms");
	assert_says("device 0x0002: asked 1 of 1, read 1");
	assert_says("timeout=");
	assert_says("max_reply_time=2s");
	assert_says("interval=154s");
}

TEST(silent_hcas_are_a_warning_and_silent_switches_a_failure)
{
	struct device *device = add_switch(QUANTUM);

	add(CONNECTX)->silent = true;
	assert_int_equal(run(), 1);
	assert_says("Warning: hca with vendor 0x0002c9, device 0x0002: none gives its counters");
	assert_says("ignore_hcas=on");
	device->silent = true;
	assert_int_equal(run(), 0);
	assert_says("Problem: switch");
	assert_says("ibpm cannot work");
}

TEST(a_wrong_m_key_a_missing_pkey_and_dead_wide_traffic_fail)
{
	struct device *device = add_switch(QUANTUM);

	rig->smps.m_key = 5;
	assert_int_equal(run(), 0);
	assert_says("check m_key");
	rig->smps.m_key = 0;
	device->ports->counters[IBPM_XMIT_BYTES].wide = 0;
	assert_int_equal(run(), 0);
	assert_says("would show no traffic");
	rig->agent.pkeys[0] = 0x8001;
	assert_int_equal(run(), -1);
	assert_non_null(strstr(error.text, "no P_Key"));
}

TEST(ports_that_are_not_ready_are_not_asked)
{
	add(CONNECTX)->lid = 0xffff;
	add(CONNECTX)->state = IBPM_PORT_INIT;
	assert_int_equal(run(), -1);
	assert_string_equal(error.text, "no port is active and has a LID");
}

TEST(ports_and_nodes_that_would_be_missed_are_a_warning)
{
	struct device *first = add_switch(QUANTUM), *second = add_switch(QUANTUM);

	second->ignores_smps = true;
	assert_int_equal(run(), 1);
	assert_says(
		"Warning: switch with vendor 0x0002c9, device 0x0004: some did not answer NodeInfo");
	second->ignores_smps = false;
	device_port(first, 5)->silent = true;
	assert_int_equal(run(), 1);
	assert_says("some ports did not give their counters");
}

TEST(wide_traffic_fails_if_impossible_and_not_if_another_tool_cleared_it)
{
	struct device *device = add_switch(QUANTUM);

	device->ports->counters[IBPM_XMIT_BYTES].wide = 0;
	device_port(device, 2)->counters[IBPM_XMIT_BYTES] =
		(struct device_counter){ .narrow = 900, .wide = 5 };
	mishap = (struct mishap){ REPLY_LOST, 2, PORT_COUNTERS_EXTENDED, false };
	assert_int_equal(run(), 1);
	assert_says("lower than the narrow one: xmit_bytes");
	for (unsigned number = 1; number <= 8; number++)
		device_port(device, number)->counters[IBPM_XMIT_BYTES].wide = UINT64_MAX;
	assert_int_equal(run(), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_sound_fabric_passes),
		RIG_TEST(wide_errors_that_stay_at_zero_call_for_clearing),
		RIG_TEST(a_full_narrow_counter_with_a_twin_is_no_disagreement),
		RIG_TEST(a_device_without_wide_counters_calls_for_clearing),
		RIG_TEST(a_full_sum_is_harmless_and_a_low_one_is_not),
		RIG_TEST(slow_agents_are_measured_within_a_minute),
		RIG_TEST(silent_hcas_are_a_warning_and_silent_switches_a_failure),
		RIG_TEST(a_wrong_m_key_a_missing_pkey_and_dead_wide_traffic_fail),
		RIG_TEST(ports_that_are_not_ready_are_not_asked),
		RIG_TEST(ports_and_nodes_that_would_be_missed_are_a_warning),
		RIG_TEST(wide_traffic_fails_if_impossible_and_not_if_another_tool_cleared_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
