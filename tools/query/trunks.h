/* SPDX-License-Identifier: BSD-2-Clause */
/* The busiest links between switches in a span of time, each way by itself. */
#ifndef IBPM_QUERY_TRUNKS_H
#define IBPM_QUERY_TRUNKS_H

#include "tools/query/past.h"

#define IBPM_MOST_TRUNKS 10

/* Rates are bytes and ticks a second. */
struct ibpm_trunk {
	uint32_t index; /* of the port that sends */
	double mean, peak, wait;
	double capacity; /* the link's highest data rate in that time */
	double utilisation;
	bool lower_bound;
};

struct ibpm_trunks {
	struct ibpm_trunk items[IBPM_MOST_TRUNKS];
	size_t count;
	bool is_sampled; /* they were picked from some of the periods; their figures are exact */
};

/* `past` must be the fabric of the span's end. */
int ibpm_query_trunks(struct ibpm_db *db, const struct ibpm_past *past, struct ibpm_span span,
		      struct ibpm_trunks *trunks, struct ibpm_error *error);

#endif
