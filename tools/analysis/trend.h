/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether a series of measurements is getting worse. docs/cables.md has the method. Does no I/O. */
#ifndef IBPM_ANALYSIS_TREND_H
#define IBPM_ANALYSIS_TREND_H

#include "common/util/base.h"

#define IBPM_TREND_STEPS 28
#define IBPM_LEAST_TREND_STEPS 6

/* The first two are felt by jobs, and the others come before that. */
enum ibpm_signal {
	IBPM_SIGNAL_DROPS,
	IBPM_SIGNAL_ERRORS,
	IBPM_SIGNAL_LIGHT,
	IBPM_SIGNAL_FEC,
	IBPM_SIGNAL_RAW_BER,
	IBPM_SIGNALS
};

struct ibpm_series_point {
	int64_t since_ns, until_ns;
	double value;	/* a count a second, dBm, or errors a bit */
	double seconds; /* that the count was made in */
};

/* Oldest first, without the times that are not known. */
struct ibpm_series {
	struct ibpm_series_point points[IBPM_TREND_STEPS];
	unsigned count;
};

struct ibpm_trend {
	double before, now; /* the means of the first half, and of the points from `first` on */
	unsigned first;
	double factor; /* how many times worse; a count of none is taken as one */
};

bool ibpm_is_worsening(enum ibpm_signal signal, const struct ibpm_series *series,
		       struct ibpm_trend *trend);

const char *ibpm_signal_name(enum ibpm_signal signal);

static inline bool ibpm_signal_is_count(enum ibpm_signal signal)
{
	return signal != IBPM_SIGNAL_LIGHT && signal != IBPM_SIGNAL_RAW_BER;
}

#endif
