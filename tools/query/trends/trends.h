/* SPDX-License-Identifier: BSD-2-Clause */
/* The links that got worse in a span of time. */
#ifndef IBPM_QUERY_TRENDS_TRENDS_H
#define IBPM_QUERY_TRENDS_TRENDS_H

#include "tools/analysis/trend.h"
#include "tools/query/past.h"
#include "tools/query/scope.h"

#define IBPM_TREND_SPAN (7 * IBPM_DAY)

/* Why a rise may mean nothing. */
enum ibpm_trend_doubt {
	IBPM_NO_DOUBT,
	IBPM_LINK_IS_IDLE,
	IBPM_LOAD_ROSE_TOO,
};

/* One signal at one port. */
struct ibpm_sign {
	uint32_t index;
	uint32_t cable; /* the index of one end, the same for both */
	enum ibpm_signal signal;
	enum ibpm_trend_doubt doubt;
	struct ibpm_trend trend;
	struct ibpm_series series;
};

/* Its signs, the most serious first. It is in doubt only if all of them are. */
struct ibpm_worsening_link {
	const struct ibpm_sign *signs;
	size_t count;
};

struct ibpm_trends {
	const struct ibpm_snapshot *fabric;
	struct ibpm_sign *signs;
	size_t sign_count;
	struct ibpm_worsening_link *links; /* ranked; those in doubt come last */
	size_t link_count, sure_count;
	struct ibpm_span span;	     /* the part that history has */
	size_t judged[IBPM_SIGNALS]; /* ports in scope that had enough of each signal */
};

/* `past` must be newly loaded for the span, and ends as the fabric of its end. Release `trends`
 * always. */
int ibpm_query_trends(struct ibpm_db *db, struct ibpm_past *past, struct ibpm_span span,
		      const struct ibpm_scope *scope, struct ibpm_trends *trends,
		      struct ibpm_error *error);
void ibpm_trends_release(struct ibpm_trends *trends);

#endif
