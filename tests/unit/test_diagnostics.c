/* SPDX-License-Identifier: BSD-2-Clause */
/* When diagnostics ask, on the virtual clock. The system tests have the replies' fields. */
#include <stdlib.h>

#include <ibpm/diagnostics.h>
#include <ibpm/incidents.h>

#include "tests/unit/fixture.h"

#define ON "ibpm.diagnostics=on ibpm.interval=10s "
#define SWEEPS_AN_INTERVAL 90
#define PPCNT 0x5008
#define PLIB 0x500a
#define MOST_LIDS 600

enum manner {
	ANSWERS,
	IS_SILENT,
	LACKS_THE_CLASS,
	LACKS_THE_PHY,
	IS_BUSY,
};

static struct {
	enum manner manner;
	unsigned mads, visits;
	int64_t visited_ns;
} nodes[MOST_LIDS];

static unsigned sent_in_sweeps, sent_to_a_busy_node;

static void answer(const struct device *device, struct ibpm_packet *packet)
{
	enum manner manner = nodes[device->lid].manner;
	uint8_t *mad = packet->mad, *page = mad + 44;
	unsigned id = ibpm_get32(mad + 20);

	for (unsigned i = 0; i < rig->vendor.in_flight; i++)
		sent_to_a_busy_node += rig->vendor.pending[i].packet.lid == device->lid;
	sent_in_sweeps += rig->agent.in_flight > 0;
	nodes[device->lid].mads++;
	packet->timed_out = manner == IS_SILENT;
	mad[3] = 0x81;
	mad[5] = manner == LACKS_THE_CLASS		  ? 0x04
		 : manner == LACKS_THE_PHY && id == PPCNT ? 0x14
							  : manner == IS_BUSY && id;
	mad[161] = id ? 0 : 0x10;
	if (id == PLIB)
		mad[39] = mad[37];
	if (mad[43] == 3) {
		page[4] = 0x30;
		page[60] = 'S';
	}
	if (mad[43] == 6) {
		nodes[device->lid].visits++;
		nodes[device->lid].visited_ns = rig->agent.now_ns;
	}
}

static void begin(const char *options)
{
	memset(nodes, 0, sizeof(nodes));
	sent_in_sweeps = sent_to_a_busy_node = 0;
	rig->vendor.script = answer;
	rig->options = options;
}

static struct device *add_node(enum manner manner, unsigned ports)
{
	struct device *device = agent_add(&rig->agent, ports > 1 ? QUANTUM : CONNECTX_7, ports);

	nodes[device->lid].manner = manner;
	return device;
}

static struct ibpm_diagnostics_row row_of(const struct device *device)
{
	struct ibpm_diagnostics_row row;

	assert_true(ibpm_diagnostics_find(rig->table, device->guid, device->first_number, &row));
	return row;
}

static uint64_t all_mads(void)
{
	return rig->vendor.by_attribute[0x17] + rig->vendor.by_attribute[0x51];
}

TEST(off_it_opens_and_sends_nothing)
{
	begin("ibpm.interval=10s");
	add_node(ANSWERS, 8);
	rig_sweeps(rig, 2 * SWEEPS_AN_INTERVAL);
	assert_int_equal(rig->vendor_opens, 0);
	assert_int_equal(all_mads(), 0);
	assert_null(rig->table);
}

TEST(each_port_is_read_once_and_evenly_over_the_interval)
{
	unsigned visits = 0;

	begin(ON);
	for (unsigned i = 0; i < 10; i++)
		add_node(ANSWERS, 40);
	for (unsigned i = 0; i < 500; i++)
		add_node(ANSWERS, 1);
	rig_sweeps(rig, 1);
	for (unsigned tenth = 1; tenth <= 10; tenth++) {
		rig_sweeps(rig, SWEEPS_AN_INTERVAL / 10);
		visits = 0;
		for (unsigned lid = 1; lid <= 510; lid++)
			visits += nodes[lid].visits;
		assert_in_range(visits, 90 * tenth - 2, 90 * tenth + 2);
		assert_in_range(nodes[1].visits, 4 * tenth - 2, 4 * tenth + 2);
	}
	rig_sweeps(rig, 7);
	assert_int_equal(rig->table->row_count, 900);
	assert_int_equal(rig->vendor.sets, 0);
	assert_int_equal(sent_in_sweeps, 0);
}

TEST(few_are_in_flight_and_one_to_a_node)
{
	begin(ON "ibpm.diagnostics.interval=1s");
	for (unsigned i = 0; i < 40; i++)
		add_node(i % 2 ? ANSWERS : IS_SILENT, 8);
	rig_sweeps(rig, 3);
	assert_int_equal(rig->vendor.most_in_flight, 4);
	assert_int_equal(sent_to_a_busy_node, 0);
	assert_int_equal(sent_in_sweeps, 0);
}

static int64_t time_of_sweeps(unsigned count)
{
	int64_t began_ns = rig->due_ns, sweeping_ns = 0;

	for (unsigned i = 0; i < count; i++) {
		rig_sweeps(rig, 1);
		sweeping_ns += rig->collector.store.now->duration_ns;
	}
	assert_int_equal(rig->due_ns - began_ns, count * rig->collector.settings.interval_ns);
	return sweeping_ns;
}

TEST(sweeps_take_no_longer_and_start_no_later_with_questions_unanswered)
{
	int64_t without_ns;

	begin("ibpm.interval=1s");
	for (unsigned i = 0; i < 300; i++)
		add_node(IS_SILENT, 1);
	rig_sweeps(rig, 2 * IBPM_ROTATION_SWEEPS);
	without_ns = time_of_sweeps(IBPM_ROTATION_SWEEPS);
	rig->options = "ibpm.diagnostics=on ibpm.diagnostics.interval=1s";
	rig_reload(rig);
	assert_int_equal(time_of_sweeps(IBPM_ROTATION_SWEEPS), without_ns);
	assert_true(rig->vendor.in_flight > 0);
}

TEST(a_device_that_is_silent_or_lacks_the_class_is_left_alone)
{
	struct device *silent, *lacking;

	begin(ON "ibpm.diagnostics.interval=1m");
	silent = add_node(IS_SILENT, 40);
	lacking = add_node(LACKS_THE_CLASS, 40);
	rig_sweeps(rig, 350);
	assert_int_equal(nodes[silent->lid].mads, 2); /* one question, and its retry */
	assert_int_equal(row_of(silent).status, IBPM_DIAGNOSTICS_NO_ANSWER);
	assert_int_equal(row_of(lacking).status, IBPM_DIAGNOSTICS_UNSUPPORTED);
	rig_sweeps(rig, 700); /* again after one hour, and next after two more */
	assert_int_equal(nodes[silent->lid].mads, 4);
	assert_int_equal(nodes[lacking->lid].mads, 1);
	nodes[silent->lid].manner = ANSWERS;
	rig_sweeps(rig, 60);
	assert_string_equal(row_of(silent).module.serial_number, "S");
}

TEST(a_lacking_register_is_asked_for_once_and_a_busy_device_is_not_pressed)
{
	struct device *partial, *busy;

	begin(ON);
	partial = add_node(LACKS_THE_PHY, 1);
	busy = add_node(IS_BUSY, 1);
	rig_sweeps(rig, 3 * SWEEPS_AN_INTERVAL);
	assert_int_equal(nodes[partial->lid].visits, 3);
	assert_int_equal(nodes[partial->lid].mads, 3 + 3 * 2);
	assert_true(isnan(row_of(partial).raw_ber));
	assert_int_equal(nodes[busy->lid].mads, 1 + 3 * 4);
	assert_int_equal(row_of(busy).status, IBPM_DIAGNOSTICS_BAD_ANSWER);
	assert_int_equal(row_of(busy).time_ns, 0);
}

static void set_incident(const struct device *device, enum ibpm_incident_state state)
{
	struct {
		struct ibpm_incident_row row;
		uint8_t port[IBPM_INCIDENT_PORT_SIZE];
	} bytes = { .row = { .kind = IBPM_INCIDENT_LINK_ERRORS, .state = state, .port_count = 1 } };
	const struct ibpm_table_rows rows = {
		IBPM_INCIDENTS_TABLE, IBPM_INCIDENTS_VERSION, &bytes, 1,
		sizeof(bytes.row),    sizeof(bytes.port),     NULL
	};
	struct ibpm_state_table *table = agent_allocate(1, ibpm_state_table_size(&rows));

	ibpm_put32(bytes.port, (uint32_t)(device->guid >> 32));
	ibpm_put32(bytes.port + 4, (uint32_t)device->guid);
	bytes.port[8] = device->first_number;
	ibpm_state_table_encode(table, &rows);
	ibpm_diagnostics_take_incidents(rig->collector.diagnostics, table);
	free(table);
}

TEST(a_link_with_an_incident_is_read_at_once_and_then_eight_times_as_often)
{
	struct device *sick, *well;
	int64_t opened_ns;

	begin(ON);
	sick = add_node(ANSWERS, 1);
	well = add_node(ANSWERS, 1);
	rig_sweeps(rig, SWEEPS_AN_INTERVAL - 5);
	nodes[sick->lid].visits = nodes[well->lid].visits = 0;
	opened_ns = rig->agent.now_ns;
	set_incident(sick, IBPM_INCIDENT_OPEN);
	rig_sweeps(rig, 1);
	assert_in_range(nodes[sick->lid].visited_ns - opened_ns, 0, IBPM_SECOND);
	assert_true(row_of(sick).time_ns - rig->agent.wall_offset_ns >= opened_ns);
	rig_sweeps(rig, SWEEPS_AN_INTERVAL - 1);
	assert_in_range(nodes[sick->lid].visits, 8, 9);
	assert_int_equal(nodes[well->lid].visits, 1);

	set_incident(sick, IBPM_INCIDENT_CLOSED);
	nodes[sick->lid].visits = 0;
	rig_sweeps(rig, SWEEPS_AN_INTERVAL);
	assert_in_range(nodes[sick->lid].visits, 1, 2);
}

TEST(turned_off_with_questions_open_it_sends_not_one_more)
{
	uint64_t sent;

	begin("ibpm.diagnostics=on ibpm.diagnostics.interval=1s");
	for (unsigned i = 0; i < 100; i++)
		add_node(IS_SILENT, 1);
	rig_sweeps(rig, 3);
	assert_true(rig->vendor.in_flight > 0);
	sent = all_mads();
	rig->options = NULL;
	rig_reload(rig);
	rig_sweeps(rig, 10);
	assert_int_equal(all_mads(), sent);
	assert_int_equal(rig->table->row_count, 0);
	assert_false(ibpm_engine_is_busy(&rig->collector.engine));
}

static enum ibpm_lid_owner moves_in_a_visit(__attribute__((unused)) uint64_t port_guid,
					    __attribute__((unused)) uint16_t lid)
{
	return nodes[1].visited_ns + IBPM_MS > rig->agent.now_ns ? IBPM_LID_MOVED : IBPM_LID_SAME;
}

TEST(replies_from_a_lid_that_has_moved_are_dropped)
{
	begin(ON);
	add_node(ANSWERS, 1);
	rig->check_lid = moves_in_a_visit;
	rig_sweeps(rig, 2 * SWEEPS_AN_INTERVAL);
	assert_int_equal(nodes[1].visits, 2);
	assert_int_equal(rig->table->row_count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(off_it_opens_and_sends_nothing),
		RIG_TEST(each_port_is_read_once_and_evenly_over_the_interval),
		RIG_TEST(few_are_in_flight_and_one_to_a_node),
		RIG_TEST(sweeps_take_no_longer_and_start_no_later_with_questions_unanswered),
		RIG_TEST(a_device_that_is_silent_or_lacks_the_class_is_left_alone),
		RIG_TEST(a_lacking_register_is_asked_for_once_and_a_busy_device_is_not_pressed),
		RIG_TEST(a_link_with_an_incident_is_read_at_once_and_then_eight_times_as_often),
		RIG_TEST(turned_off_with_questions_open_it_sends_not_one_more),
		RIG_TEST(replies_from_a_lid_that_has_moved_are_dropped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
