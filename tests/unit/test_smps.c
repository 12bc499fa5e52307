/* SPDX-License-Identifier: BSD-2-Clause */
/* What sends SMPs: ibpmd's check of LIDs, and the check of speeds. */
#include <stdlib.h>

#include "perfmgr/hosts/daemon/lid_check.h"
#include "perfmgr/manager/topology_feed.h"
#include "perfmgr/topology/link.h"
#include "tests/unit/fixture.h"

static struct ibpm_lid_check *lid_check;

static enum ibpm_lid_owner ask_node(uint64_t port_guid, uint16_t lid)
{
	return ibpm_lid_check(lid_check, port_guid, lid);
}

static void start_as_ibpmd(unsigned hcas)
{
	struct ibpm_error error;

	while (hcas--)
		add(SHARED_WIDE_ERRORS);
	rig->check_lid = ask_node;
	rig_start(rig);
	assert_int_equal(ibpm_smps_open(&rig->collector.smps, &error), 0);
	free(lid_check);
	lid_check = ibpm_lid_check_create(&rig->collector.smps);
}

TEST(the_lid_check_keeps_two_in_flight_and_sends_the_key)
{
	rig->smps.m_key = 0xfedcba9876543210;
	start_as_ibpmd(500);
	rig_sweeps(rig, 2);
	assert_int_equal(rig->collector.last.ports_missed, 0);
	assert_int_equal(rig->smps.most_in_flight, 2);
	assert_int_equal(rig->smps.wrong_keys + rig->smps.sets, 0);
}

TEST(max_smps_raises_that_to_four)
{
	rig->options = "ibpm.max_smps=4";
	start_as_ibpmd(500);
	rig_sweeps(rig, 1);
	assert_int_equal(rig->smps.most_in_flight, 4);
}

TEST(lids_that_never_answer_do_not_starve_the_rest)
{
	rig->options = "ibpm.interval=10s";
	start_as_ibpmd(500);
	for (unsigned i = 0; i < 500; i += 5)
		rig->agent.devices[i]->ignores_smps = true;
	/* Each costs 400 ms once, two at a time. */
	rig_sweeps(rig, 4);
	for (unsigned sweep = 0; sweep < 20; sweep++) {
		rig_sweeps(rig, 1);
		assert_int_equal(rig->collector.last.ports_missed, 100);
	}
	for (unsigned i = 0; i < 500; i += 5)
		rig->agent.devices[i]->ignores_smps = false;
	rig_sweeps(rig, 5);
	assert_int_equal(rig->collector.last.ports_missed, 0);
}

static struct ibpm_topology_feed feed;

/*
 * An HCA is cabled to a leaf's port 1, and the leaf's port 2 to a spine's. All three have extended
 * speeds, and the switches do not say which.
 */
static void offer_topology(void)
{
	static const uint8_t capable[64] = { [22] = 0x40 };
	static const uint8_t as_qdr[64] = { [30] = 2, [31] = 2, [32] = 0x74, [35] = 0x40 };
	static const uint8_t cables[][2] = { { 0, 1 }, { 2, 4 } };
	struct ibpm_topology *topology = agent_topology(&rig->agent);
	const uint8_t node_of_port[] = { 0, 1, 1, 2, 2 };

	for (size_t i = 0; i < 2 * IBPM_COUNT(cables); i++) {
		unsigned here = cables[i / 2][i % 2], there = cables[i / 2][!(i % 2)];
		struct ibpm_topology_port *port = &topology->ports[here];

		port->peer_guid = topology->nodes[node_of_port[there]].guid;
		port->peer_number = topology->ports[there].number;
		if (here || port->link.speed == IBPM_SPEED_QDR) {
			port->link = ibpm_link_decode(as_qdr, capable, false, false);
			port->may_withhold = ibpm_link_may_withhold(as_qdr, capable);
		}
	}
	ibpm_topology_feed_set_topology(&feed, topology);
}

static void update_store(void)
{
	struct ibpm_error error;

	assert_int_equal(ibpm_topology_feed_update(&feed, &rig->collector, NULL, &error), 0);
}

static void check_speeds(void)
{
	ibpm_speed_check_ask(&feed.speeds, &rig->collector.smps);
	rig_sweeps(rig, 4);
	update_store();
}

static struct device *add_fabric(uint8_t speed)
{
	add(SHARED_WIDE_ERRORS)->speed = speed;
	agent_add(&rig->agent, SWITCH_IB, 2)->speed = speed;
	agent_add(&rig->agent, SWITCH_IB, 2)->speed = speed;
	rig_start(rig);
	/* The store is to hear of this fabric from the feed first. */
	ibpm_store_release(&rig->collector.store);
	assert_int_equal(ibpm_store_init(&rig->collector.store, 0, 0, 0, ibpm_sweeper_note_size()),
			 0);
	ibpm_topology_feed_release(&feed);
	feed = (struct ibpm_topology_feed){ 0 };
	offer_topology();
	update_store();
	return rig->agent.devices[1];
}

static unsigned speed_of(const struct device *device, unsigned number)
{
	return rig_record(rig, device, number)->port.link.speed;
}

TEST(a_withheld_speed_is_asked_for_and_never_shown_as_qdr)
{
	const struct device *leaf = add_fabric(IBPM_SPEED_EDR);

	assert_int_equal(speed_of(leaf, 1), IBPM_SPEED_EDR);
	assert_int_equal(speed_of(leaf, 2), IBPM_SPEED_UNKNOWN);
	check_speeds();
	assert_int_equal(speed_of(leaf, 2), IBPM_SPEED_EDR);
	assert_int_equal(rig_record(rig, leaf, 2)->port.link.bytes_per_s, 12500000000);
	assert_int_equal(rig->smps.by_attribute[PORT_INFO], 3);
	assert_int_equal(rig->smps.most_in_flight, 1);

	offer_topology();
	update_store();
	assert_int_equal(speed_of(leaf, 2), IBPM_SPEED_EDR);
	check_speeds();
	assert_int_equal(rig->events[IBPM_EVENT_LINK_CHANGED], 0);
}

TEST(a_link_that_really_slows_down_is_still_seen)
{
	struct device *leaf = add_fabric(IBPM_SPEED_EDR);

	check_speeds();
	leaf->speed = rig->agent.devices[2]->speed = IBPM_SPEED_QDR;
	offer_topology();
	update_store();
	check_speeds();
	assert_int_equal(speed_of(leaf, 2), IBPM_SPEED_QDR);
	assert_int_equal(rig->last_events[IBPM_EVENT_LINK_CHANGED].severity, IBPM_WARNING);
}

TEST(a_fabric_whose_ends_agree_is_sent_no_smp)
{
	const struct device *leaf = add_fabric(IBPM_SPEED_QDR);

	check_speeds();
	assert_int_equal(speed_of(leaf, 2), IBPM_SPEED_QDR);
	assert_int_equal(rig->smps.most_in_flight, 0);
}

TEST(a_port_that_did_not_tell_its_speed_is_asked_again)
{
	struct device *leaf = add_fabric(IBPM_SPEED_EDR), *spine = rig->agent.devices[2];

	leaf->ignores_smps = true;
	check_speeds();
	assert_int_equal(speed_of(leaf, 2), IBPM_SPEED_EDR); /* the spine has told */

	leaf->speed = spine->speed = IBPM_SPEED_QDR;
	spine->ignores_smps = true;
	offer_topology();
	check_speeds();
	leaf->ignores_smps = false;
	rig_sweeps(rig, 60);
	check_speeds();
	assert_int_equal(speed_of(leaf, 2), IBPM_SPEED_QDR);
	assert_int_equal(speed_of(spine, 2), IBPM_SPEED_QDR);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(the_lid_check_keeps_two_in_flight_and_sends_the_key),
		RIG_TEST(max_smps_raises_that_to_four),
		RIG_TEST(lids_that_never_answer_do_not_starve_the_rest),
		RIG_TEST(a_withheld_speed_is_asked_for_and_never_shown_as_qdr),
		RIG_TEST(a_link_that_really_slows_down_is_still_seen),
		RIG_TEST(a_fabric_whose_ends_agree_is_sent_no_smp),
		RIG_TEST(a_port_that_did_not_tell_its_speed_is_asked_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
