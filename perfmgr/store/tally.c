/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A counter has a narrow source, a wide one, or both. Each source has its own running sum, which
 * can miss counts but never invents any. The total is the larger sum. So a rise counts once, even
 * if it falls between the two replies and the sources show it in different sweeps.
 *
 * A source that is known to have missed counts is "short". Its sum is lifted to the total that was
 * reached before it was sampled. Lifting at other times would count twice what a slow wide counter
 * shows late.
 *
 * For example, with an error counter (`lead` is the narrow sum less the wide sum):
 *
 *                                     hardware       sums
 *   before the reading              narrow  wide  narrow  wide  total  lead
 *   nothing new                       10     10     10     10     10     0
 *   3 errors between the replies      10     13     10     13     13    -3
 *   nothing new                       13     13     13     13     13     0
 *   5 errors, narrow is cleared
 *     by another tool, 2 errors        2     20     15     20     20    -5
 *   nothing new; narrow is lifted      2     20     20     20     20     0
 */
#include "common/util/base.h"
#include "perfmgr/store/tally.h"

#define MAX_LEAD INT32_MAX

struct counter {
	unsigned id;
	uint64_t bit;
	uint64_t scale;
	bool had_total;
	uint64_t total;
	struct ibpm_raw *raw;
	struct ibpm_raw_counter *last;
};

struct source {
	uint64_t sum;
	uint64_t rise;
	bool fell;
	bool began; /* first read, or fell */
};

static void assign(uint64_t *set, uint64_t bit, bool value)
{
	*set = value ? *set | bit : *set & ~bit;
}

/* Adds a new value to the source's sum. After a fall the counter restarted at 0, so all is new. */
static inline void advance(struct counter *counter, struct source *source, uint64_t value,
			   uint64_t last, uint64_t *seen, uint64_t *is_short)
{
	bool first = !(*seen & counter->bit);

	if (first) {
		source->sum = counter->had_total ? 0 : value * counter->scale;
	} else {
		source->fell = value < last;
		source->rise = source->fell ? value : value - last;
		source->sum = IBPM_MIN(source->sum + source->rise * counter->scale, IBPM_MAX_TOTAL);
	}
	source->began = first || source->fell;
	if (source->began || (*is_short & counter->bit)) {
		source->sum = IBPM_MAX(source->sum, counter->total);
		assign(is_short, counter->bit, source->began || source->rise);
	}
	*seen |= counter->bit;
	counter->total = IBPM_MAX(counter->total, source->sum);
}

static bool is_at_top(const struct counter *counter)
{
	return counter->last->narrow == ibpm_narrow_top(counter->id);
}

/* Returns true if the reading cannot tell whether our Set took effect. */
static bool settle_clear(struct counter *counter, const struct source *narrow, bool follows_clear,
			 struct ibpm_outcome *outcome)
{
	if (!(counter->raw->clearing & counter->bit))
		return false;
	counter->raw->clearing &= ~counter->bit;
	if (narrow->fell)
		outcome->cleared |= counter->bit;
	else if (follows_clear)
		outcome->not_cleared |= counter->bit;
	return !narrow->fell && !follows_clear;
}

static void forget_absent_sources(struct ibpm_raw *raw, const struct ibpm_reading *reading)
{
	uint64_t no_wide = reading->complete & ~reading->has_wide;

	raw->narrow_seen &= ~(reading->complete & ~reading->has_narrow);
	raw->wide_seen &= ~no_wide;
	raw->wide_rose &= ~no_wide;
	raw->wide_trails &= ~no_wide;
}

/* The narrow source's sum. If it lags by more than `lead` can hold, it is 0 and gets lifted. */
static uint64_t narrow_sum(const struct counter *counter)
{
	int64_t lead = counter->last->lead;

	if (lead > -MAX_LEAD)
		return counter->total - (uint64_t)IBPM_MAX(-lead, 0);
	counter->raw->narrow_short |= counter->bit;
	return 0;
}

/* Moves both sums on. Returns true if counts were lost in a way that no source covers. */
static bool count(struct counter *counter, const struct ibpm_reading *reading, bool has_wide,
		  struct ibpm_outcome *outcome)
{
	struct ibpm_raw *raw = counter->raw;
	struct ibpm_raw_counter *last = counter->last;
	struct source narrow = { .sum = narrow_sum(counter) };
	struct source wide = { .sum = counter->total - (uint64_t)IBPM_MAX(last->lead, 0) };
	bool lost = counter->had_total && !((raw->narrow_seen | raw->wide_seen) & counter->bit);
	bool trailed = last->lead > 0, unsure = false;
	int64_t lead;

	if (reading->has_narrow & counter->bit) {
		advance(counter, &narrow, reading->narrow[counter->id], last->narrow,
			&raw->narrow_seen, &raw->narrow_short);
		last->narrow = reading->narrow[counter->id];
		if (is_at_top(counter))
			raw->narrow_short |= counter->bit;
		unsure = settle_clear(counter, &narrow, reading->follows_clear, outcome);
	}
	if (has_wide) {
		advance(counter, &wide, reading->wide[counter->id], last->wide, &raw->wide_seen,
			&raw->wide_short);
		last->wide = reading->wide[counter->id];
		if (wide.rise)
			raw->wide_rose |= counter->bit;
	}
	if ((narrow.fell || wide.fell) && !(outcome->cleared & counter->bit))
		outcome->reset |= counter->bit;

	lead = raw->narrow_seen & raw->wide_seen & counter->bit
		       ? (int64_t)narrow.sum - (int64_t)wide.sum
		       : 0;
	last->lead = (int32_t)IBPM_MAX(IBPM_MIN(lead, MAX_LEAD), -MAX_LEAD);
	if (has_wide) {
		outcome->read_again |= narrow.began && lead < 0 && !is_at_top(counter);
		/* A wide counter that was behind can pass a stuck twin and still lack counts. */
		lost |= (raw->wide_trails & counter->bit) && is_at_top(counter);
		/* The wide counter is sampled later, so it may only seem to have caught up. */
		assign(&raw->wide_trails, counter->bit, lead > 0 || trailed);
	}
	return lost || unsure || counter->total == IBPM_MAX_TOTAL;
}

/*
 * Notes if the narrow counter is the only source, and if it needs a clear. Returns true if it is
 * stuck and no wide counter covers for it.
 */
static bool judge_narrow(const struct counter *counter, bool has_wide, struct ibpm_outcome *outcome)
{
	if (has_wide && ibpm_wide_works(counter->raw, counter->id))
		return false;
	outcome->narrow_only |= counter->bit;
	if (ibpm_narrow_is_near_top(counter->id, counter->last->narrow) &&
	    ibpm_counter(counter->id)->clear_bit >= 0)
		outcome->needs_clear |= counter->bit;
	return is_at_top(counter);
}

static void tally_counter(struct counter *counter, struct ibpm_port *port,
			  const struct ibpm_reading *reading, struct ibpm_outcome *outcome)
{
	uint64_t bit = counter->bit;
	bool has_narrow = reading->has_narrow & bit;
	bool has_wide = (reading->has_wide & bit) &&
			ibpm_wide_is_possible(reading->wide[counter->id], counter->scale);
	bool complete = reading->complete & bit;
	bool lost;

	if (!has_narrow && !has_wide) {
		/* A total that can no longer move would be mistaken for an idle port. */
		if (complete)
			port->valid &= ~bit;
		return;
	}
	lost = count(counter, reading, has_wide, outcome);
	if (has_narrow && complete && judge_narrow(counter, has_wide, outcome)) {
		outcome->stuck |= bit;
		lost = true;
	}

	/* A total is valid once every source was read, or a first value would look like a rise. */
	if (complete || !(counter->raw->wide_seen & bit))
		port->valid |= bit;
	if (lost) {
		outcome->newly_stuck |= bit & ~port->lower_bound;
		port->lower_bound |= bit;
	}
	if ((lost || (outcome->reset & bit)) && ibpm_counter(counter->id)->kind <= IBPM_KIND_WAIT)
		port->stuck_ns = reading->mono_ns;
}

/* Most counters of most readings. Skipping them only saves time: tally_counter() would change
 * nothing. */
static uint64_t find_unchanged(const struct ibpm_port *port, const struct ibpm_raw *raw,
			       const struct ibpm_reading *reading)
{
	uint64_t unchanged = reading->has_wide & ~reading->has_narrow & ~reading->complete &
			     raw->wide_seen & port->valid & ~port->lower_bound &
			     ~(raw->wide_trails | raw->wide_short);

	IBPM_FOR_EACH_BIT(id, unchanged)
		if (raw->counters[id].lead || raw->counters[id].wide != reading->wide[id])
			unchanged &= ~IBPM_BIT(id);
	return unchanged;
}

struct ibpm_outcome ibpm_tally(struct ibpm_port *restrict port, uint64_t *restrict totals,
			       struct ibpm_raw *restrict raw,
			       const struct ibpm_reading *restrict reading)
{
	struct ibpm_outcome outcome = { 0 };
	uint64_t was_valid = port->valid;

	forget_absent_sources(raw, reading);
	IBPM_FOR_EACH_BIT(id, (reading->has_narrow | reading->has_wide | reading->complete) &
				      ~find_unchanged(port, raw, reading)) {
		struct counter counter = {
			.id = id,
			.bit = IBPM_BIT(id),
			.scale = ibpm_counter(id)->scale,
			.had_total = (was_valid & IBPM_BIT(id)) || totals[id],
			.total = totals[id],
			.raw = raw,
			.last = &raw->counters[id],
		};

		tally_counter(&counter, port, reading, &outcome);
		if (counter.total > totals[id])
			outcome.rose |= counter.bit & was_valid;
		totals[id] = counter.total;
	}
	outcome.reset &= was_valid;
	return outcome;
}
