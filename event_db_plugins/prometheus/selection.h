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
	GROUP_HEALTH = 1 << 6, /* in every scrape, so alone it selects nothing else */
};

#define COUNTER_GROUPS (GROUP_TRAFFIC | GROUP_CAST | GROUP_WAIT | GROUP_ERRORS | GROUP_FEC)

#define SELECTION_USAGE                                             \
	"groups: traffic, cast, wait, errors, fec, links, health\n" \
	"types: hca, switch, router, aggregation\n"

/* An empty mask selects all. */
struct selection {
	unsigned groups;
	unsigned types; /* bit N: enum ibpm_node_type N */
};

/* Adds one parameter of the URL, a list with commas. -1 if a word is unknown. */
int ibpm_selection_add(struct selection *selection, const char *key, const char *list);
bool ibpm_selects_group(const struct selection *selection, unsigned groups);
bool ibpm_selects_type(const struct selection *selection, unsigned type);

#endif
