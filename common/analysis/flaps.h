/* SPDX-License-Identifier: BSD-2-Clause */
/* When drops make a flapping link. Alerts, incidents and `ibpm links` all go by this. */
#ifndef IBPM_ANALYSIS_FLAPS_H
#define IBPM_ANALYSIS_FLAPS_H

#include "common/util/base.h"

/* A link flaps if it has more than this many flaps within that time. */
#define IBPM_BEARABLE_FLAPS 2
#define IBPM_FLAP_SPAN (6 * IBPM_HOUR)

/*
 * Takes the rise of link_downed at each end, or -1 for an end that cannot be read. A host that
 * reboots forgets its own count, so only the drops that both ends counted are flaps. Where only
 * one end can be read, that end is enough.
 */
static inline int64_t ibpm_count_flaps(int64_t drops, int64_t peer_drops)
{
	return drops < 0 || peer_drops < 0 ? IBPM_MAX(drops, peer_drops)
					   : IBPM_MIN(drops, peer_drops);
}

#endif
