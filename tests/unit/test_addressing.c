/* SPDX-License-Identifier: BSD-2-Clause */
/* Reaching the right port, and believing only the right reply. */
#include "tests/unit/fixture.h"

#define SYMBOLS IBPM_SYMBOL_ERRORS

TEST(no_bad_reply_becomes_a_count)
{
	struct device *hca = add(QUANTUM);
	const unsigned attributes[] = { PORT_COUNTERS, PORT_COUNTERS_EXTENDED };
	uint64_t truth = 0;

	rig_sweeps(rig, 1);
	for (enum fate fate = REQUEST_LOST; fate <= BAD_STATUS; fate++) {
		for (unsigned i = 0; i < 10; i++) {
			mishap = (struct mishap){ fate, 1 + i / 2, attributes[i % 2], false };
			count(hca, SYMBOLS, 8);
			truth += 8;
			rig_sweeps(rig, 20);
			assert_int_equal(mishap.times, 0);
			assert_int_equal(total(hca, SYMBOLS), truth);
			assert_int_equal(total(hca, IBPM_XMIT_BYTES), 0);
		}
	}
	assert_int_equal(rig->agent.sets + rig->agent.refused_tids, 0);
	assert_int_equal(rig->events[IBPM_EVENT_COUNTER_RESET], 0);
}

TEST(the_path_sl_and_the_default_pkey_are_used)
{
	struct device *hca = add(CONNECTX);

	hca->sl = 5;
	rig->agent.pkeys[0] = 0x8001;
	rig->agent.pkeys[2] = 0xffff;
	rig_sweeps(rig, 1);
	assert_false(port(hca)->stale);
	rig->agent.pkeys[2] = 0;
	rig->agent.pkeys[1] = 0xffff;
	rig_update_topology(rig);
	rig_sweeps(rig, 1);
	assert_false(port(hca)->stale);
}

TEST(without_the_default_pkey_nothing_is_sent_and_the_cause_is_named)
{
	struct device *hca = add(CONNECTX);
	struct ibpm_error error;

	rig->agent.pkeys[0] = 0x8001;
	assert_false(rig_sweep(rig));
	assert_int_equal(ibpm_collector_configure(&rig->collector, &error), -1);
	assert_non_null(strstr(error.text, "no P_Key of the default partition"));
	assert_int_equal(rig->agent.mads, 0);
	rig->agent.pkeys[3] = 0xffff;
	rig_sweeps(rig, 1);
	assert_false(port(hca)->stale);
}

TEST(a_limited_member_reads_the_full_ones_and_says_why_not_the_rest)
{
	struct device *full = agent_add(&rig->agent, QUANTUM, 4), *limited = add(CONNECTX);

	rig->options = "ibpm.interval=10s";
	rig->agent.pkeys[0] = 0x8001;
	rig->agent.pkeys[1] = 0x7fff;
	rig_sweeps(rig, 2);
	assert_false(port(full)->stale);
	assert_true(port(limited)->stale);
	assert_int_equal(times_logged("limited member of the default partition"), 1);
}

TEST(nothing_is_sent_to_a_lid_that_is_not_unicast)
{
	static const uint16_t lids[] = { 0, 0xc000, 0xfffe, 0xffff };

	for (size_t i = 0; i < IBPM_COUNT(lids); i++) {
		add(CONNECTX)->lid = lids[i];
		agent_add(&rig->agent, QUANTUM, 4)->lid = lids[i];
	}
	rig_sweeps(rig, 2);
	for (uint32_t i = 0; i < rig->agent.device_count; i++) {
		assert_int_equal(why_unread(rig->agent.devices[i]), IBPM_UNREAD_NO_LID);
		assert_int_equal(port(rig->agent.devices[i])->lid, 0);
	}
	assert_int_equal(rig->agent.mads, 0);
}

TEST(a_node_is_asked_only_once_it_has_an_active_link)
{
	struct device *devices[] = { add(CONNECTX), agent_add(&rig->agent, QUANTUM, 4) };

	rig_start(rig);
	for (uint8_t link = IBPM_PORT_INIT; link <= IBPM_PORT_ACTIVE; link++) {
		assert_int_equal(rig->agent.mads, 0);
		devices[0]->state = devices[1]->state = link;
		rig_update_topology(rig);
		assert_false(ibpm_unread_is_failure(why_unread(devices[0])));
		rig_sweeps(rig, 2);
		for (size_t i = 0; i < IBPM_COUNT(devices); i++)
			assert_int_equal(why_unread(devices[i]), link == IBPM_PORT_ACTIVE
									 ? IBPM_UNREAD_NO
									 : IBPM_UNREAD_NOT_ACTIVE);
	}
}

TEST(a_failed_send_is_shown_and_not_blamed_on_the_node)
{
	struct device *hca = add(CONNECTX);

	rig_sweeps(rig, 1);
	mishap = (struct mishap){ .fate = SEND_REFUSED, .times = 1 };
	rig_sweeps(rig, 1);
	assert_int_equal(rig->collector.last.unsent, 1);
	assert_false(port(hca)->stale);
	mishap.times = 10;
	rig_sweeps(rig, 5);
	assert_int_equal(rig->collector.last.unsent, 2);
	assert_int_equal(why_unread(hca), IBPM_UNREAD_NOT_SENT);
	assert_int_equal(times_logged("could not send some MADs: Cannot allocate memory"), 1);
	assert_int_equal(rig->events[IBPM_EVENT_NODE_SILENT], 0);
	rig_sweeps(rig, 1);
	assert_false(port(hca)->stale);
	assert_string_equal(rig->collector.send_fault.text, "");
}

static struct device *add_redirecting(void)
{
	struct device *hca = add(CONNECTX);

	hca->redirect = (struct ibpm_address){ .qp = 0x123456, .lid = 77, .sl = 3 };
	hca->redirect_pkey = 0x8042;
	agent_route(&rig->agent, 77, hca);
	return hca;
}

TEST(a_redirect_is_followed_and_remembered)
{
	struct device *hca = add_redirecting();

	rig->agent.pkeys[3] = 0x8042;
	count(hca, SYMBOLS, 50000);
	rig_sweeps(rig, 2);
	assert_int_equal(total(hca, SYMBOLS), 50000);
	assert_int_equal(hca->ports->counters[SYMBOLS].narrow, 0);
	assert_int_equal(rig->collector.last.mads, 2);
}

TEST(a_redirect_to_a_foreign_pkey_is_not_followed)
{
	struct device *hca = add_redirecting();

	rig_sweeps(rig, 1);
	assert_int_equal(rig->agent.mads, 1);
	assert_int_equal(port(hca)->valid, 0);
}

TEST(a_redirect_loop_ends)
{
	struct device *hca = add(CONNECTX);

	hca->redirect = (struct ibpm_address){ .qp = 1, .lid = hca->lid };
	hca->redirect_pkey = 0xffff;
	rig_sweeps(rig, 1);
	assert_int_equal(rig->agent.mads, 4);
	assert_int_equal(port(hca)->valid, 0);
}

TEST(a_moved_lid_credits_and_clears_no_other_port)
{
	struct device *a = add(CONNECTX), *b = add(CONNECTX);

	count(a, SYMBOLS, 5);
	rig_sweeps(rig, 1);
	count(b, SYMBOLS, 50000);
	agent_route(&rig->agent, a->lid = 2, a);
	agent_route(&rig->agent, b->lid = 1, b);
	rig_sweeps(rig, 1);
	assert_int_equal(rig->collector.last.ports_missed, 2);
	assert_int_equal(rig->agent.sets, 0);
	rig_update_topology(rig);
	rig_sweeps(rig, 1);
	assert_int_equal(total(a, SYMBOLS), 5);
	assert_int_equal(total(b, SYMBOLS), 50000);
}

TEST(a_reading_waits_until_its_lid_can_be_checked)
{
	struct device *hca = add(CONNECTX);

	count(hca, SYMBOLS, 5);
	rig->lids_unknown = true;
	rig_sweeps(rig, 2);
	assert_int_equal(port(hca)->valid, 0);
	assert_in_range(rig->agent.receives, 1, 500);
	rig->lids_unknown = false;
	rig_sweeps(rig, 1);
	assert_int_equal(total(hca, SYMBOLS), 5);
}

TEST(a_switch_may_have_254_ports)
{
	struct device *device = agent_add(&rig->agent, QUANTUM, 254);

	for (unsigned number = 1; number <= 254; number++)
		device_count(device, device_port(device, number), SYMBOLS, number);
	rig_sweeps(rig, 1);
	for (unsigned number = 1; number <= 254; number++)
		assert_int_equal(rig_record(rig, device, number)->totals[SYMBOLS], number);
	assert_int_equal(rig->agent.by_attribute[CLASS_PORT_INFO], 1);
}

TEST(equal_names_without_a_terminator_stay_apart)
{
	struct device *twins[] = { add(CONNECTX), add(CONNECTX) };

	for (unsigned i = 0; i < 2; i++) {
		memset(twins[i]->description, 'x', sizeof(twins[i]->description));
		count(twins[i], SYMBOLS, i + 1);
	}
	rig_sweeps(rig, 1);
	for (unsigned i = 0; i < 2; i++) {
		assert_int_equal(strlen(rig->collector.store.nodes[i].name), 64);
		assert_int_equal(total(twins[i], SYMBOLS), i + 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(no_bad_reply_becomes_a_count),
		RIG_TEST(the_path_sl_and_the_default_pkey_are_used),
		RIG_TEST(without_the_default_pkey_nothing_is_sent_and_the_cause_is_named),
		RIG_TEST(a_limited_member_reads_the_full_ones_and_says_why_not_the_rest),
		RIG_TEST(nothing_is_sent_to_a_lid_that_is_not_unicast),
		RIG_TEST(a_node_is_asked_only_once_it_has_an_active_link),
		RIG_TEST(a_failed_send_is_shown_and_not_blamed_on_the_node),
		RIG_TEST(a_redirect_is_followed_and_remembered),
		RIG_TEST(a_redirect_to_a_foreign_pkey_is_not_followed),
		RIG_TEST(a_redirect_loop_ends),
		RIG_TEST(a_moved_lid_credits_and_clears_no_other_port),
		RIG_TEST(a_reading_waits_until_its_lid_can_be_checked),
		RIG_TEST(a_switch_may_have_254_ports),
		RIG_TEST(equal_names_without_a_terminator_stay_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
