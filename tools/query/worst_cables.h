/* SPDX-License-Identifier: BSD-2-Clause */
/* The cables that had physical errors or drops in a span of time, with the ends of then. */
#ifndef IBPM_QUERY_WORST_CABLES_H
#define IBPM_QUERY_WORST_CABLES_H

#include "tools/query/database.h"

struct ibpm_cable_side {
	uint64_t guid;
	unsigned port;
	char name[IBPM_NAME_SIZE];
	int64_t errors, drops;
};

struct ibpm_bad_cable {
	struct ibpm_cable_side sides[2]; /* the one with more errors first */
	int64_t flaps;			 /* the drops that both ends counted */
	int64_t last_ns;
};

struct ibpm_bad_cables {
	struct ibpm_bad_cable *items; /* the caller frees this */
	size_t count;
};

/* Those that flap come first, and then those with the most errors. A host's restart is no fault. */
int ibpm_query_worst_cables(struct ibpm_db *db, struct ibpm_span span,
			    struct ibpm_bad_cables *cables, struct ibpm_error *error);

#endif
