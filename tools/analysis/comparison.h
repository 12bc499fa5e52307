/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether a port's errors are gone, from what it counted in two windows. Does no I/O. */
#ifndef IBPM_ANALYSIS_COMPARISON_H
#define IBPM_ANALYSIS_COMPARISON_H

#include "common/window/usage.h"

/* The most serious last. */
enum ibpm_outcome {
	IBPM_OUTCOME_NONE, /* the counter is no error */
	IBPM_OUTCOME_CLEAN,
	IBPM_OUTCOME_GONE,
	IBPM_OUTCOME_UNPROVEN,
	IBPM_OUTCOME_UNKNOWN,
	IBPM_OUTCOME_FEWER,
	IBPM_OUTCOME_SAME,
	IBPM_OUTCOME_MORE,
	IBPM_OUTCOME_NEW,
};

struct ibpm_judgement {
	enum ibpm_outcome outcome;
	const char *why; /* may be empty */
};

/* One end of a cable in both windows. */
struct ibpm_compared_end {
	struct ibpm_usage before, after;
	uint64_t stuck;	  /* counters that count nothing now */
	bool is_down;	  /* at the end of `after` */
	bool is_recabled; /* it, or its peer, is another port than before */
};

const char *ibpm_outcome_name(enum ibpm_outcome outcome);

/* For a counter of errors. */
struct ibpm_judgement ibpm_judge_counter(const struct ibpm_compared_end *end, unsigned id);
/* What an absence of errors is worth at this end. */
struct ibpm_judgement ibpm_judge_quiet_end(const struct ibpm_compared_end *end);

/* NAN if it is not known. */
double ibpm_usage_rate(const struct ibpm_usage *usage, unsigned id);

#endif
