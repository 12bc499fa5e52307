/* SPDX-License-Identifier: BSD-2-Clause */
/* Turns one port's raw readings into totals that only rise. No I/O, no clock, no thread. */
#ifndef IBPM_TALLY_H
#define IBPM_TALLY_H

#include <ibpm/snapshot.h>

#define IBPM_MAX_TOTAL ((uint64_t)INT64_MAX) /* SQL's integers are signed */

/* What a port answered, in the wire's units. The narrow values were sampled first. */
struct ibpm_reading {
	uint64_t has_narrow;
	uint64_t has_wide;
	uint64_t complete;  /* counters for which every source that exists was read */
	bool follows_clear; /* taken right after our own Set */
	int64_t mono_ns;
	int64_t time_ns;
	uint32_t narrow[IBPM_COUNTER_COUNT];
	uint64_t wide[IBPM_COUNTER_COUNT];
};

/* A port's last readings. Saved with the totals, so this layout is a stored format. */
struct ibpm_raw {
	uint64_t narrow_seen;
	uint64_t wide_seen;
	uint64_t narrow_short; /* known to have missed counts, and not yet caught up */
	uint64_t wide_short;
	uint64_t wide_rose;
	uint64_t wide_trails; /* had shown less than the narrow counter in a recent reading */
	uint64_t clearing;    /* a Set may have been sent since the last reading */
	struct ibpm_raw_counter {
		uint64_t wide;
		uint32_t narrow;
		int32_t lead; /* what the narrow counter has shown and the wide one has not */
	} counters[IBPM_COUNTER_COUNT];
};

/* Sets of counters. */
struct ibpm_outcome {
	uint64_t rose;
	uint64_t cleared;     /* by us, now confirmed */
	uint64_t not_cleared; /* although we sent a Set */
	uint64_t reset;	      /* by somebody else, or a reboot */
	uint64_t stuck;	      /* at its top now, with no working wide twin */
	uint64_t newly_stuck;
	uint64_t narrow_only; /* narrow counters that have no working wide twin */
	uint64_t needs_clear;
	bool read_again; /* one more reading now brings narrow and wide into step */
};

/* Changes valid, lower_bound and stuck_ns of the port, and the totals. */
struct ibpm_outcome ibpm_tally(struct ibpm_port *port, uint64_t *totals, struct ibpm_raw *raw,
			       const struct ibpm_reading *reading);

/* False for a value that no total can hold, which is taken for a wrong reply. */
static inline bool ibpm_wide_is_possible(uint64_t wide, uint64_t scale)
{
	int64_t total;

	return !__builtin_mul_overflow(wide, scale, &total);
}

/* True if the wide counter is seen to work. Real devices advertise some that stay at 0. */
static inline bool ibpm_wide_works(const struct ibpm_raw *raw, unsigned id)
{
	const struct ibpm_raw_counter *last = &raw->counters[id];

	return last->lead <= 0 && (last->wide >= last->narrow || (raw->wide_rose & IBPM_BIT(id)));
}

static inline uint32_t ibpm_narrow_top(unsigned id)
{
	return (uint32_t)(IBPM_BIT(ibpm_counter(id)->narrow_width) - 1);
}

static inline bool ibpm_narrow_is_near_top(unsigned id, uint32_t value)
{
	return value >= ibpm_narrow_top(id) - ibpm_narrow_top(id) / 4;
}

#endif
