/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>
#include <stdlib.h>

#include "tools/query/means.h"
#include "tools/query/ports.h"

#define LEAST_PERIODS 16

struct port_sums {
	struct ibpm_mean xmit_bytes, rcv_bytes, xmit_packets, rcv_packets, xmit_wait;
	bool lower_bound;
};

struct reading {
	const struct ibpm_past *past;
	struct ibpm_port_ids ids; /* of the wanted ports */
	struct ibpm_rates *rates; /* by port, as are the sums */
	struct port_sums *sums;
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

static void take_sample(void *context, int64_t port, const struct ibpm_sql_sample *sample)
{
	const struct reading *reading = context;
	struct ibpm_rates *rates = &reading->rates[reading->past->index[port]];

	rates->xmit_bytes = ibpm_sql_rate(sample, IBPM_XMIT_BYTES);
	rates->rcv_bytes = ibpm_sql_rate(sample, IBPM_RCV_BYTES);
	rates->xmit_packets = ibpm_sql_rate(sample, IBPM_XMIT_PACKETS);
	rates->rcv_packets = ibpm_sql_rate(sample, IBPM_RCV_PACKETS);
	rates->xmit_wait = ibpm_sql_rate(sample, IBPM_XMIT_WAIT);
	rates->lower_bound = sample->lower_bound;
}

static void add_period(struct reading *reading, struct ibpm_db *db,
		       const struct ibpm_period *period, double seconds)
{
	const uint32_t *index = reading->past->index;
	const int64_t *end = reading->ids.ids + reading->ids.count;

	for (const int64_t *id = reading->ids.ids; id < end; id++)
		reading->rates[index[*id]] = ibpm_rates_unknown();
	ibpm_sql_read_samples_of(&db->samples, &period->stored, reading->ids.ids,
				 reading->ids.count, take_sample, reading);
	for (const int64_t *id = reading->ids.ids; id < end; id++) {
		const struct ibpm_rates *rates = &reading->rates[index[*id]];
		struct port_sums *sums = &reading->sums[index[*id]];

		ibpm_mean_add(&sums->xmit_bytes, rates->xmit_bytes, seconds);
		ibpm_mean_add(&sums->rcv_bytes, rates->rcv_bytes, seconds);
		ibpm_mean_add(&sums->xmit_packets, rates->xmit_packets, seconds);
		ibpm_mean_add(&sums->rcv_packets, rates->rcv_packets, seconds);
		ibpm_mean_add(&sums->xmit_wait, rates->xmit_wait, seconds);
		sums->lower_bound |= rates->lower_bound;
	}
}

static void choose_ports(struct reading *reading, const bool *wanted)
{
	const struct ibpm_past *past = reading->past;

	for (uint32_t i = 0; i < past->fabric->port_count; i++)
		reading->rates[i] = ibpm_rates_unknown();
	for (int64_t id = 1; id <= past->last_id; id++)
		if (past->index[id] != IBPM_NO_PORT && (!wanted || wanted[past->index[id]]))
			reading->ids.ids[reading->ids.count++] = id;
}

static void walk(struct ibpm_means *means, struct ibpm_db *db, struct reading *reading,
		 struct ibpm_span span, struct ibpm_periods periods)
{
	uint32_t count = reading->past->fabric->port_count;
	size_t most = IBPM_MAX((means->most_samples ? means->most_samples : IBPM_MOST_SAMPLES) /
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
		add_period(reading, db, period, seconds);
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
	struct reading reading = { past,
				   { ibpm_db_calloc(db, count, sizeof(int64_t)), 0 },
				   ibpm_db_calloc(db, count, sizeof(*means->rates)),
				   sums };

	means->rates = reading.rates;
	if (sums && means->rates && reading.ids.ids) {
		choose_ports(&reading, means->wanted);
		walk(means, db, &reading, span, periods);
	}
	for (uint32_t i = 0; sums && means->rates && i < count; i++) {
		struct ibpm_rates *rates = &means->rates[i];

		*rates = ibpm_rates_unknown();
		rates->seconds = sums[i].xmit_bytes.seconds;
		rates->xmit_bytes = ibpm_mean_of(sums[i].xmit_bytes);
		rates->rcv_bytes = ibpm_mean_of(sums[i].rcv_bytes);
		rates->xmit_packets = ibpm_mean_of(sums[i].xmit_packets);
		rates->rcv_packets = ibpm_mean_of(sums[i].rcv_packets);
		rates->xmit_wait = ibpm_mean_of(sums[i].xmit_wait);
		rates->lower_bound = sums[i].lower_bound;
	}
	free(reading.ids.ids);
	free(periods.items);
	free(sums);
}
