/* SPDX-License-Identifier: BSD-2-Clause */
/* Finds the tiers of a fat tree, or of anything like one. */
#ifndef IBPM_ANALYSIS_TIERS_H
#define IBPM_ANALYSIS_TIERS_H

#include <ibpm/snapshot.h>

/*
 * Returns each node's place in the cabling: 1 for a leaf, even an empty one, 2 for a spine, and so
 * on; 0 for a node that is not a switch. The caller frees the array. NULL if out of memory.
 */
uint8_t *ibpm_find_tiers(const struct ibpm_snapshot *fabric);

#endif
