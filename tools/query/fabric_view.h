/* SPDX-License-Identifier: BSD-2-Clause */
/* The fabric with each port's rates in one period, and where congestion starts in it. */
#ifndef IBPM_QUERY_FABRIC_VIEW_H
#define IBPM_QUERY_FABRIC_VIEW_H

#include "tools/analysis/congestion.h"
#include "tools/query/fabric.h"

struct ibpm_port_traffic {
	double xmit_bytes_per_s, rcv_bytes_per_s; /* NAN if unknown */
};

/* The arrays are indexed by port. The cabling is always the newest, even for an old period. */
struct ibpm_fabric_view {
	struct ibpm_snapshot *fabric;
	struct ibpm_port_traffic *traffic;
	struct ibpm_port_load *loads;
	struct ibpm_port_congestion *congestion;
	int64_t sweep; /* the sweep that ends the period; 0 if there is none */
	int64_t newest_sweep;
};

/*
 * Loads the last period that ended by until_ns, unless the view already holds it and no sweep has
 * been added since. Zero the view before the first call.
 */
int ibpm_fabric_view_load(struct ibpm_fabric_view *view, sqlite3 *db, int64_t until_ns,
			  struct ibpm_error *error);
void ibpm_fabric_view_release(struct ibpm_fabric_view *view);

#endif
