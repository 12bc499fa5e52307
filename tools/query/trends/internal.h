/* SPDX-License-Identifier: BSD-2-Clause */
/* What the files of this folder share. */
#ifndef IBPM_QUERY_TRENDS_INTERNAL_H
#define IBPM_QUERY_TRENDS_INTERNAL_H

#include "tools/query/trends/trends.h"

/* Whole periods that make up about a 28th of the time. */
struct step {
	int64_t last_period;
	struct ibpm_span span;
	double seconds;
};

/* A figure for each step or round. */
typedef float port_values[IBPM_TREND_STEPS];

struct study {
	struct ibpm_db *db;
	struct ibpm_past *past;
	const struct ibpm_scope *scope;
	struct ibpm_trends *trends;
	int64_t after_period;
	struct step steps[IBPM_TREND_STEPS];
	unsigned step_count;
	/* For each port, a bit for each step in which it was up and read, with its present cable.
	 */
	uint32_t *usable;
};

/* Fills in the steps and `usable`, and advances the past to the span's end. */
void ibpm_study_steps(struct study *study, struct ibpm_span span);
/* Periods after the last step count as in it. */
unsigned ibpm_step_of(const struct study *study, int64_t period);
/* Adds a sign if the series is worsening. */
void ibpm_study_series(struct study *study, uint32_t index, enum ibpm_signal signal,
		       const struct ibpm_series *series);
void ibpm_study_rounds(struct study *study, struct ibpm_span span);

/* The bits of the steps from `first` to `last`. */
static inline uint32_t ibpm_step_bits(unsigned first, unsigned last)
{
	return ((2U << last) - 1) & ~((1U << first) - 1);
}

#endif
