/* SPDX-License-Identifier: BSD-2-Clause */
/* Which error counters rose. */
#ifndef IBPM_QUERY_ERRORS_H
#define IBPM_QUERY_ERRORS_H

#include "tools/query/database.h"
#include "tools/query/scope.h"

/* The increase of one counter at one port. If the port's peer changed, each peer gets its own. */
struct ibpm_rise {
	struct ibpm_end end, peer; /* with their names at last_ns */
	const char *counter;
	int64_t increase;
	int64_t first_ns, last_ns;
	double seconds; /* how much of the span the sweeps cover */
	/* symbol_errors per bit that the link could carry in that time; NAN for other counters. */
	double bit_error_rate;
	unsigned counter_id;
};

/* Calls `each` for the rises at both ends of the cables in scope, worst port first. */
int ibpm_query_errors(struct ibpm_db *db, struct ibpm_span span, const struct ibpm_scope *scope,
		      void (*each)(void *context, const struct ibpm_rise *rise), void *context,
		      struct ibpm_error *error);

/*
 * Returns how much the error counters in the mask rose together, at each of the fabric's ports.
 * The caller frees the array.
 */
int64_t *ibpm_query_rises(struct ibpm_db *db, struct ibpm_span span,
			  const struct ibpm_snapshot *fabric, uint64_t counters,
			  struct ibpm_error *error);
/* The same for all counters, and quicker, if only the `wanted` ports and their peers count. */
int64_t *ibpm_query_rises_at(struct ibpm_db *db, struct ibpm_span span,
			     const struct ibpm_snapshot *fabric, const bool *wanted,
			     struct ibpm_error *error);

#endif
