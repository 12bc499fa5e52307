/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>
#include <stdlib.h>

#include "tools/query/means.h"

/* Periods times ports. This takes about half a second. */
#define MOST_SAMPLES 4000000
#define LEAST_PERIODS 16

struct port_sums {
	struct ibpm_mean xmit_bytes, rcv_bytes, xmit_wait;
	bool lower_bound;
};

static struct ibpm_span span_of(const struct ibpm_period *period)
{
	return (struct ibpm_span){ period->time_ns - period->stored.ns, period->time_ns };
}

/* Times are stored to the microsecond, so a period that just touches the span has a little. */
static double seconds_within(const struct ibpm_period *period, struct ibpm_span span)
{
	int64_t ns = IBPM_MIN(period->time_ns, span.until_ns) -
		     IBPM_MAX(span_of(period).since_ns, span.since_ns);

	return period->stored.ns ? (double)IBPM_MAX(ns, 1000) / 1e9 : 0;
}

static void add_period(struct port_sums *sums, const struct ibpm_rates *rates, uint32_t count,
		       double seconds)
{
	for (uint32_t i = 0; i < count; i++) {
		ibpm_mean_add(&sums[i].xmit_bytes, rates[i].xmit_bytes, seconds);
		ibpm_mean_add(&sums[i].rcv_bytes, rates[i].rcv_bytes, seconds);
		ibpm_mean_add(&sums[i].xmit_wait, rates[i].xmit_wait, seconds);
		sums[i].lower_bound |= rates[i].lower_bound;
	}
}

static void walk(struct ibpm_means *means, struct ibpm_db *db, const struct ibpm_past *past,
		 struct ibpm_span span, struct ibpm_periods periods, struct port_sums *sums)
{
	uint32_t count = past->fabric->port_count;
	size_t most = IBPM_MAX((means->most_samples ? means->most_samples : MOST_SAMPLES) /
				       ((size_t)count + 1),
			       LEAST_PERIODS);
	double step, passed = 0;

	for (size_t i = 0; i < periods.count; i++) {
		means->seconds += seconds_within(&periods.items[i], span);
		means->periods += periods.items[i].stored.ns != 0;
	}
	step = means->seconds / (double)most;
	for (size_t i = 0; i < periods.count && !ibpm_sql_failed(&db->sql); i++) {
		const struct ibpm_period *period = &periods.items[i];
		double own = seconds_within(period, span);
		/* Sampled, it stands for each step that has its middle in the period. */
		double seconds =
			means->periods <= most
				? own
				: step * (round((passed + own) / step) - round(passed / step));

		passed += own;
		if (seconds <= 0)
			continue;
		means->periods_seen++;
		means->is_coarse |= period->stored.tier != IBPM_SQL_SWEEPS &&
				    (double)period->stored.ns / 1e9 > 2 * means->seconds;
		ibpm_past_read_rates(past, db, period, false, means->rates);
		add_period(sums, means->rates, count, seconds);
		if (means->each)
			means->each(means->context, span_of(period), seconds, means->rates);
	}
}

void ibpm_find_means(struct ibpm_means *means, struct ibpm_db *db, const struct ibpm_past *past,
		     struct ibpm_span span, int64_t read_ns)
{
	uint32_t count = past->fabric->port_count;
	struct port_sums *sums = ibpm_db_calloc(db, count, sizeof(*sums));
	struct ibpm_periods periods = ibpm_find_periods(
		db, ibpm_span_as_read(db, (struct ibpm_span){ span.since_ns, read_ns }, true));

	means->rates = ibpm_db_calloc(db, count, sizeof(*means->rates));
	if (sums && means->rates)
		walk(means, db, past, span, periods, sums);
	for (uint32_t i = 0; sums && means->rates && i < count; i++) {
		struct ibpm_rates *rates = &means->rates[i];

		*rates = ibpm_rates_unknown();
		rates->seconds = sums[i].xmit_bytes.seconds;
		rates->xmit_bytes = ibpm_mean_of(sums[i].xmit_bytes);
		rates->rcv_bytes = ibpm_mean_of(sums[i].rcv_bytes);
		rates->xmit_wait = ibpm_mean_of(sums[i].xmit_wait);
		rates->lower_bound = sums[i].lower_bound;
	}
	free(periods.items);
	free(sums);
}
