/* SPDX-License-Identifier: BSD-2-Clause */
/* The congestion in a span of time, on the cables of that time. */
#ifndef IBPM_QUERY_CONGESTION_H
#define IBPM_QUERY_CONGESTION_H

#include "tools/analysis/trees.h"
#include "tools/query/past.h"
#include "tools/query/routes.h"
#include "tools/query/scope.h"

struct ibpm_past_congestion {
	struct ibpm_past past;
	struct ibpm_past_routes routes;
	struct ibpm_trees trees;
	/* In a long span of a large fabric, only the periods with the most wait are looked at. */
	size_t periods, periods_seen;
	bool has_peaks; /* some tree is from a merged period */
};

/* Zero `found` first, but for trees.wants_sides. Release it after -1 too. */
int ibpm_query_congestion(struct ibpm_db *db, struct ibpm_span span, const struct ibpm_scope *scope,
			  double min_wait, struct ibpm_past_congestion *found,
			  struct ibpm_error *error);
void ibpm_past_congestion_release(struct ibpm_past_congestion *found);

#endif
