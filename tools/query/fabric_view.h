/* SPDX-License-Identifier: BSD-2-Clause */
/* The fabric at a span's end, with each port's rates in the last period. */
#ifndef IBPM_QUERY_FABRIC_VIEW_H
#define IBPM_QUERY_FABRIC_VIEW_H

#include "common/analysis/congestion.h"
#include "common/snapshot/hosts.h"
#include "tools/query/past.h"

/* The arrays are indexed by port. */
struct ibpm_fabric_view {
	struct ibpm_snapshot *fabric;
	const struct ibpm_named_node **names; /* by node; NULL until ibpm_fabric_view_name() */
	struct ibpm_hosts hosts;
	struct ibpm_rates *rates;
	struct ibpm_port_load *loads;
	struct ibpm_period period; /* its id is 0 if the span has none, and all rates are unknown */
	int64_t until_ns, newest_sweep, newest_change;
};

/* Keeps what the view holds, if no sweep or link has been added since. It starts as zeros. */
int ibpm_fabric_view_load(struct ibpm_fabric_view *view, struct ibpm_db *db, struct ibpm_span span,
			  struct ibpm_error *error);
/* Returns the node's place among the hosts, or NULL if out of memory. */
const struct ibpm_named_node *ibpm_fabric_view_name(struct ibpm_fabric_view *view, uint32_t node);
void ibpm_fabric_view_release(struct ibpm_fabric_view *view);

#endif
