/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>

#include "tools/analysis/trend.h"

#define LEAST_FACTOR 2
/* Some firmware gives whole dBm, so a change of just 1 may be rounding. */
#define LEAST_LOSS_DB 1.05
/* Tens of thousands of links are tested at once, so chance must be very unlikely. */
#define LEAST_DEVIATIONS 5
#define LEAST_COUNT 10
#define SHORTEST_TAIL 3

/* The noise that a series is taken to have, however steady it was. */
#define LIGHT_NOISE_DB 0.1
#define BER_NOISE_SHARE 0.1
#define LEAST_BER 1e-15

/* The series' first half. Light is negated, so that more is always worse. */
struct baseline {
	unsigned count;
	double seconds;
	double mean, deviation;
	double bad; /* a point at this level or above is worse */
};

const char *ibpm_signal_name(enum ibpm_signal signal)
{
	static const char *const names[IBPM_SIGNALS] = { "drops", "errors", "rx_power",
							 "fec_corrected_blocks", "raw_ber" };

	return names[signal];
}

static double badness(enum ibpm_signal signal, const struct ibpm_series_point *point)
{
	return signal == IBPM_SIGNAL_LIGHT ? -point->value : point->value;
}

static double weight(enum ibpm_signal signal, const struct ibpm_series_point *point)
{
	return ibpm_signal_is_count(signal) ? point->seconds : 1;
}

/* The mean of the points from `first` up to `end`, but for the one at `skipped`. */
static double mean_of(enum ibpm_signal signal, const struct ibpm_series *series, unsigned first,
		      unsigned end, unsigned skipped)
{
	double sum = 0, weights = 0;

	for (unsigned i = first; i < end; i++) {
		if (i == skipped)
			continue;
		sum += badness(signal, &series->points[i]) * weight(signal, &series->points[i]);
		weights += weight(signal, &series->points[i]);
	}
	return sum / weights;
}

/* One early burst must not hide a later rise, so it counts as the worst of the other points. */
static struct ibpm_series without_early_burst(enum ibpm_signal signal, struct ibpm_series series)
{
	unsigned worst = 0;
	double next = 0;

	for (unsigned i = 1; i < series.count; i++) {
		next = fmax(next, fmin(series.points[i].value, series.points[worst].value));
		if (series.points[i].value > series.points[worst].value)
			worst = i;
	}
	if (signal != IBPM_SIGNAL_LIGHT && worst < series.count / 2)
		series.points[worst].value = next;
	return series;
}

/* The scatter is taken from each point to the next too, or a steady slope would pass for noise. */
static struct baseline baseline_of(enum ibpm_signal signal, const struct ibpm_series *series)
{
	struct baseline base = { .count = series->count / 2 };
	double squares = 0, steps = 0, noise;

	base.mean = mean_of(signal, series, 0, base.count, base.count);
	for (unsigned i = 0; i < base.count; i++) {
		double off = badness(signal, &series->points[i]) - base.mean;
		double step = series->points[i].value - series->points[i ? i - 1 : 0].value;

		squares += off * off;
		steps += step * step / 2;
		base.seconds += series->points[i].seconds;
	}
	if (signal == IBPM_SIGNAL_LIGHT) {
		base.bad = base.mean + LEAST_LOSS_DB;
		noise = LIGHT_NOISE_DB;
	} else if (signal == IBPM_SIGNAL_RAW_BER) {
		base.bad = LEAST_FACTOR * fmax(base.mean, LEAST_BER);
		noise = BER_NOISE_SHARE * base.mean;
	} else {
		double step = base.seconds / base.count;

		/* Counts that come by chance vary by their square root. */
		base.bad = fmax(LEAST_FACTOR * base.mean, 1 / base.seconds);
		noise = sqrt(base.mean * step + 0.25) / step;
	}
	base.deviation = fmax(sqrt(fmin(squares, steps) / (base.count - 1)), noise);
	return base;
}

/* The worst point is left out, and three must be bad, so that one burst is no trend. */
static bool is_worse(enum ibpm_signal signal, const struct ibpm_series *series,
		     const struct baseline *base, unsigned length)
{
	unsigned end = series->count, first = end - length, worst = first, bad_points = 0;
	double level, last, count = 0;

	for (unsigned i = first; i < end; i++) {
		const struct ibpm_series_point *point = &series->points[i];

		bad_points += badness(signal, point) >= base->bad;
		count += point->value * point->seconds;
		if (badness(signal, point) > badness(signal, &series->points[worst]))
			worst = i;
	}
	if (bad_points < SHORTEST_TAIL ||
	    (ibpm_signal_is_count(signal) && count < LEAST_COUNT - 0.01))
		return false;
	level = mean_of(signal, series, first, end, worst);
	last = mean_of(signal, series, end - SHORTEST_TAIL, end, end);
	return level >= base->bad &&
	       level - base->mean >= LEAST_DEVIATIONS * base->deviation *
					     sqrt(1.0 / (length - 1) + 1.0 / base->count) &&
	       last - base->mean >= (level - base->mean) / 2; /* it has not passed again */
}

static struct ibpm_trend describe(enum ibpm_signal signal, const struct ibpm_series *series,
				  const struct baseline *base, unsigned first)
{
	double now = mean_of(signal, series, first, series->count, series->count);
	double least = ibpm_signal_is_count(signal) ? 1 / base->seconds : LEAST_BER;

	if (signal == IBPM_SIGNAL_LIGHT)
		return (struct ibpm_trend){ -base->mean, -now, first,
					    pow(10, (now - base->mean) / 10) };
	return (struct ibpm_trend){ base->mean, now, first, now / fmax(base->mean, least) };
}

bool ibpm_is_worsening(enum ibpm_signal signal, const struct ibpm_series *series,
		       struct ibpm_trend *trend)
{
	const unsigned end = series->count, lengths[] = { SHORTEST_TAIL, end / 4, end - end / 2 };
	struct ibpm_series levelled;
	struct baseline base;

	if (end < IBPM_LEAST_TREND_STEPS)
		return false;
	levelled = without_early_burst(signal, *series);
	base = baseline_of(signal, &levelled);
	for (size_t i = 0; i < IBPM_COUNT(lengths); i++) {
		if (lengths[i] < SHORTEST_TAIL || !is_worse(signal, series, &base, lengths[i]))
			continue;
		*trend = describe(signal, series, &base, end - lengths[i]);
		return true;
	}
	return false;
}
