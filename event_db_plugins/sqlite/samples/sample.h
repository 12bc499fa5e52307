/* SPDX-License-Identifier: BSD-2-Clause */
/* A port's counts in one period. */
#ifndef IBPM_SQLITE_SAMPLES_SAMPLE_H
#define IBPM_SQLITE_SAMPLES_SAMPLE_H

#include <math.h>

#include "event_db_plugins/sqlite/schema/schema.h"

/* The next counter in IBPM_SQL_RATED after `id`, for loops from 0 up to IBPM_XMIT_WAIT. */
static inline unsigned ibpm_sql_next_rated(unsigned id)
{
	do
		id++;
	while (id < IBPM_XMIT_WAIT && !(IBPM_SQL_RATED & IBPM_BIT(id)));
	return id;
}

struct ibpm_sql_period {
	int64_t id;
	int64_t ns; /* since the last stored sweep; 0 if unknown */
	enum ibpm_sql_tier tier;
	bool packed; /* false if version 1 wrote its samples */

	/* These two are updated as the period's samples are written. */
	int64_t bytes;
	bool untimed;
};

struct ibpm_sql_sample {
	int64_t ns; /* 0 if unknown */
	bool lower_bound;
	uint64_t valid;
	uint64_t counts[IBPM_XMIT_WAIT + 1];
	uint64_t peaks[IBPM_XMIT_WAIT + 1]; /* per second; not stored in the tier of sweeps */
};

/* Per second; NAN if it is not known. */
static inline double ibpm_sql_rate(const struct ibpm_sql_sample *sample, unsigned id)
{
	return sample->ns && (sample->valid & IBPM_BIT(id))
		       ? (double)sample->counts[id] / ((double)sample->ns / 1e9)
		       : NAN;
}

/* The peak of a single sweep. Rounded up, so that a peak is never below the mean. */
static inline uint64_t ibpm_sql_whole_rate(uint64_t count, int64_t ns)
{
	double rate = ns > 0 ? (double)count / ((double)ns / 1e9) : 0;
	uint64_t whole;

	if (rate >= (double)INT64_MAX)
		return INT64_MAX;
	whole = (uint64_t)rate;
	return whole + ((double)whole < rate);
}

/* A key is a period's id, and then this many bits of a port's id or of its row's number. */
static inline int ibpm_sql_key_bits(const struct ibpm_sql_period *period)
{
	return period->packed ? IBPM_SQL_PORT_BITS - 5 : IBPM_SQL_PORT_BITS;
}

static inline const char *ibpm_sql_sample_table(const struct ibpm_sql_period *period)
{
	static const char *const tables[2][IBPM_SQL_TIERS] = {
		{ "sample", "minute_sample", "hour_sample" },
		{ "packed_sweep", "packed_minute", "packed_hour" },
	};

	return tables[period->packed][period->tier];
}

#endif
