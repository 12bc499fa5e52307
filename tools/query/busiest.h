/* SPDX-License-Identifier: BSD-2-Clause */
/* Each port's mean rates and errors in a span, for ranking them. */
#ifndef IBPM_QUERY_BUSIEST_H
#define IBPM_QUERY_BUSIEST_H

#include "tools/query/means.h"
#include "tools/query/scope.h"

struct ibpm_busiest {
	struct ibpm_past past; /* as at the span's end; a port that was not read in it is stale */
	bool *chosen;
	struct ibpm_means means;
	struct ibpm_link_shares *shares; /* by port: means, each period by the link's speed then */
};

/* Release it after -1 too. */
int ibpm_query_busiest(struct ibpm_busiest *busiest, struct ibpm_db *db, struct ibpm_span span,
		       const struct ibpm_scope *scope, struct ibpm_error *error);
void ibpm_busiest_release(struct ibpm_busiest *busiest);

#endif
