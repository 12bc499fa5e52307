/* SPDX-License-Identifier: BSD-2-Clause */
/* Deadlines, silent nodes and the limits on MADs in flight. */
#include "tests/unit/fixture.h"

static const struct ibpm_sweep_result *last(void)
{
	return &rig->collector.last;
}

static void add_many(unsigned nodes, unsigned ports)
{
	while (nodes--)
		agent_add(&rig->agent, ports > 1 ? QUANTUM : CONNECTX, ports);
}

TEST(both_limits_in_flight_are_reached_and_kept)
{
	rig->options = "ibpm.max_outstanding=16 ibpm.max_per_node=3 ibpm.switch_sums=off";
	add_many(6, 36);
	rig_sweeps(rig, 2);
	assert_int_equal(rig->agent.most_in_flight, 16);
	assert_int_equal(rig->agent.devices[0]->most_in_flight, 3);
	for (unsigned i = 0; i < 6; i++)
		assert_in_range(rig->agent.devices[i]->most_in_flight, 1, 3);
	assert_int_equal(last()->mads, 2 * 6 * 36);
}

static void silence_every_20th(bool silent)
{
	for (unsigned i = 0; i < 5000; i += 20)
		rig->agent.devices[i]->silent = silent;
}

TEST(the_rest_keep_their_interval_when_250_of_5000_nodes_go_silent)
{
	const unsigned silent_ports = 10 * 36 + 240;

	add_many(200, 36);
	add_many(4800, 1);
	rig_sweeps(rig, 1);
	silence_every_20th(true);
	for (unsigned sweep = 1; sweep <= 40; sweep++) {
		rig_sweeps(rig, 1);
		assert_true(rig->collector.store.now->duration_ns <= 900 * IBPM_MS);
		assert_int_equal(last()->window, 64);
		if (sweep < 3)
			continue;
		assert_int_equal(last()->ports_missed, silent_ports);
		assert_false(last()->overrun);
	}
	assert_int_equal(last()->silent_nodes, 250);
	assert_int_equal(rig->events[IBPM_EVENT_NODE_SILENT], 250);
	silence_every_20th(false);
	rig_sweeps(rig, 32);
	assert_int_equal(last()->ports_missed, 0);
	assert_int_equal(times_logged("ports were missed"), 1);
	assert_int_equal(times_logged("all ports answer again"), 1);
	assert_int_equal(times_logged("sweeps overrun"), 1);
	assert_int_equal(times_logged("keep to the interval again"), 1);
}

TEST(back_off_is_capped_and_a_silent_port_keeps_its_time)
{
	struct device *hca = add(CONNECTX);
	int64_t read_ns;
	uint64_t mads;

	rig_sweeps(rig, 1);
	read_ns = port(hca)->mono_ns;
	hca->silent = true;
	rig_sweeps(rig, 100);
	mads = rig->agent.mads;
	rig_sweeps(rig, 310);
	assert_int_equal(rig->agent.mads - mads, 2 * 10);
	assert_true(port(hca)->stale);
	assert_int_equal(port(hca)->mono_ns, read_ns);
	hca->silent = false;
	rig_sweeps(rig, 31);
	assert_false(port(hca)->stale);
	assert_int_equal(rig->events[IBPM_EVENT_NODE_ANSWERS], 1);
}

TEST(the_window_shrinks_for_loss_and_recovers)
{
	add_many(20, 1);
	rig_sweeps(rig, 1);
	mishap = (struct mishap){ .fate = REPLY_LOST, .times = 1 };
	rig_sweeps(rig, 1);
	assert_int_equal(last()->window, 48);
	assert_int_equal(last()->ports_missed, 0);
	rig_sweeps(rig, 8);
	assert_int_equal(last()->window, 64);
}

TEST(sweeps_that_always_overrun_starve_no_port)
{
	rig->options = "ibpm.max_outstanding=2";
	rig->agent.latency_ns = 20 * IBPM_MS;
	add_many(2, 40);
	add_many(60, 1);
	rig_sweeps(rig, 20);
	assert_int_equal(rig->collector.store.now->overruns, 20);
	for (uint32_t i = 0; i < 140; i++)
		assert_true(rig->collector.store.records[i].port.mono_ns >
			    rig->agent.now_ns - 8 * IBPM_SECOND);
}

TEST(dead_ports_on_a_live_switch_do_not_keep_a_sweep_going)
{
	struct device *device = agent_add(&rig->agent, QUANTUM, 36);

	rig_sweeps(rig, 1);
	device_port(device, 9)->silent = device_port(device, 10)->silent = true;
	for (unsigned i = 0; i < 5; i++) {
		rig_sweeps(rig, 1);
		assert_false(last()->overrun);
		assert_int_equal(last()->ports_missed, 2);
		assert_in_range(last()->mads, 36, 2 * 36 + 1);
	}
}

TEST(a_probe_of_one_port_does_not_lose_its_sibling)
{
	struct device *first = add(CONNECTX), *second = add(CONNECTX);

	rig->options = "ibpm.max_per_node=1 ibpm.interval=2s";
	second->guid = first->guid;
	second->first_number = 2;
	first->silent = true;
	for (unsigned i = 0; i < 10; i++) {
		rig_sweeps(rig, 1);
		assert_false(port(second)->stale);
	}
}

TEST(a_port_in_the_middle_of_a_visit_is_not_missed)
{
	struct device *hca = add(SIMULATED);

	rig->options = "ibpm.timeout=600ms";
	hca->model.quirks = DROPS_UNKNOWN;
	rig_sweeps(rig, 1);
	count(hca, IBPM_RCV_ERRORS, 1);
	rig_sweeps(rig, 1);
	count(hca, IBPM_SYMBOL_ERRORS, 1);
	rig_sweeps(rig, 1);
	assert_int_equal(last()->ports_missed, 0);
	assert_int_equal(total(hca, IBPM_SYMBOL_ERRORS), 1);
}

TEST(an_agent_that_takes_most_of_a_second_is_read_in_the_first_sweep)
{
	rig->options = "ibpm.interval=10s";
	for (int64_t ms = 150; ms < 500; ms += 25) {
		struct device *hca = add(CONNECTX);

		hca->service_ns = ms * IBPM_MS;
		count(hca, IBPM_SYMBOL_ERRORS, (uint64_t)ms);
	}
	add(CONNECTX)->service_ns = 900 * IBPM_MS;
	for (unsigned sweep = 0; sweep < 3; sweep++) {
		rig_sweeps(rig, 1);
		assert_int_equal(last()->ports_missed, 0);
	}
	assert_int_equal(total(rig->agent.devices[4], IBPM_SYMBOL_ERRORS), 250);
	/* Once an agent is known to be slow, it is not asked twice. */
	assert_int_equal(last()->mads, 2 * rig->agent.device_count);
	assert_int_equal(rig->agent.refused_tids, 0);
}

TEST(with_a_short_interval_a_slow_agent_is_found_by_its_probe)
{
	struct device *hca = add(CONNECTX);

	rig->options = "ibpm.interval=3s";
	hca->service_ns = 450 * IBPM_MS;
	rig_sweeps(rig, 1);
	assert_true(port(hca)->stale);
	rig_sweeps(rig, 2);
	for (unsigned sweep = 0; sweep < 5; sweep++) {
		assert_false(port(hca)->stale);
		rig_sweeps(rig, 1);
	}
	assert_int_equal(rig->events[IBPM_EVENT_NODE_SILENT], 0);
}

TEST(max_reply_time_says_when_to_give_up)
{
	struct device *hca = add(CONNECTX);

	rig->options = "ibpm.interval=10s ibpm.max_reply_time=500ms";
	hca->service_ns = 600 * IBPM_MS;
	rig_sweeps(rig, 1);
	assert_int_equal(why_unread(hca), IBPM_UNREAD_NO_ANSWER);
	assert_int_equal(rig->collector.store.now->duration_ns, 500 * IBPM_MS);
	assert_int_equal(rig->agent.mads, 2);
}

TEST(a_lost_packet_does_not_make_an_agent_slow)
{
	struct device *hca = add(CONNECTX);

	rig_sweeps(rig, 1);
	mishap = (struct mishap){ REPLY_LOST, 1, PORT_COUNTERS_EXTENDED, false };
	rig_sweeps(rig, 1);
	mishap = (struct mishap){ REPLY_LOST, 1, PORT_COUNTERS, false };
	rig_sweeps(rig, 1);
	assert_false(port(hca)->stale);
	assert_true(rig->collector.store.now->duration_ns < 210 * IBPM_MS);
}

TEST(agents_that_serve_one_request_at_a_time_all_work_at_once)
{
	rig->options = "ibpm.max_outstanding=8 ibpm.switch_sums=off";
	for (int i = 0; i < 15; i++)
		agent_add(&rig->agent, QUANTUM, 10)->service_ns = i < 14 ? IBPM_MS : 2 * IBPM_MS;
	rig_sweeps(rig, 3);
	/* 20 requests each: the slowest from the start, and the others in two turns of seven. */
	assert_in_range(rig->collector.store.now->duration_ns, 40 * IBPM_MS, 42 * IBPM_MS);
	assert_int_equal(rig->collector.last.ports_missed, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(both_limits_in_flight_are_reached_and_kept),
		RIG_TEST(the_rest_keep_their_interval_when_250_of_5000_nodes_go_silent),
		RIG_TEST(back_off_is_capped_and_a_silent_port_keeps_its_time),
		RIG_TEST(the_window_shrinks_for_loss_and_recovers),
		RIG_TEST(sweeps_that_always_overrun_starve_no_port),
		RIG_TEST(dead_ports_on_a_live_switch_do_not_keep_a_sweep_going),
		RIG_TEST(a_probe_of_one_port_does_not_lose_its_sibling),
		RIG_TEST(a_port_in_the_middle_of_a_visit_is_not_missed),
		RIG_TEST(an_agent_that_takes_most_of_a_second_is_read_in_the_first_sweep),
		RIG_TEST(with_a_short_interval_a_slow_agent_is_found_by_its_probe),
		RIG_TEST(max_reply_time_says_when_to_give_up),
		RIG_TEST(a_lost_packet_does_not_make_an_agent_slow),
		RIG_TEST(agents_that_serve_one_request_at_a_time_all_work_at_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
