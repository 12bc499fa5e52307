/* SPDX-License-Identifier: BSD-2-Clause */
/* The traffic and errors of sets of ports, such as hosts or racks, in round steps of time. */
#ifndef IBPM_QUERY_SUMS_H
#define IBPM_QUERY_SUMS_H

#include "tools/query/means.h"

/* Steps times sets. */
#define IBPM_MOST_SUMS 1000000

enum ibpm_direction {
	IBPM_SENT,
	IBPM_RECEIVED,
	IBPM_DIRECTIONS
};

/* A port may be in several sets. */
struct ibpm_membership {
	uint32_t port, set;
};

struct ibpm_sum {
	uint32_t ports; /* the most that were read in one sweep */
	int64_t bytes[IBPM_DIRECTIONS];
	struct ibpm_mean bytes_per_s[IBPM_DIRECTIONS], share[IBPM_DIRECTIONS], wait_per_s;
	double peak[IBPM_DIRECTIONS];
	int64_t errors, peer_errors;
	bool lower_bound; /* a counter stuck, or a port with a link was not read */
};

/* Set the first four, and zero the rest. */
struct ibpm_sums {
	const struct ibpm_membership *members; /* sorted by port */
	size_t member_count;
	uint32_t set_count;
	int64_t step_ns; /* 0 for a step for each stored period */

	int64_t *ends_ns; /* of the steps in which a period ends */
	size_t step_count;
	struct ibpm_sum *items; /* for each step, those of all sets */
};

/*
 * A period counts in the step in which it ends. It takes `past` to the span's end. Call it within
 * a transaction. Returns false, with only `step_count` set, if there would be too many sums.
 */
bool ibpm_find_sums(struct ibpm_sums *sums, struct ibpm_db *db, struct ibpm_past *past,
		    struct ibpm_span span);
void ibpm_sums_release(struct ibpm_sums *sums);

#endif
