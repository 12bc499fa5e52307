/* SPDX-License-Identifier: BSD-2-Clause */
/* Reads the switches' forwarding tables: between sweeps, one SMP at a time, 1,000 a second. */
#ifndef IBPM_HOSTS_DAEMON_ROUTE_READER_H
#define IBPM_HOSTS_DAEMON_ROUTE_READER_H

#include <stdatomic.h>

#include <ibpm/routes.h>

#include "perfmgr/mad/smps.h"
#include "perfmgr/manager/manager.h"

/* What there is to read after one survey. */
struct ibpm_route_plan {
	uint64_t fabric; /* a hash of the links and LIDs */
	uint32_t lid_count;
	uint32_t switch_count;
	struct ibpm_planned_switch {
		uint64_t guid;
		uint16_t lid;
	} switches[];
};

/* Starts as zeros. All but `offered` is for the sweeper's thread. */
struct ibpm_route_reader {
	struct ibpm_route_plan *_Atomic offered;
	struct ibpm_smps *smps;
	struct ibpm_route_plan *plan;
	bool is_due;
	struct ibpm_routes_row *rows; /* and their entries, during a pass */
	uint32_t at, block;	      /* the switch and its block that come next */
	uint32_t pass;		      /* tells a late answer from this pass's */
	unsigned allowance;	      /* of SMPs, until next_ns */
	int64_t next_ns;
	uint64_t published; /* a hash of the table; 0 if there is none */
};

/* From any thread, after each survey. */
void ibpm_route_reader_offer(struct ibpm_route_reader *reader,
			     const struct ibpm_topology *topology);
/* Several times a second. Without `may_send`, it only withdraws routes that are out of date. */
void ibpm_route_reader_tick(struct ibpm_route_reader *reader, struct ibpm_manager *manager,
			    bool is_wanted, bool may_send);
void ibpm_route_reader_release(struct ibpm_route_reader *reader);

#endif
