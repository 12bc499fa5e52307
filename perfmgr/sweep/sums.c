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
 * The sum also has the counts of port 0, and of ports that have had no link while ibpm ran. That
 * offset is learnt once two full readings of every port have changed neither it nor the sum.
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

/* A narrow counter that lags behind its twin is read until it has caught up, unless it is stuck. */
static bool has_lagging_error(const struct ibpm_raw *raw)
{
	IBPM_FOR_EACH_BIT(id, raw->wide_seen & ERRORS)
		if (((raw->narrow_short & IBPM_BIT(id)) || raw->counters[id].lead < 0) &&
		    raw->counters[id].narrow != ibpm_narrow_top(id))
			return true;
	return false;
}

/* A wide wait that is behind, as after a clear of it alone, would first rise without the total. */
static bool has_trailing_wait(const struct ibpm_raw *raw)
{
	return raw->counters[IBPM_XMIT_WAIT].lead > 0 &&
	       raw->counters[IBPM_XMIT_WAIT].narrow != ibpm_narrow_top(IBPM_XMIT_WAIT);
}

static bool all_were_read_since(const struct ibpm_sweeper *sweeper,
				const struct ibpm_target *target, int64_t mono_ns)
{
	for (uint32_t i = target->first_port; i < target->first_port + target->port_count; i++)
		if (sweeper->store->records[i].port.mono_ns <= mono_ns)
			return false;
	return true;
}

/* For a sum above that of the ports. The two arguments are hashes of all watched counters. */
static bool offset_is_known(const struct ibpm_sweeper *sweeper, struct ibpm_target *target,
			    uint64_t sum, uint64_t offset)
{
	struct ibpm_sum_offset *known = &target->state.sum_offset;

	if (offset == known->offset)
		return true;
	known->repeats = known->doubted_ns && (sum ^ offset) == known->doubted &&
					 all_were_read_since(sweeper, target, known->doubted_ns)
				 ? known->repeats + 1
				 : 0;
	/* Once may be chance: a counter was cleared, and another rose by as much. */
	if (known->repeats < 2)
		return false;
	/* The ports have counted, and the sum has not. */
	if (sum == known->sum) {
		target->state.short_sums = IBPM_MAX_FAILURES;
		return false;
	}
	known->sum = sum;
	known->offset = offset;
	return true;
}

/* A switch's sum beside what was expected. */
struct comparison {
	uint64_t full; /* counters whose sum may be */
	bool falls_short, has_filled, has_offset;
	uint64_t sums_hash, offsets_hash; /* of the other counters */
};

static struct comparison compare(const struct ibpm_target *target, const struct ibpm_reading *sum,
				 const struct expectation *expected, uint64_t watched)
{
	uint32_t sums[IBPM_COUNTER_COUNT] = { 0 }, offsets[IBPM_COUNTER_COUNT] = { 0 };
	struct comparison found = { 0 };

	IBPM_FOR_EACH_BIT(id, watched) {
		if (sum->narrow[id] < IBPM_MIN(expected->sums[id], ibpm_narrow_top(id))) {
			found.falls_short = true;
		} else if (ibpm_sum_may_be_stuck(sum->narrow[id])) {
			found.full |= IBPM_BIT(id);
			found.has_filled |= sum->narrow[id] > expected->sums[id] &&
					    !(target->state.full_sums & IBPM_BIT(id));
		} else {
			sums[id] = sum->narrow[id];
			offsets[id] = (uint32_t)(sum->narrow[id] - expected->sums[id]);
			found.has_offset |= offsets[id] != 0;
		}
	}
	found.sums_hash = ibpm_hash(target->port_count, sums, sizeof(sums));
	found.offsets_hash = ibpm_hash(~(uint64_t)target->port_count, offsets, sizeof(offsets));
	return found;
}

bool ibpm_sum_shows_no_change(const struct ibpm_sweeper *sweeper, struct ibpm_target *target,
			      const uint8_t *data)
{
	struct expectation expected = { .narrow_seen = UINT64_MAX, .wide_works = UINT64_MAX };
	struct ibpm_target_state *state = &target->state;
	struct comparison found;
	struct ibpm_reading sum;
	uint64_t proven, watched;
	bool unchanged;

	for (unsigned i = 0; i < target->port_count; i++) {
		struct ibpm_raw raw;

		ibpm_raws_get(&sweeper->store->raws, target->first_port + i, &raw);
		add_port(&expected, &raw);
		if (has_lagging_error(&raw) || has_trailing_wait(&raw))
			ibpm_notes(sweeper, target->first_port + i)->settled = false;
	}
	proven = expected.wide_works & expected.wide_counted;
	/* A busy switch fills the sum of xmit_wait at once. */
	watched = state->abilities.narrow & (ERRORS | (WAIT & ~proven));
	if (watched & ~expected.narrow_seen)
		return false;
	ibpm_pma_read_narrow(data, watched | IBPM_BIT(IBPM_RCV_PACKETS), &sum);
	found = compare(target, &sum, &expected, watched);
	/* One low sum means an outside clear. Several in a row mean that the sum is unreliable. */
	state->short_sums = found.falls_short ? state->short_sums + 1 : 0;
	state->full_sums = found.full;
	/* The request itself was a received packet, so a sum with no packets is not a real sum. */
	unchanged = sum.narrow[IBPM_RCV_PACKETS] > 0 && !found.falls_short && !found.has_filled &&
		    !(found.full & ~proven) &&
		    (!found.has_offset ||
		     offset_is_known(sweeper, target, found.sums_hash, found.offsets_hash));
	if (unchanged && !found.has_offset)
		state->sum_offset = (struct ibpm_sum_offset){ 0 };
	state->sum_offset.doubted = found.sums_hash ^ found.offsets_hash;
	state->sum_offset.doubted_ns = unchanged ? 0 : sweeper->channel->last_ns;
	return unchanged;
}

/* A counter that is cleared in each sweep, and fills as far again, must not pass for an offset. */
void ibpm_sum_note_outcome(struct ibpm_target_state *state, const struct ibpm_outcome *outcome)
{
	uint64_t watched = (ERRORS & ~state->full_sums) | (WAIT & outcome->narrow_only);

	if ((outcome->rose | outcome->reset | outcome->cleared) & watched)
		state->sum_offset.doubted_ns = 0;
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
