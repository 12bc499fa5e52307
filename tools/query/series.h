/* SPDX-License-Identifier: BSD-2-Clause */
/* The traffic of a node or of the whole fabric over time. */
#ifndef IBPM_QUERY_SERIES_H
#define IBPM_QUERY_SERIES_H

#include "tools/query/history.h"

/*
 * Like ibpm_query_history(), but sums a node's ports. With GUID 0, it sums the traffic of all HCAs,
 * and the wait and errors of all ports. The points' `end` and peer fields are not filled in.
 */
int ibpm_query_series(sqlite3 *db, struct ibpm_span span, uint64_t guid, int64_t step_ns,
		      void (*each)(void *context, const struct ibpm_point *point), void *context,
		      struct ibpm_error *error);

#endif
