/* SPDX-License-Identifier: BSD-2-Clause */
/* Which error counters rose. */
#ifndef IBPM_QUERY_ERRORS_H
#define IBPM_QUERY_ERRORS_H

#include "tools/query/fabric.h"

/* One counter of one port, while it had one peer. */
struct ibpm_rise {
	struct ibpm_end end, peer;
	const char *counter;
	int64_t increase;
	int64_t first_ns, last_ns;
	double seconds; /* of the span, that sweeps cover */
	/* For symbol_errors: over the bits that the link carries in that time. Otherwise NAN. */
	double bit_error_rate;
};

/* Rises at both ends of the cables in scope; the port with the most comes first. */
int ibpm_query_errors(sqlite3 *db, struct ibpm_span span, const struct ibpm_scope *scope,
		      void (*each)(void *context, const struct ibpm_rise *rise), void *context,
		      struct ibpm_error *error);

/* How far one error counter, or with NULL all together, rose at each of the fabric's ports, for
 * free(). */
int64_t *ibpm_query_rises(sqlite3 *db, struct ibpm_span span, const struct ibpm_snapshot *fabric,
			  const char *counter, struct ibpm_error *error);

#endif
