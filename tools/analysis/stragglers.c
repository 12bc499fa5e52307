/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>
#include <stdlib.h>

#include "tools/analysis/stragglers.h"

/* Below this, the differences between hosts are those of their background traffic. */
#define LEAST_BYTES_PER_S 10e6
#define MUCH_LESS 0.5
#define MUCH_MORE 4
/* More than one in this many are a part of the job with another task. */
#define FELLOWS_PER_STRAGGLER 4

static int rising(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

static double figure(struct ibpm_effort effort, enum ibpm_lag lag)
{
	return lag == IBPM_MOVED_LESS ? effort.bytes_per_s : effort.wait;
}

static bool lags_behind(double own, double median, enum ibpm_lag lag)
{
	return lag == IBPM_MOVED_LESS ? median >= LEAST_BYTES_PER_S && own < MUCH_LESS * median
				      : own >= IBPM_HARMFUL_WAIT && own > MUCH_MORE * median;
}

/* Returns the median. */
static double mark(const struct ibpm_effort *fellows, size_t count, enum ibpm_lag lag,
		   double *sorted, enum ibpm_lag *lags)
{
	size_t known = 0, behind = 0;
	double median;

	for (size_t i = 0; i < count; i++)
		if (!isnan(figure(fellows[i], lag)))
			sorted[known++] = figure(fellows[i], lag);
	if (known < IBPM_LEAST_FELLOWS)
		return NAN;
	qsort(sorted, known, sizeof(*sorted), rising);
	median = (sorted[(known - 1) / 2] + sorted[known / 2]) / 2;
	for (size_t i = 0; i < known; i++)
		behind += lags_behind(sorted[i], median, lag);
	if (behind > IBPM_MAX(known / FELLOWS_PER_STRAGGLER, 1))
		return median;
	for (size_t i = 0; i < count; i++)
		if (!lags[i] && lags_behind(figure(fellows[i], lag), median, lag))
			lags[i] = lag;
	return median;
}

int ibpm_find_stragglers(const struct ibpm_effort *fellows, size_t count, enum ibpm_lag *lags,
			 struct ibpm_effort *usual)
{
	double *sorted = calloc(count + 1, sizeof(*sorted));

	if (!sorted)
		return -1;
	for (size_t i = 0; i < count; i++)
		lags[i] = IBPM_KEEPS_UP;
	usual->bytes_per_s = mark(fellows, count, IBPM_MOVED_LESS, sorted, lags);
	usual->wait = mark(fellows, count, IBPM_WAITED_MORE, sorted, lags);
	free(sorted);
	return 0;
}
