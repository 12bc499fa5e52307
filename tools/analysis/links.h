/* SPDX-License-Identifier: BSD-2-Clause */
/* What is wrong with the cables. */
#ifndef IBPM_ANALYSIS_LINKS_H
#define IBPM_ANALYSIS_LINKS_H

#include <ibpm/snapshot.h>

#include "tools/input/baseline.h"

#define IBPM_FLAP_SPAN (6 * IBPM_HOUR)

/* The gravest first. */
enum ibpm_link_problem {
	IBPM_LINK_FLAPPING,
	IBPM_LINK_DOWN,
	IBPM_LINK_MISSING,
	IBPM_LINK_MOVED,
	IBPM_LINK_NARROW,
	IBPM_LINK_SLOW,
	IBPM_LINK_REBOOTED, /* from here on, they are no fault of the fabric */
	IBPM_LINK_NEW,
};

/* Its names belong to the snapshot and the baseline. */
struct ibpm_link_finding {
	enum ibpm_link_problem problem;
	struct ibpm_cable cable;
	unsigned expected_width, expected_speed;
	int64_t drops, peer_drops; /* rises of link_downed; -1 if they are not known */
	char detail[2 * IBPM_NAME_SIZE + 64];
};

struct ibpm_link_findings {
	struct ibpm_link_finding *items; /* for free() */
	size_t count;
};

/* `drops` has the rises of link_downed. It and the baseline may be NULL. */
int ibpm_query_links(const struct ibpm_snapshot *fabric, const int64_t *drops,
		     const struct ibpm_baseline *baseline, struct ibpm_link_findings *findings,
		     struct ibpm_error *error);

const char *ibpm_link_problem_name(enum ibpm_link_problem problem);

/* False unless this port stands for its cable, as one end does: a switch's, if there is one. */
bool ibpm_cable_at(const struct ibpm_snapshot *fabric, uint32_t index, struct ibpm_cable *cable);

#endif
