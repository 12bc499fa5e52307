/* SPDX-License-Identifier: BSD-2-Clause */
/* Finds the tiers of a fat tree, or of anything like one. */
#ifndef IBPM_ANALYSIS_TIERS_H
#define IBPM_ANALYSIS_TIERS_H

#include <ibpm/snapshot.h>

/* By node, for free(): 1 for a leaf, one more for each hop from the nearest leaf, 0 if no switch.
 */
uint8_t *ibpm_find_tiers(const struct ibpm_snapshot *fabric);

#endif
