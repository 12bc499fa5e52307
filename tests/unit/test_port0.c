/* SPDX-License-Identifier: BSD-2-Clause */
/* A switch's port 0, which the option switch_port0 adds. */
#include "common/snapshot/check.h"
#include "tests/unit/fixture.h"

#define DROPPED IBPM_VL15_DROPPED

static struct device *add_managed(void)
{
	struct device *device = agent_add(&rig->agent, SWITCH_IB, 8);

	device->port0 = agent_allocate(1, sizeof(*device->port0));
	rig->options = "ibpm.switch_port0=on";
	return device;
}

static const struct ibpm_record *port0(const struct device *device)
{
	uint32_t index = ibpm_port0_find(rig->collector.store.now, device->guid);

	return index == IBPM_NO_PORT ? NULL : &rig->collector.store.records[index];
}

TEST(it_is_read_only_if_asked_for_and_enhanced)
{
	struct device *managed = add_managed(), *base = agent_add(&rig->agent, SWITCH_IB, 8);
	const struct ibpm_snapshot *now;
	struct ibpm_error error;

	device_count(managed, managed->port0, DROPPED, 12);
	rig_sweeps(rig, 1);
	now = rig->collector.store.now;
	assert_int_equal(port0(managed)->totals[DROPPED], 12);
	assert_false(port0(managed)->port.stale);
	assert_null(port0(base));
	assert_int_equal(now->port_count, 16);
	assert_int_equal(now->ports_linked, 16);
	assert_int_equal(ibpm_snapshot_check(now, now->size, &error), 0);

	rig_stop(rig, true);
	rig->options = NULL;
	rig_sweeps(rig, 1);
	assert_null(port0(managed));
}

TEST(its_total_outlasts_a_clear_by_others_a_new_topology_and_a_kill)
{
	struct device *device = add_managed();

	device_count(device, device->port0, DROPPED, 12);
	rig_sweeps(rig, 1);
	device_clear(device, device->port0, IBPM_BIT(DROPPED), NARROW);
	device_count(device, device->port0, DROPPED, 3);
	add(CONNECTX);
	rig_update_topology(rig);
	rig_sweeps(rig, 1);
	rig_stop(rig, false);
	device_count(device, device->port0, DROPPED, 5);
	rig_sweeps(rig, 1);
	assert_int_equal(port0(device)->totals[DROPPED], 20);
	assert_int_equal(port0(device)->port.lower_bound, 0);
}

TEST(it_is_never_cleared_and_says_when_it_has_stuck)
{
	struct device *device = add_managed();

	device_count(device, device->port0, DROPPED, 70000);
	rig_sweeps(rig, 3);
	assert_int_equal(rig->events[IBPM_EVENT_COUNTER_STUCK], 0);
	assert_int_equal(rig->agent.sets, 0);
	assert_int_equal(port0(device)->port.lower_bound, IBPM_BIT(DROPPED));
}

TEST(a_silent_one_does_not_make_its_switch_silent)
{
	struct device *device = add_managed();

	device->port0->silent = true;
	rig_sweeps(rig, 6);
	assert_true(port0(device)->port.stale);
	assert_int_equal(rig->collector.last.ports_missed + rig->collector.last.silent_nodes, 0);
	assert_int_equal(rig->events[IBPM_EVENT_NODE_SILENT], 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(it_is_read_only_if_asked_for_and_enhanced),
		RIG_TEST(its_total_outlasts_a_clear_by_others_a_new_topology_and_a_kill),
		RIG_TEST(it_is_never_cleared_and_says_when_it_has_stuck),
		RIG_TEST(a_silent_one_does_not_make_its_switch_silent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
