/* SPDX-License-Identifier: BSD-2-Clause */
/* What the hub hands a consumer: each event once and in order, and the newest of each table. */
#include <stdatomic.h>
#include <unistd.h>

#include "perfmgr/events/hub.h"
#include "perfmgr/topology/queue.h"
#include "perfmgr/util/event.h"
#include "perfmgr/util/plugin_loader.h"
#include "tests/unit/unit.h"

/* A three-level fat tree on all of a subnet's LIDs. */
#define FULL_SUBNET_CABLES (3 * 48000)
#define PATIENCE_NS (90 * IBPM_SECOND)

static struct ibpm_log quiet = { .lock = PTHREAD_MUTEX_INITIALIZER };
static struct ibpm_hub *hub;
static struct ibpm_plugin plugin;

/* The plugin's. The test reads them once the hub has handled its ticket. */
static struct seen {
	const struct ibpm_host *host;
	uint64_t events, out_of_order, gaps, last_sequence;
	struct ibpm_event last, gap;
	unsigned tables, snapshots;
	int sm_state;
} seen;
static atomic_bool stores;

static int open_plugin(const struct ibpm_host *host, __attribute__((unused)) void **context)
{
	seen.host = host;
	seen.last_sequence = 0;
	return 0;
}

static void take_event(__attribute__((unused)) void *context, const struct ibpm_event *event)
{
	ibpm_record_copy(&seen.last, sizeof(seen.last), event, event->size);
	seen.out_of_order += seen.last.sequence && seen.last.sequence <= seen.last_sequence;
	seen.last_sequence = seen.last.sequence;
	if (event->type == IBPM_EVENT_GAP) {
		seen.gaps++;
		seen.gap = seen.last;
	} else {
		seen.events++;
	}
}

static void flush(__attribute__((unused)) void *context)
{
	if (stores)
		seen.host->acknowledge(seen.host, seen.last_sequence);
}

static void take_table(__attribute__((unused)) void *context, const struct ibpm_state_table *table)
{
	seen.tables++;
	seen.sm_state = ibpm_sm_state_of(table);
}

static void take_snapshot(__attribute__((unused)) void *context,
			  __attribute__((unused)) const struct ibpm_snapshot *snapshot)
{
	seen.snapshots++;
}

static void settle(void)
{
	int64_t deadline_ns = ibpm_mono_ns() + PATIENCE_NS;
	uint64_t ticket = ibpm_hub_ticket(hub);

	while (!ibpm_hub_has_handled(hub, ticket)) {
		assert_true(ibpm_mono_ns() < deadline_ns);
		usleep(1000);
	}
}

/* Another `context` is a reload that restarts the plugin. */
static void load(void *context)
{
	ibpm_hub_configure(hub,
			   &(struct ibpm_consumer_spec){
				   .name = "test", .builtin = &plugin, .context = context },
			   1);
	settle();
}

static void post(unsigned count)
{
	struct ibpm_event event = ibpm_event_make(IBPM_EVENT_LINK_DOWN, IBPM_WARNING);

	ibpm_event_say(&event, "link down");
	while (count--)
		assert_int_equal(ibpm_hub_post(hub, &event), 0);
}

static int set_up(__attribute__((unused)) void **state)
{
	static const char *const tables[] = { IBPM_SM_STATE_TABLE, NULL };

	seen = (struct seen){ 0 };
	stores = false;
	plugin = (struct ibpm_plugin){ IBPM_PLUGIN_HEADER,
				       .events = IBPM_ALL_EVENTS,
				       .open = open_plugin,
				       .snapshot = take_snapshot,
				       .event = take_event,
				       .flush = flush,
				       .flags = IBPM_PLUGIN_ACKNOWLEDGES,
				       .tables = tables,
				       .table = take_table };
	hub = ibpm_hub_create(&quiet);
	return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
	assert_true(ibpm_hub_stop(hub, ibpm_mono_ns() + PATIENCE_NS));
	ibpm_hub_destroy(hub);
	return seen.out_of_order ? -1 : 0;
}

/* The first round acknowledges what was sent, and the second sends the rest. */
static void let_it_store(void)
{
	stores = true;
	settle();
	settle();
}

TEST(a_full_subnets_events_wait_for_a_consumer_that_cannot_store)
{
	load(NULL);
	ibpm_hub_expect_ports(hub, 2 * FULL_SUBNET_CABLES);
	post(2 * FULL_SUBNET_CABLES);
	settle();
	assert_int_equal(seen.events, IBPM_EVENT_BATCH);
	let_it_store();
	assert_int_equal(seen.events, 2 * FULL_SUBNET_CABLES);
	assert_int_equal(seen.gaps, 0);
}

TEST(one_gap_says_what_a_stuck_consumer_missed)
{
	load(NULL);
	post(10000);
	let_it_store();
	assert_int_equal(seen.events, 8192);
	assert_int_equal(seen.gaps, 1);
	assert_int_equal(seen.gap.value, 10000 - 8192);
	assert_contains(seen.gap.message, "of type link_down");
}

TEST(a_reload_passes_on_what_was_not_acknowledged)
{
	load(NULL);
	post(10000);
	settle();
	load(&seen);
	post(1);
	let_it_store();
	assert_int_equal(seen.events + seen.gap.value, IBPM_EVENT_BATCH + 10001);
	assert_int_equal(seen.gaps, 1);
}

TEST(an_event_may_be_posted_longer_or_as_the_first_release_had_it)
{
	struct {
		struct ibpm_event event;
		uint64_t later[4];
	} grown = {
		{ .size = sizeof(grown), .type = IBPM_EVENT_CUSTOM, .value = 5, .sequence = 99 },
		{ 1 }
	};

	load(NULL);
	assert_int_equal(ibpm_hub_post(hub, &grown.event), 0);
	grown.event.size = 568;
	assert_int_equal(ibpm_hub_post(hub, &grown.event), 0);
	grown.event.size = 560;
	assert_int_equal(ibpm_hub_post(hub, &grown.event), -1);
	settle();
	assert_int_equal(seen.events, 2);
	assert_int_equal(seen.last.size, sizeof(struct ibpm_event));
	assert_true(seen.last.value == 5 && seen.last.sequence == 2 && seen.last.stream);
}

TEST(a_plugin_of_the_first_release_gets_only_what_it_knew)
{
	const struct ibpm_snapshot snapshot = { .size = sizeof(snapshot) };

	plugin.size = IBPM_PLUGIN_SIZE_1;
	plugin.flags = 0;
	load(NULL);
	post(3 * IBPM_EVENT_BATCH);
	ibpm_hub_publish(hub, &snapshot, true);
	settle();
	ibpm_hub_publish(hub, &snapshot, false);
	settle();
	assert_int_equal(seen.events, 3 * IBPM_EVENT_BATCH);
	assert_int_equal(seen.last.size, 568);
	assert_int_equal(seen.snapshots, 1);
}

static void publish(const char *name, uint32_t state)
{
	assert_int_equal(
		ibpm_hub_publish_table(hub, &(struct ibpm_table_rows){ name, 1, &state, 1,
								       sizeof(state), 0, NULL }),
		0);
}

TEST(the_newest_table_wins_and_comes_again_after_a_restart)
{
	publish(IBPM_SM_STATE_TABLE, IBPM_SM_STANDBY);
	publish(IBPM_SM_STATE_TABLE, IBPM_SM_MASTER);
	publish("unwanted", 0);
	load(NULL);
	assert_true(seen.tables == 1 && seen.sm_state == IBPM_SM_MASTER);
	publish(IBPM_SM_STATE_TABLE, IBPM_SM_STANDBY);
	settle();
	load(&seen);
	assert_true(seen.tables == 3 && seen.sm_state == IBPM_SM_STANDBY);
}

TEST(topologies_wait_in_order_and_in_bounded_memory)
{
	struct ibpm_topology_queue queue = { 0 };
	int64_t expected = 0;

	for (int64_t i = 0; i < 100; i++) {
		struct ibpm_topology *topology = ibpm_topology_create(20000, 70000);

		topology->time_ns = i;
		ibpm_topology_queue_push(&queue, topology);
		assert_true(queue.size <= 32 << 20);
	}
	assert_true(queue.count >= 4);
	for (struct ibpm_topology *topology; (topology = ibpm_topology_queue_pop(&queue));) {
		expected += topology->skipped;
		assert_int_equal(topology->time_ns, expected++);
		ibpm_topology_destroy(topology);
	}
	assert_int_equal(expected, 100);
}

#define HUB_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		HUB_TEST(a_full_subnets_events_wait_for_a_consumer_that_cannot_store),
		HUB_TEST(one_gap_says_what_a_stuck_consumer_missed),
		HUB_TEST(a_reload_passes_on_what_was_not_acknowledged),
		HUB_TEST(an_event_may_be_posted_longer_or_as_the_first_release_had_it),
		HUB_TEST(a_plugin_of_the_first_release_gets_only_what_it_knew),
		HUB_TEST(the_newest_table_wins_and_comes_again_after_a_restart),
		cmocka_unit_test(topologies_wait_in_order_and_in_bounded_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
