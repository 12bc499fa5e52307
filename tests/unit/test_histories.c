/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Random histories against the true counts. A history is a few rounds of trouble, each ended by a
 * calm sweep. `test_histories SEED [COUNT]` runs others, or one again.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/agent/rig.h"
#include "tests/unit/unit.h"

#define DEVICES 2
#define SWITCH 1
#define MAX_PORTS 3
#define BUSY_COUNTERS 4
#define ROUNDS 3
#define STEPS 7
#define SWEPT_COUNTERS IBPM_FEC_CORRECTED_BLOCKS

/* What the readings allow a perfect reader to know of one counter in this round. */
struct ledger {
	uint64_t first_truth;
	uint64_t first_total;
	uint64_t shown;
	uint64_t sampled;   /* the truth at the last Get of PortCounters */
	uint64_t hidden_at; /* the truth at which a cleared counter is back at its old value */
	bool wiped;	    /* a clear took counts that nobody had read */
	bool overflowed;
	bool wide_was_cleared; /* in any round */
};

/* The ordinary build runs them all. */
#ifdef __SANITIZE_ADDRESS__
static uint64_t first_seed = 1, history_count = 2000;
#else
static uint64_t first_seed = 1, history_count = 10000;
#endif
static uint64_t exact_rises, doubtful_rises, flagged_overflows, sets, kills, brief_histories,
	rotations;

static struct history {
	struct rig *rig;
	uint64_t seed;
	uint64_t random;
	uint64_t epoch;
	unsigned trouble; /* per cent of MADs */
	bool deadly;
	bool switch_was_cleared; /* from outside, in this round */
	bool mild;		 /* rises are small, so that sums seldom stick */
	unsigned ids[BUSY_COUNTERS];
	struct ledger ledgers[DEVICES][MAX_PORTS][SWEPT_COUNTERS];
} history;

#define check(condition, id)                                                   \
	do {                                                                   \
		if (!(condition))                                              \
			fail_msg("seed %" PRIu64 ", %s: not %s", history.seed, \
				 ibpm_counter(id)->name, #condition);          \
	} while (0)

/* SplitMix64 */
static uint64_t below(uint64_t limit)
{
	uint64_t z = history.random += UINT64_C(0x9e3779b97f4a7c15);

	z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
	return (z ^ z >> 31) % limit;
}

static struct ledger *ledgers_of(const struct device *device, const struct device_port *port)
{
	return history.ledgers[device->lid - 1][port - device->ports];
}

static void add_rise(const struct device *device, struct device_port *port, unsigned id,
		     uint64_t rise)
{
	unsigned sources = device_sources(device, id);
	struct ledger *ledger = &ledgers_of(device, port)[id];

	if (!sources)
		return;
	if ((sources & NARROW) && port->counters[id].narrow + rise > device_top(id) &&
	    (!(sources & WIDE) || (ledger->wide_was_cleared && id >= IBPM_XMIT_WAIT)))
		ledger->overflowed = true;
	device_count(device, port, id, rise);
}

static void add_counts(const struct device *device, struct device_port *port)
{
	unsigned id = history.ids[below(BUSY_COUNTERS)];
	uint64_t top = device_top(id) ? device_top(id) : UINT32_MAX;
	uint64_t sizes[] = { 3, top / 8, top / 4, top / 2, top / 2, top, 2 * top };

	add_rise(device, port, id, 1 + below(sizes[below(history.mild ? 2 : IBPM_COUNT(sizes))]));
}

static void note_clear(struct ledger *ledger, const struct device_counter *counter,
		       uint64_t last_read)
{
	ledger->wiped |= counter->truth != last_read;
	if (counter->narrow)
		ledger->hidden_at = IBPM_MIN(ledger->hidden_at, counter->truth + counter->narrow);
	if (counter->wide)
		ledger->hidden_at = IBPM_MIN(ledger->hidden_at, counter->truth + counter->wide);
}

static void clear_from_outside(const struct device *device, struct device_port *port,
			       uint64_t counters, unsigned sources)
{
	IBPM_FOR_EACH_BIT(id, counters) {
		struct ledger *ledger = &ledgers_of(device, port)[id];

		note_clear(ledger, &port->counters[id], ledger->first_truth);
		ledger->wide_was_cleared |=
			(sources & WIDE) || (device->model.quirks & SHARED_CLEAR);
	}
	device_clear(device, port, counters, sources);
	history.switch_was_cleared |= device->is_switch;
}

/* Leaves the switch's sum as it was, unless a counter sticks. */
static void hide_a_rise(const struct device *device)
{
	unsigned id = history.ids[below(BUSY_COUNTERS)];
	uint64_t rise = device->ports[0].counters[id].narrow;

	clear_from_outside(device, &device->ports[0], IBPM_BIT(id), NARROW);
	add_rise(device, &device->ports[1], id, rise);
}

static void watch_set(const struct request *request)
{
	check(request->selected && history.rig->collector.settings.clear, 0);
	IBPM_FOR_EACH_BIT(id, request->selected) {
		struct ledger *ledger = &ledgers_of(request->device, request->port)[id];
		const struct device_counter *counter = &request->port->counters[id];

		check(4 * (uint64_t)counter->narrow >= 3 * (uint64_t)device_top(id) ||
			      ledger->hidden_at != UINT64_MAX,
		      id);
		note_clear(ledger, counter, ledger->sampled);
	}
	sets++;
}

static enum fate script(__attribute__((unused)) void *context, const struct request *request)
{
	struct device_port *port = request->port;

	if (port && below(100) < history.trouble)
		add_counts(request->device, port);
	if (port && request->is_set)
		watch_set(request);
	else if (port && request->attribute == PORT_COUNTERS)
		for (unsigned id = 0; id < SWEPT_COUNTERS; id++)
			ledgers_of(request->device, port)[id].sampled = port->counters[id].truth;
	if (history.deadly && !below(request->is_set ? 2 : 12)) {
		kills++;
		return below(2) ? KILLED_BEFORE : KILLED_AFTER;
	}
	if (below(request->is_set ? 30 : 100) < history.trouble)
		return (enum fate)(REQUEST_LOST + below(BAD_STATUS));
	return DELIVERED;
}

static void settle_ledger(struct ledger *ledger, unsigned id, uint64_t total, uint64_t truth,
			  bool flagged)
{
	uint64_t counted = total - ledger->first_total, happened = truth - ledger->first_truth;
	bool hidden = ledger->wiped || truth >= ledger->hidden_at;

	check(counted <= happened, id);
	if (!hidden && !ledger->overflowed) {
		check(counted == happened, id);
		exact_rises += happened > 0;
	} else if (!hidden && counted < happened) {
		check(flagged, id);
		flagged_overflows++;
	} else {
		doubtful_rises += happened > 0;
	}
	*ledger = (struct ledger){ truth,      total, total, ledger->sampled,
				   UINT64_MAX, false, false, ledger->wide_was_cleared };
}

static void check_port(const struct device *device, unsigned index, bool settle)
{
	const struct ibpm_record *record = rig_record(history.rig, device, index + 1);
	const struct device_port *port = &device->ports[index];

	for (unsigned id = 0; id < SWEPT_COUNTERS; id++) {
		struct ledger *ledger = &ledgers_of(device, port)[id];
		uint64_t total = record->totals[id] / (id <= IBPM_RCV_BYTES ? 4 : 1);

		check(total >= ledger->shown, id);
		check(total <= port->counters[id].truth, id);
		ledger->shown = total;
		if (settle)
			settle_ledger(ledger, id, total, port->counters[id].truth,
				      record->port.lower_bound & IBPM_BIT(id));
	}
}

static void check_ports(bool settle)
{
	const struct agent *agent = &history.rig->agent;

	check(history.rig->collector.store.now->epoch == history.epoch, 0);
	check(!agent->refused_tids, 0);
	for (unsigned i = 0; i < DEVICES; i++)
		for (unsigned j = 0; j < agent->devices[i]->port_count; j++)
			check_port(agent->devices[i], j, settle);
}

static void take_step(void)
{
	struct device *device = history.rig->agent.devices[below(DEVICES)];
	struct device_port *port = &device->ports[below(device->port_count)];
	uint64_t choice = below(21);

	if (choice < 8) {
		add_counts(device, port);
		add_counts(device, port);
	} else if (choice < 10) {
		clear_from_outside(device, port, IBPM_BIT(history.ids[below(BUSY_COUNTERS)]),
				   1 + (unsigned)below(3));
	} else if (choice == 10) {
		for (unsigned i = 0; i < device->port_count; i++)
			clear_from_outside(device, &device->ports[i], IBPM_BIT(SWEPT_COUNTERS) - 1,
					   NARROW | WIDE);
	} else if (choice == 11) {
		rig_stop(history.rig, below(2));
	} else if (choice == 12) {
		history.rig->agent.wall_offset_ns += (int64_t)below(2 * IBPM_DAY) - IBPM_DAY;
	} else if (choice == 13) {
		hide_a_rise(history.rig->agent.devices[SWITCH]);
	} else {
		history.trouble = (unsigned)below(3) * 8;
		history.deadly = !below(4);
		if (rig_sweep(history.rig))
			check_ports(false);
		history.trouble = history.deadly = 0;
	}
}

/* The one excuse for a count that is late: a clear has left no trace in the sum or the wide wait.
 */
static bool clear_is_hidden(void)
{
	const struct device *device = history.rig->agent.devices[SWITCH];
	const struct ibpm_store *store = &history.rig->collector.store;

	for (unsigned id = IBPM_XMIT_WAIT; history.switch_was_cleared && id < SWEPT_COUNTERS;
	     id++) {
		bool unread = false;
		int64_t change = 0;

		for (unsigned i = 0; i < device->port_count; i++) {
			uint32_t read = ibpm_store_raw(store, SWITCH + i).counters[id].narrow;

			unread |= device->ports[i].counters[id].narrow != read;
			change += (int64_t)device->ports[i].counters[id].narrow - read;
		}
		if (unread &&
		    (!change || (id == IBPM_XMIT_WAIT && (device_sources(device, id) & WIDE))))
			return true;
	}
	return false;
}

static void settle(void)
{
	struct rig *rig = history.rig;
	unsigned sweeps = 0;
	bool hidden = false;

	if (rig->running)
		ibpm_collector_drain(&rig->collector);
	do {
		check(++sweeps < 40, 0);
		hidden |= rig->running && clear_is_hidden();
		rig_sweeps(rig, 1);
	} while (rig->collector.last.ports_missed);
	if (hidden || clear_is_hidden()) {
		rotations++;
		rig_sweeps(rig, IBPM_ROTATION_SWEEPS);
	}
	history.switch_was_cleared = false;
	if (!history.epoch)
		history.epoch = rig->collector.store.now->epoch;
	check_ports(true);
}

static void run_history(uint64_t seed)
{
	static const enum model with_sums[] = { QUANTUM, SIMULATED, SWITCH_IB, FLAT_SWITCH };
	struct agent *agent;

	history = (struct history){ .rig = rig_create(DEVICES), .seed = seed, .random = seed };
	agent = &history.rig->agent;
	agent->script = script;
	history.mild = below(2);
	history.rig->options = below(5) ? NULL : "ibpm.clear=never";
	agent_add(agent, (enum model)below(MODEL_COUNT), 1);
	agent_add(agent,
		  below(2) ? with_sums[below(IBPM_COUNT(with_sums))]
			   : (enum model)below(MODEL_COUNT),
		  MAX_PORTS);
	for (unsigned i = 0; i < BUSY_COUNTERS; i++)
		history.ids[i] = (unsigned)below(SWEPT_COUNTERS);
	settle();
	for (unsigned round = 0; round < ROUNDS; round++) {
		for (unsigned step = 0; step < STEPS; step++)
			take_step();
		settle();
	}
	/* Otherwise the narrow counters are asked for first. */
	brief_histories += agent->by_attribute[PORT_COUNTERS_EXTENDED] >
			   agent->by_attribute[PORT_COUNTERS] - agent->sums;
	rig_destroy(history.rig);
	history.rig = NULL;
}

TEST(totals_are_the_truth_wherever_readings_determine_it)
{
	for (uint64_t i = 0; i < history_count; i++)
		run_history(first_seed + i);
	print_message("%" PRIu64 " exact rises, %" PRIu64 " flagged, %" PRIu64
		      " undetermined; %" PRIu64 " Sets, %" PRIu64 " kills within a sweep; %" PRIu64
		      " histories with the shortcut, %" PRIu64 " waits for the rotation\n",
		      exact_rises, flagged_overflows, doubtful_rises, sets, kills, brief_histories,
		      rotations);
	if (history_count >= 1000)
		assert_true(exact_rises > doubtful_rises && flagged_overflows && sets && kills &&
			    brief_histories && rotations);
}

/* Another tool clears a wide xmit_wait alone, and the port waits again in a later round. */
TEST(a_wide_wait_that_is_behind_does_not_hold_the_total_back)
{
	run_history(4044103);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(totals_are_the_truth_wherever_readings_determine_it),
		cmocka_unit_test(a_wide_wait_that_is_behind_does_not_hold_the_total_back),
	};
	int failures;

	if (argc > 1) {
		first_seed = strtoull(argv[1], NULL, 0);
		history_count = argc > 2 ? strtoull(argv[2], NULL, 0) : 1;
	}
	failures = cmocka_run_group_tests(tests, NULL, NULL);
	if (history.rig) {
		/* A failed check may have jumped out of the collector, which cannot then stop. */
		history.rig->running = false;
		rig_destroy(history.rig);
	}
	return failures;
}
