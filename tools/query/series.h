/* SPDX-License-Identifier: BSD-2-Clause */
/* The traffic of a node or of the whole fabric over time. */
#ifndef IBPM_QUERY_SERIES_H
#define IBPM_QUERY_SERIES_H

#include "tools/query/history.h"

/*
 * Like ibpm_query_history, for the sum of a node's ports, or with GUID 0 for what all HCAs send and
 * receive and what all ports wait and lose. The points have no ends and no peers' figures.
 */
int ibpm_query_series(sqlite3 *db, struct ibpm_span span, uint64_t guid, int64_t step_ns,
		      void (*each)(void *context, const struct ibpm_point *point), void *context,
		      struct ibpm_error *error);

#endif
