/* SPDX-License-Identifier: BSD-2-Clause */
/* How often links dropped, by the counter link_downed at their two ends. */
#ifndef IBPM_QUERY_DROPS_H
#define IBPM_QUERY_DROPS_H

#include <ibpm/snapshot.h>

#include "tools/query/database.h"

struct ibpm_drops {
	int64_t count, last_ns;
};

/* At one port. Call it within a transaction. */
struct ibpm_drops ibpm_find_drops(struct ibpm_db *db, const struct ibpm_port *port,
				  struct ibpm_span span);

/*
 * Returns each port's rise of link_downed, which the caller frees. The two ends of one drop are
 * read at different times, so a rise just outside the span counts if its fellow is inside. It is -1
 * for an end that has not been read since the other one rose.
 */
int64_t *ibpm_query_drops(struct ibpm_db *db, struct ibpm_span span,
			  const struct ibpm_snapshot *fabric, struct ibpm_error *error);

#endif
