/* SPDX-License-Identifier: BSD-2-Clause */
/* What is wrong with a fabric as it stands, with no history needed. Does no I/O. */
#ifndef IBPM_ANALYSIS_AUDIT_AUDIT_H
#define IBPM_ANALYSIS_AUDIT_AUDIT_H

#include <ibpm/snapshot.h>

#include "common/util/base.h"

/* In the order in which they are shown. */
enum ibpm_audit_check {
	IBPM_AUDIT_WRONG_LEAF,
	IBPM_AUDIT_MISSING_RAIL,
	IBPM_AUDIT_UNEVEN_UPLINKS,
	IBPM_AUDIT_MIXED_SPEEDS,
	IBPM_AUDIT_OLD_ERRORS,
	IBPM_AUDIT_UNNAMED_HCA,
	IBPM_AUDIT_LOCALHOST,
	IBPM_AUDIT_CHECKS
};

struct ibpm_audit_finding {
	enum ibpm_audit_check check;
	const struct ibpm_node *node;
	const struct ibpm_port *port; /* NULL if it is about the whole node */
	double weight;		      /* within a check, the heaviest come first */
	char *detail;
};

/* What a port's error counters held before ibpm saw them rise. */
struct ibpm_old_errors {
	int64_t counts[IBPM_COUNTER_COUNT];
	uint64_t lower_bound;
	bool is_known;
};

struct ibpm_audit {
	const struct ibpm_snapshot *fabric;
	struct ibpm_audit_finding *findings;
	size_t count;
	bool failed; /* for lack of memory */
};

/* `old` has an entry for each port. -1 if out of memory. Release it after that too. */
int ibpm_audit(struct ibpm_audit *audit, const struct ibpm_snapshot *fabric,
	       const struct ibpm_old_errors *old);
void ibpm_audit_release(struct ibpm_audit *audit);

const char *ibpm_audit_check_name(enum ibpm_audit_check check);

#endif
