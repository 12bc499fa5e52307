/* SPDX-License-Identifier: BSD-2-Clause */
/* The way from one port to another. Does no I/O. */
#ifndef IBPM_ANALYSIS_PATH_H
#define IBPM_ANALYSIS_PATH_H

#include "tools/analysis/network.h"

struct ibpm_hop {
	uint32_t port;	 /* that sends */
	uint32_t number; /* from 1. Possible hops may share one */
	enum ibpm_certainty certainty;
};

struct ibpm_path {
	struct ibpm_hop *hops; /* the caller frees this */
	size_t count;	       /* 0 if there is no way */
	uint32_t broken_at;    /* a switch whose known route does not lead there; or IBPM_NO_NODE */
};

/*
 * Follows the route to `lid`, which is one of those of the port `to`. Where that fails, it gives
 * all shortest paths. Any port of a switch stands for the switch itself. -1 if out of memory.
 */
int ibpm_find_path(struct ibpm_network *network, uint32_t from, uint32_t to, unsigned lid,
		   struct ibpm_path *path);

#endif
