/* SPDX-License-Identifier: BSD-2-Clause */
/* Finds the few among fellows that moved much less, or waited much more. Does no I/O. */
#ifndef IBPM_ANALYSIS_STRAGGLERS_H
#define IBPM_ANALYSIS_STRAGGLERS_H

#include "common/util/base.h"

#define IBPM_LEAST_FELLOWS 3
/* A port that waits for less of a job's time than this does not slow it noticeably. */
#define IBPM_HARMFUL_WAIT 0.01

/* An unknown figure is NAN. */
struct ibpm_effort {
	double bytes_per_s; /* sent and received */
	double wait;	    /* share of the time */
};

enum ibpm_lag {
	IBPM_KEEPS_UP,
	IBPM_MOVED_LESS,
	IBPM_WAITED_MORE,
};

/* Sets the lag of each fellow, and the medians that they were held against. -1 if out of memory. */
int ibpm_find_stragglers(const struct ibpm_effort *fellows, size_t count, enum ibpm_lag *lags,
			 struct ibpm_effort *usual);

#endif
