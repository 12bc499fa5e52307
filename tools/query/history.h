/* SPDX-License-Identifier: BSD-2-Clause */
/* A port's traffic, wait and errors over time. */
#ifndef IBPM_QUERY_HISTORY_H
#define IBPM_QUERY_HISTORY_H

#include "tools/query/database.h"

/* A time in which the port was not read has no point. Unknown figures are NAN. */
struct ibpm_point {
	struct ibpm_end end, peer;
	int64_t time_ns; /* the end of the period */
	double seconds;
	double xmit_bytes_per_s, rcv_bytes_per_s, xmit_packets_per_s, rcv_packets_per_s;
	double xmit_wait_per_s, peer_xmit_wait_per_s;
	int64_t errors, peer_errors;
	bool lower_bound;
};

/* Calls `each` oldest first. With step_ns above 0, samples that end in the same step are merged. */
int ibpm_query_history(sqlite3 *db, struct ibpm_span span, struct ibpm_end port, int64_t step_ns,
		       void (*each)(void *context, const struct ibpm_point *point), void *context,
		       struct ibpm_error *error);

/* Finds the span that the stored history covers. Both ends are 0 if there is none. */
int ibpm_query_kept(sqlite3 *db, struct ibpm_span *kept, struct ibpm_error *error);

#endif
