/* SPDX-License-Identifier: BSD-2-Clause */
/* For each port, the ports by which the next switch passes its packets on. Does no I/O. */
#ifndef IBPM_ANALYSIS_FEEDS_H
#define IBPM_ANALYSIS_FEEDS_H

#include "common/analysis/congestion.h"
#include "tools/analysis/routes.h"

/*
 * Replaces `*feeds` by those of all hosts' traffic, or by NULL if some route is not known. -1 if
 * out of memory.
 */
int ibpm_find_feeds(const struct ibpm_routes *routes, struct ibpm_port_set **feeds);

#endif
