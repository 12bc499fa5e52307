/* SPDX-License-Identifier: BSD-2-Clause */
/* What was wrong with the cables in a span of time. */
#ifndef IBPM_QUERY_LINKS_H
#define IBPM_QUERY_LINKS_H

#include "tools/analysis/links.h"
#include "tools/query/past.h"

/* The findings point into `past`, which ends as the fabric of the span's end. Release it always. */
int ibpm_query_links(struct ibpm_db *db, struct ibpm_span span,
		     const struct ibpm_baseline *baseline, struct ibpm_past *past,
		     struct ibpm_link_findings *findings, struct ibpm_error *error);

#endif
