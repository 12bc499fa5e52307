/* SPDX-License-Identifier: BSD-2-Clause */
#include <ibpm/snapshot.h>

#include "selection.h"
#include "text.h"

/* Indexed by the bit number in enum group. */
static const char *const group_names[] = { "traffic", "cast",  "wait",	 "errors",
					   "fec",     "links", "health", "diagnostics" };

static const char *group_name(unsigned bit)
{
	return group_names[bit];
}

static int add_words(unsigned *mask, const char *list, const char *(*name_of)(unsigned),
		     unsigned first, unsigned end)
{
	do {
		size_t length = strcspn(list, ",");
		unsigned bit = first;

		while (bit < end &&
		       (strlen(name_of(bit)) != length || strncmp(name_of(bit), list, length) != 0))
			bit++;
		if (bit == end)
			return -1;
		*mask |= 1U << bit;
		list += length;
	} while (*list++);
	return 0;
}

int ibpm_selection_add(struct selection *selection, const char *key, const char *list)
{
	if (list && strcmp(key, "groups") == 0)
		return add_words(&selection->groups, list, group_name, 0, COUNT(group_names));
	if (list && strcmp(key, "types") == 0)
		return add_words(&selection->types, list, ibpm_node_type_name, IBPM_NODE_HCA,
				 IBPM_NODE_AGGREGATION + 1);
	return -1;
}

bool ibpm_selects_group(const struct selection *selection, unsigned groups)
{
	return !selection->groups || (selection->groups & groups);
}

bool ibpm_selects_type(const struct selection *selection, unsigned type)
{
	return type >= IBPM_NODE_HCA && type <= IBPM_NODE_AGGREGATION &&
	       (!selection->types || (selection->types & 1U << type));
}
