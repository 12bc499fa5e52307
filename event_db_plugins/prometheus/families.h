/* SPDX-License-Identifier: BSD-2-Clause */
/* The families of metrics about ports and nodes. Their names and labels never change. */
#ifndef IBPM_PROMETHEUS_FAMILIES_H
#define IBPM_PROMETHEUS_FAMILIES_H

#include "samples.h"

/* Each node type has the counters and up to 8 gauges. Up to 24 more gauges cover all types. */
#define MAX_FAMILIES (IBPM_NODE_AGGREGATION * (IBPM_COUNTER_COUNT + 8) + 24)

struct families {
	struct family all[MAX_FAMILIES];
	size_t count;
};

void ibpm_families_list(struct families *families, const struct selection *selection);

#endif
