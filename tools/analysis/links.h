/* SPDX-License-Identifier: BSD-2-Clause */
/* What is wrong with the cables. */
#ifndef IBPM_ANALYSIS_LINKS_H
#define IBPM_ANALYSIS_LINKS_H

#include <ibpm/snapshot.h>

#include "common/analysis/flaps.h"
#include "common/config/baseline.h"

/* The most serious first. */
enum ibpm_link_problem {
	IBPM_LINK_FLAPPING,
	IBPM_LINK_DOWN,
	IBPM_LINK_MISSING,
	IBPM_LINK_MOVED,
	IBPM_LINK_NARROW,
	IBPM_LINK_SLOW,
	IBPM_LINK_REBOOTED, /* this and the rest are not faults of the fabric */
	IBPM_LINK_DROPPED,
	IBPM_LINK_NEW,
};

/* The node names in `cable` point into the snapshot or the baseline. */
struct ibpm_link_finding {
	enum ibpm_link_problem problem;
	struct ibpm_cable cable;
	unsigned expected_width, expected_speed;
	int64_t drops, peer_drops; /* rises of link_downed; -1 if they are not known */
	/* Only for a state in the past: when it first began, when it last ended, and how often. */
	int64_t since_ns, until_ns;
	unsigned times;
	char detail[2 * IBPM_NAME_SIZE + 64];
};

static inline bool ibpm_is_lasting_fault(const struct ibpm_link_finding *finding)
{
	return finding->problem < IBPM_LINK_REBOOTED && !finding->until_ns;
}

struct ibpm_link_findings {
	struct ibpm_link_finding *items; /* the caller frees this */
	size_t count;
};

/* `drops` has each port's increase in link_downed. `drops` and `baseline` may be NULL. */
int ibpm_check_links(const struct ibpm_snapshot *fabric, const int64_t *drops,
		     const struct ibpm_baseline *baseline, struct ibpm_link_findings *findings,
		     struct ibpm_error *error);

/*
 * The same for a fabric whose links change. `changed_ns` has for each port when it last did. After
 * a change, check again each port that it touched, and their peers before and after.
 */
struct ibpm_link_search *ibpm_link_search_begin(const struct ibpm_snapshot *fabric,
						const struct ibpm_baseline *baseline,
						const int64_t *changed_ns);
void ibpm_link_search_again(struct ibpm_link_search *search, uint32_t index, int64_t time_ns);
/* Judges the drops of the cable that this port stands for, before it is moved. */
void ibpm_link_search_drops(struct ibpm_link_search *search, uint32_t index, const int64_t *drops);
/* Frees the search. A NULL one, which ran out of memory, fails here. */
int ibpm_link_search_end(struct ibpm_link_search *search, const int64_t *drops,
			 struct ibpm_link_findings *findings, struct ibpm_error *error);

const char *ibpm_link_problem_name(enum ibpm_link_problem problem);

/*
 * Fills in the cable at a port. Returns true for only one end of each cable, the switch's end if
 * there is one, so that a loop over all ports lists each cable once.
 */
bool ibpm_cable_at(const struct ibpm_snapshot *fabric, uint32_t index, struct ibpm_cable *cable);

#endif
