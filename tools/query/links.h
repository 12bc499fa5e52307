/* SPDX-License-Identifier: BSD-2-Clause */
/* What was wrong with the cables in a span of time. */
#ifndef IBPM_QUERY_LINKS_H
#define IBPM_QUERY_LINKS_H

#include "tools/analysis/links.h"
#include "tools/query/past.h"

/*
 * Returns each port's rise of link_downed, which the caller frees. The two ends of one drop are
 * read at different times, so a rise just outside the span counts if its fellow is inside. It is -1
 * for an end that has not been read since the other one rose.
 */
int64_t *ibpm_query_drops(struct ibpm_db *db, struct ibpm_span span,
			  const struct ibpm_snapshot *fabric, struct ibpm_error *error);

/* The findings point into `past`, which ends as the fabric of the span's end. Release it always. */
int ibpm_query_links(struct ibpm_db *db, struct ibpm_span span,
		     const struct ibpm_baseline *baseline, struct ibpm_past *past,
		     struct ibpm_link_findings *findings, struct ibpm_error *error);

#endif
