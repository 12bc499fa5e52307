/* SPDX-License-Identifier: BSD-2-Clause */
/* Which error counters speak of the cable itself. */
#ifndef IBPM_ANALYSIS_CABLE_ERRORS_H
#define IBPM_ANALYSIS_CABLE_ERRORS_H

#include <ibpm/counters.h>

/* The receiving end counts these. The others come from congestion, routes or an earlier hop. */
#define IBPM_PHYSICAL_ERRORS                                             \
	(IBPM_BIT(IBPM_SYMBOL_ERRORS) | IBPM_BIT(IBPM_LINK_RECOVERIES) | \
	 IBPM_BIT(IBPM_RCV_ERRORS) | IBPM_BIT(IBPM_LINK_INTEGRITY_ERRORS))
#define IBPM_CABLE_ERRORS (IBPM_PHYSICAL_ERRORS | IBPM_BIT(IBPM_LINK_DOWNED))

static inline int64_t ibpm_add_counts(int64_t a, int64_t b)
{
	int64_t sum;

	return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

/* `counts` is indexed by counter id. */
static inline int64_t ibpm_sum_counts(const int64_t *counts, uint64_t counters)
{
	int64_t sum = 0;

	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
		if (counters & IBPM_BIT(id))
			sum = ibpm_add_counts(sum, counts[id]);
	return sum;
}

#endif
