/* SPDX-License-Identifier: BSD-2-Clause */
/* Each port's mean rates over a span of time. */
#ifndef IBPM_QUERY_MEANS_H
#define IBPM_QUERY_MEANS_H

#include <math.h>

#include "tools/query/past.h"

/* Periods times ports. This takes about half a second. */
#define IBPM_MOST_SAMPLES 4000000

/* A mean over time of the rates that are known. Starts as zeros. */
struct ibpm_mean {
	double total, seconds;
};

static inline void ibpm_mean_add(struct ibpm_mean *mean, double rate, double seconds)
{
	if (isnan(rate))
		return;
	mean->total += rate * seconds;
	mean->seconds += seconds;
}

/* NAN without a rate. */
static inline double ibpm_mean_of(struct ibpm_mean mean)
{
	return mean.seconds > 0 ? mean.total / mean.seconds : NAN;
}

/* Starts as zeros, but for the first four. */
struct ibpm_means {
	/* Optional: gets each period that is looked at, and the seconds that it stands for. */
	void (*each)(void *context, struct ibpm_span period, double seconds,
		     const struct ibpm_rates *rates);
	void *context;
	size_t most_samples; /* periods times all ports; 0 for IBPM_MOST_SAMPLES */
	const bool *wanted;  /* by port; the others' rates stay unknown. NULL for all */

	/* By port; the caller frees it. `seconds` is the time in which the port gave its traffic.
	 */
	struct ibpm_rates *rates;
	double seconds;
	/* In a long span of a large fabric, only some periods are looked at, at even steps. */
	size_t periods, periods_seen;
	bool is_coarse; /* most of some merged period lies outside the span */
};

/*
 * Takes the periods that end after the span's start, up to read_ns. Each weighs as much as it has
 * of the span. Call it within a transaction.
 */
void ibpm_find_means(struct ibpm_means *means, struct ibpm_db *db, const struct ibpm_past *past,
		     struct ibpm_span span, int64_t read_ns);

#endif
