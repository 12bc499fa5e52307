/* SPDX-License-Identifier: BSD-2-Clause */
/* The families of metrics about ports and nodes. Their names and labels never change. */
#ifndef IBPM_PROMETHEUS_FAMILIES_H
#define IBPM_PROMETHEUS_FAMILIES_H

#include "samples.h"

/* For each type of node, the counters and up to 8 others; and up to 8 for all types. */
#define MAX_FAMILIES (IBPM_NODE_AGGREGATION * (IBPM_COUNTER_COUNT + 8) + 8)

struct families {
	struct family all[MAX_FAMILIES];
	size_t count;
};

void ibpm_families_list(struct families *families, const struct selection *selection);

#endif
