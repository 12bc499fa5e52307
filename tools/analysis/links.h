/* SPDX-License-Identifier: BSD-2-Clause */
/* What is wrong with the cables. */
#ifndef IBPM_ANALYSIS_LINKS_H
#define IBPM_ANALYSIS_LINKS_H

#include <ibpm/snapshot.h>

#include "tools/input/baseline.h"

#define IBPM_FLAP_SPAN (6 * IBPM_HOUR)

/* The most serious first. */
enum ibpm_link_problem {
	IBPM_LINK_FLAPPING,
	IBPM_LINK_DOWN,
	IBPM_LINK_MISSING,
	IBPM_LINK_MOVED,
	IBPM_LINK_NARROW,
	IBPM_LINK_SLOW,
	IBPM_LINK_REBOOTED, /* this and the rest are not faults of the fabric */
	IBPM_LINK_NEW,
};

/* The node names in `cable` point into the snapshot or the baseline. */
struct ibpm_link_finding {
	enum ibpm_link_problem problem;
	struct ibpm_cable cable;
	unsigned expected_width, expected_speed;
	int64_t drops, peer_drops; /* rises of link_downed; -1 if they are not known */
	char detail[2 * IBPM_NAME_SIZE + 64];
};

struct ibpm_link_findings {
	struct ibpm_link_finding *items; /* the caller frees this */
	size_t count;
};

/* `drops` has each port's increase in link_downed. `drops` and `baseline` may be NULL. */
int ibpm_query_links(const struct ibpm_snapshot *fabric, const int64_t *drops,
		     const struct ibpm_baseline *baseline, struct ibpm_link_findings *findings,
		     struct ibpm_error *error);

const char *ibpm_link_problem_name(enum ibpm_link_problem problem);

/*
 * Fills in the cable at a port. Returns true for only one end of each cable, the switch's end if
 * there is one, so that a loop over all ports lists each cable once.
 */
bool ibpm_cable_at(const struct ibpm_snapshot *fabric, uint32_t index, struct ibpm_cable *cable);

#endif
