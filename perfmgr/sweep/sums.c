/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Saves MADs on switches. A switch gives the sum of all its ports' narrow counters in one reply. If
 * the sums of the errors equal those of the last readings, none has moved, and each port gets a
 * wide-only visit. A switch with 40 ports then takes about 41 MADs instead of 80.
 *
 * For example, three ports were last read with 5, 0 and 2 symbol errors:
 *
 *   sum 7   no change: the ports skip PortCounters
 *   sum 8   some port has a new error: all are read in full
 *   sum 2   another tool cleared the first port: all are read in full
 *
 * On a switch that has been in use, some sums are full: 36 ports that each lost their link ten
 * times give a LinkDowned sum of 255. Such a sum is ignored if the counter's wide twin is proven on
 * that switch, since the wide-only visit then brings its rise.
 *
 * The sum is also 7 if the first port was cleared and the second had 5 errors, and a sum can stick
 * at any value. So each port is still read in full once in IBPM_ROTATION_SWEEPS sweeps.
 */
#include "perfmgr/sweep/internal.h"

#define WAIT IBPM_BIT(IBPM_XMIT_WAIT)
#define ERRORS ibpm_counters_of_kind(IBPM_KIND_ERROR)

bool ibpm_sum_is_worth_asking(const struct ibpm_sweeper *sweeper, const struct ibpm_target *target)
{
	const struct ibpm_target_state *state = &target->state;

	return sweeper->settings.switch_sums && !sweeper->wanted && target->port_count > 1 &&
	       state->abilities.sums && state->abilities.wide && !state->silent &&
	       state->abilities_until_ns > sweeper->began_ns &&
	       state->sum_failures < IBPM_MAX_FAILURES && state->short_sums < IBPM_MAX_FAILURES;
}

/* What the last readings of a switch's ports say together. */
struct expectation {
	uint64_t sums[IBPM_COUNTER_COUNT];
	uint64_t narrow_seen;  /* on every port */
	uint64_t wide_works;   /* likewise */
	uint64_t wide_counted; /* on some port */
};

/* A twin that stays at 0 agrees with a narrow counter that has not counted yet, which proves
 * nothing. */
static bool wide_has_counted(const struct ibpm_raw *raw, unsigned id)
{
	const struct ibpm_raw_counter *last = &raw->counters[id];

	if (id == IBPM_XMIT_WAIT)
		return last->wide;
	return last->narrow &&
	       (last->narrow == ibpm_narrow_top(id)
			? last->wide >= last->narrow
			: last->wide == last->narrow || (raw->wide_rose & IBPM_BIT(id)));
}

static void add_port(struct expectation *expected, const struct ibpm_raw *raw)
{
	/* The reading may be from before a Set. */
	expected->narrow_seen &= raw->clearing ? 0 : raw->narrow_seen;
	expected->wide_works &= raw->wide_seen & ~(raw->wide_trails & ERRORS);
	IBPM_FOR_EACH_BIT(id, ERRORS | WAIT) {
		expected->sums[id] += raw->counters[id].narrow;
		if (!raw->counters[id].narrow && !raw->counters[id].wide && !raw->counters[id].lead)
			continue;
		if (!ibpm_wide_works(raw, id))
			expected->wide_works &= ~IBPM_BIT(id);
		else if (wide_has_counted(raw, id))
			expected->wide_counted |= IBPM_BIT(id);
	}
}

bool ibpm_sum_shows_no_change(const struct ibpm_sweeper *sweeper, struct ibpm_target *target,
			      const uint8_t *data)
{
	struct expectation expected = { .narrow_seen = UINT64_MAX, .wide_works = UINT64_MAX };
	uint64_t lagging[UINT8_MAX + 1], proven, watched, ignored = 0;
	bool unchanged, falls_short = false;
	struct ibpm_reading sum;

	for (unsigned i = 0; i < target->port_count; i++) {
		struct ibpm_raw raw;

		ibpm_raws_get(&sweeper->store->raws, target->first_port + i, &raw);
		add_port(&expected, &raw);
		lagging[i] = raw.narrow_short & raw.wide_seen & ERRORS;
	}
	proven = expected.wide_works & expected.wide_counted;
	/* A busy switch fills the sum of xmit_wait at once. */
	watched = target->state.abilities.narrow & (ERRORS | (WAIT & ~proven));
	if (watched & ~expected.narrow_seen)
		return false;
	ibpm_pma_read_narrow(data, watched | IBPM_BIT(IBPM_RCV_PACKETS), &sum);
	/* The request itself was a received packet, so a sum with no packets is not a real sum. */
	unchanged = sum.narrow[IBPM_RCV_PACKETS] > 0;
	IBPM_FOR_EACH_BIT(id, watched) {
		bool is_short = sum.narrow[id] < IBPM_MIN(expected.sums[id], ibpm_narrow_top(id));

		if (ibpm_sum_may_be_stuck(sum.narrow[id]) && !is_short)
			ignored |= IBPM_BIT(id);
		else
			unchanged &= sum.narrow[id] == expected.sums[id];
		falls_short |= is_short;
	}
	/* One low sum means an outside clear. Several in a row mean that the sum is unreliable. */
	target->state.short_sums = falls_short ? target->state.short_sums + 1 : 0;
	/* A narrow counter that has missed counts must be read until it has caught up. */
	for (unsigned i = 0; i < target->port_count; i++)
		if (lagging[i] & ~ignored)
			ibpm_notes(sweeper, target->first_port + i)->settled = false;
	return unchanged && !(ignored & ~proven);
}

bool ibpm_port_needs_only_wide(const struct ibpm_sweeper *sweeper, uint32_t port)
{
	const struct ibpm_store *store = sweeper->store;
	const struct ibpm_port_notes *notes = ibpm_notes(sweeper, port);
	/* Full readings are spread over the sweeps. The count of visits catches a missed turn. */
	bool has_turn = (store->now->sweep + port) % IBPM_ROTATION_SWEEPS == 0 ||
			notes->wide_only_visits >= IBPM_ROTATION_SWEEPS - 1;

	return notes->settled && !has_turn && store->records[port].port.epoch == store->now->epoch;
}
