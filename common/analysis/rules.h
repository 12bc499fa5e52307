/* SPDX-License-Identifier: BSD-2-Clause */
/* How much each counter may rise before it is an alert. */
#ifndef IBPM_ANALYSIS_RULES_H
#define IBPM_ANALYSIS_RULES_H

#include <ibpm/snapshot.h>

#include "common/util/base.h"

struct ibpm_rule {
	enum {
		IBPM_RULE_NONE,
		IBPM_RULE_COUNT,
		IBPM_RULE_BIT_ERRORS, /* the limit follows from the link's rate */
		IBPM_RULE_WAIT,	      /* `limit` is a share of the link's time */
		IBPM_RULE_FLAPS,      /* a count, as ibpm_count_flaps() makes it */
	} kind;
	double limit;
	int64_t window_ns;
};

struct ibpm_rules {
	struct ibpm_rule by_counter[IBPM_COUNTER_COUNT];
};

void ibpm_rules_default(struct ibpm_rules *rules, unsigned wait_percent);

/*
 * Reads a file in the format of ibqueryerrors' error_thresholds. A bad line makes this fail, but
 * the good lines still apply.
 */
int ibpm_rules_read(struct ibpm_rules *rules, const char *path, int64_t window_ns,
		    struct ibpm_error *error);

/*
 * The most that the counter may rise in `seconds`. Infinite if the rule needs the link's rate and
 * that is unknown.
 */
double ibpm_rule_limit(const struct ibpm_rule *rule, const struct ibpm_snapshot *snapshot,
		       const struct ibpm_port *port, double seconds);

#endif
