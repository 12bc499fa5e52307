/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>

#include "tools/analysis/comparison.h"

/* Management packets alone stay below these. */
#define IDLE_BYTES 1e6
#define IDLE_BYTES_PER_S 1e5
/* If this many errors were to be expected, none comes by chance in one case of twenty. */
#define TELLING_ERRORS 3
/* Rates within this factor count as the same. */
#define SAME_FACTOR 2

const char *ibpm_outcome_name(enum ibpm_outcome outcome)
{
	static const char *const names[] = { NULL,    "clean", "gone", "unproven", "unknown",
					     "fewer", "same",  "more", "new" };

	return names[outcome];
}

double ibpm_usage_rate(const struct ibpm_usage *usage, unsigned id)
{
	return (usage->known & IBPM_BIT(id)) && usage->seconds > 0
		       ? (double)usage->rises[id] / usage->seconds
		       : NAN;
}

/* The bytes that went the way on which the counter finds errors. */
static double bytes_for(const struct ibpm_usage *usage, unsigned id)
{
	bool is_sending = id == IBPM_XMIT_DISCARDS || id == IBPM_XMIT_CONSTRAINT_ERRORS;

	return (double)usage->rises[is_sending ? IBPM_XMIT_BYTES : IBPM_RCV_BYTES];
}

static struct ibpm_judgement judge_reading(const struct ibpm_compared_end *end, unsigned id)
{
	if (end->is_down)
		return (struct ibpm_judgement){ IBPM_OUTCOME_UNKNOWN, "the link is down" };
	if (end->after.incomplete || !(end->after.seconds > 0))
		return (struct ibpm_judgement){ IBPM_OUTCOME_UNKNOWN,
						"the port was not fully read, or a counter stuck" };
	if (bytes_for(&end->after, id) <
	    IBPM_MAX(IDLE_BYTES, IDLE_BYTES_PER_S * end->after.seconds))
		return (struct ibpm_judgement){
			IBPM_OUTCOME_UNPROVEN,
			"the link was idle this way, so no errors prove nothing"
		};
	return (struct ibpm_judgement){ IBPM_OUTCOME_CLEAN, "" };
}

struct ibpm_judgement ibpm_judge_quiet_end(const struct ibpm_compared_end *end)
{
	if (end->stuck & ibpm_counters_of_kind(IBPM_KIND_ERROR))
		return (struct ibpm_judgement){ IBPM_OUTCOME_UNKNOWN,
						"a counter of errors is stuck" };
	if (end->before.incomplete && !end->is_down)
		return (struct ibpm_judgement){ IBPM_OUTCOME_UNKNOWN,
						"the first window lacks counts of this port" };
	return judge_reading(end, IBPM_RCV_ERRORS);
}

/* Errors may come with time or with traffic, so both must have been enough. */
static struct ibpm_judgement judge_absence(const struct ibpm_compared_end *end, unsigned id)
{
	struct ibpm_judgement quiet = judge_reading(end, id);
	double errors = (double)end->before.rises[id];

	if (quiet.outcome != IBPM_OUTCOME_CLEAN)
		return quiet;
	if (!(end->after.known & IBPM_BIT(id)) || (end->stuck & IBPM_BIT(id)))
		return (struct ibpm_judgement){ IBPM_OUTCOME_UNKNOWN,
						"the counter was not read, or is stuck" };
	if (!(ibpm_usage_rate(&end->before, id) * end->after.seconds >= TELLING_ERRORS))
		return (struct ibpm_judgement){
			IBPM_OUTCOME_UNPROVEN, "too short a time to expect errors at the old rate"
		};
	if (errors * bytes_for(&end->after, id) < TELLING_ERRORS * bytes_for(&end->before, id))
		return (struct ibpm_judgement){
			IBPM_OUTCOME_UNPROVEN, "too little traffic to expect errors at the old rate"
		};
	return (struct ibpm_judgement){ IBPM_OUTCOME_GONE,
					end->is_recabled ? "the cable has another end now" : "" };
}

struct ibpm_judgement ibpm_judge_counter(const struct ibpm_compared_end *end, unsigned id)
{
	double before = ibpm_usage_rate(&end->before, id), after = ibpm_usage_rate(&end->after, id);

	if (!end->after.rises[id])
		return judge_absence(end, id);
	if (!end->before.rises[id] && (end->before.known & IBPM_BIT(id)))
		return (struct ibpm_judgement){ IBPM_OUTCOME_NEW, "" };
	if (isnan(before) || isnan(after))
		return (struct ibpm_judgement){ IBPM_OUTCOME_SAME,
						"errors go on; a rate is not known" };
	return (struct ibpm_judgement){ after > before * SAME_FACTOR   ? IBPM_OUTCOME_MORE
					: after < before / SAME_FACTOR ? IBPM_OUTCOME_FEWER
								       : IBPM_OUTCOME_SAME,
					"errors go on" };
}
