/* SPDX-License-Identifier: BSD-2-Clause */
/* The groups of metrics and the types of node that a scrape asks for. */
#ifndef IBPM_PROMETHEUS_SELECTION_H
#define IBPM_PROMETHEUS_SELECTION_H

#include <stdbool.h>

enum group {
	GROUP_TRAFFIC = 1 << 0,
	GROUP_CAST = 1 << 1,
	GROUP_WAIT = 1 << 2,
	GROUP_ERRORS = 1 << 3,
	GROUP_FEC = 1 << 4,
	GROUP_LINKS = 1 << 5,
	GROUP_HEALTH = 1 << 6, /* always included; ask for it alone to get nothing else */
	GROUP_DIAGNOSTICS = 1 << 7,
};

#define COUNTER_GROUPS (GROUP_TRAFFIC | GROUP_CAST | GROUP_WAIT | GROUP_ERRORS | GROUP_FEC)

#define SELECTION_USAGE                                                          \
	"groups: traffic, cast, wait, errors, fec, links, health, diagnostics\n" \
	"types: hca, switch, router, aggregation\n"

/* An empty mask selects all. */
struct selection {
	unsigned groups;
	unsigned types; /* bit N selects the node type with value N */
};

/* Adds a URL parameter with its comma-separated list. Returns -1 for an unknown key or word. */
int ibpm_selection_add(struct selection *selection, const char *key, const char *list);
bool ibpm_selects_group(const struct selection *selection, unsigned groups);
bool ibpm_selects_type(const struct selection *selection, unsigned type);

#endif
