/* SPDX-License-Identifier: BSD-2-Clause */
/* Walks the stored rises of error counters, in both versions' forms. */
#ifndef IBPM_QUERY_RISES_H
#define IBPM_QUERY_RISES_H

#include "tools/analysis/cable_errors.h"
#include "tools/query/ports.h"

struct ibpm_stored_rise {
	int64_t period, port;
	unsigned counter;
	int64_t increase;
	int64_t first_ns, last_ns; /* they differ if several sweeps were merged */
};

struct ibpm_rise_search {
	struct ibpm_span span;
	int64_t after, last; /* if `last` is set, only the periods after that id up to this one */
	const struct ibpm_port_ids *ports; /* sorted, without repeats; NULL for all */
	uint64_t counters;
	void (*each)(void *context, const struct ibpm_stored_rise *rise);
	void *context;
};

/* Call it within a transaction. Merged rises count if any of their time is in the span. */
void ibpm_find_rises(struct ibpm_db *db, const struct ibpm_rise_search *search);

/* Widens the span to all the time of those merged rises. */
struct ibpm_span ibpm_span_of_rises(struct ibpm_db *db, struct ibpm_span span);

void ibpm_sort_port_ids(struct ibpm_port_ids *ids); /* and removes repeats */
/* In a sorted list. NULL if it is not there. */
const int64_t *ibpm_find_port_id(const struct ibpm_port_ids *ids, int64_t id);

#endif
