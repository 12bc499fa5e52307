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

/*
 * True if every port has a working wide xmit_wait. The sum of the narrow one, which a busy switch
 * fills at once, can then be ignored.
 */
static bool has_wide_wait(const struct ibpm_raw *raws, unsigned count)
{
	bool proven = false;

	for (const struct ibpm_raw *raw = raws; raw < raws + count; raw++) {
		if (!(raw->wide_seen & WAIT) || !ibpm_wide_works(raw, IBPM_XMIT_WAIT))
			return false;
		proven |= raw->counters[IBPM_XMIT_WAIT].wide > 0;
	}
	return proven;
}

/* False if a port's last reading is missing, or may be from before a Set. */
static bool add_up(const struct ibpm_raw *raws, unsigned count, uint64_t counters, uint64_t *sums)
{
	for (const struct ibpm_raw *raw = raws; raw < raws + count; raw++) {
		if (raw->clearing || (counters & ~raw->narrow_seen))
			return false;
		IBPM_FOR_EACH_BIT(id, counters)
			sums[id] += raw->counters[id].narrow;
	}
	return true;
}

bool ibpm_sum_shows_no_change(const struct ibpm_sweeper *sweeper, struct ibpm_target *target,
			      const uint8_t *data)
{
	const struct ibpm_raw *raws = &sweeper->store->raws[target->first_port];
	uint64_t watched = target->state.abilities.narrow &
			   (has_wide_wait(raws, target->port_count) ? ERRORS : ERRORS | WAIT);
	uint64_t expected[IBPM_COUNTER_COUNT] = { 0 };
	bool unchanged, falls_short = false;
	struct ibpm_reading sum;

	if (!add_up(raws, target->port_count, watched, expected))
		return false;
	ibpm_pma_read_narrow(data, watched | IBPM_BIT(IBPM_RCV_PACKETS), &sum);
	/* The request itself was a received packet, so a sum with no packets is not a real sum. */
	unchanged = sum.narrow[IBPM_RCV_PACKETS] > 0;
	IBPM_FOR_EACH_BIT(id, watched) {
		unchanged &=
			sum.narrow[id] == expected[id] && !ibpm_sum_may_be_stuck(sum.narrow[id]);
		falls_short |= sum.narrow[id] < IBPM_MIN(expected[id], ibpm_narrow_top(id));
	}
	/* One low sum means an outside clear. Several in a row mean that the sum is unreliable. */
	target->state.short_sums = falls_short ? target->state.short_sums + 1 : 0;
	return unchanged;
}

bool ibpm_port_needs_only_wide(const struct ibpm_sweeper *sweeper, uint32_t port)
{
	const struct ibpm_store *store = sweeper->store;
	const struct ibpm_port_notes *notes = ibpm_notes(sweeper, port);
	const struct ibpm_raw *raw = &store->raws[port];
	/* Full readings are spread over the sweeps. The count of visits catches a missed turn. */
	bool has_turn = (store->now->sweep + port) % IBPM_ROTATION_SWEEPS == 0 ||
			notes->wide_only_visits >= IBPM_ROTATION_SWEEPS - 1;

	return notes->settled && !has_turn &&
	       store->records[port].port.epoch == store->now->epoch &&
	       !(raw->narrow_short & raw->wide_seen & ERRORS);
}
