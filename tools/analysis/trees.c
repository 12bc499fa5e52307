/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>
#include <stdlib.h>

#include "tools/analysis/feeds.h"
#include "tools/analysis/trees.h"

/* A host that sends or receives this share of its link is taking part. */
#define BUSY_UTILISATION 0.01

/* Above 0 if a tree with that many ports, and that wait at its root, is the worse one. */
static int compare(uint32_t count, double wait, const struct ibpm_tree *other)
{
	if (count != other->count || !other->ports)
		return count > other->count ? 1 : -1;
	return (fmax(wait, 0) > fmax(other->ports[0].wait, 0)) -
	       (fmax(wait, 0) < fmax(other->ports[0].wait, 0));
}

static int nearest_first(const void *left, const void *right)
{
	const struct ibpm_tree_port *a = left, *b = right;

	if (a->hops != b->hops)
		return a->hops < b->hops ? -1 : 1;
	if (a->wait != b->wait)
		return a->wait > b->wait ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

/* Marks the roots whose trees are to be kept, and makes room for those. */
static int choose(struct ibpm_trees *trees, const struct ibpm_port_load *loads,
		  const struct ibpm_port_congestion *congestion, bool *kept, int64_t time_ns)
{
	for (size_t i = 0; i < trees->count; i++)
		if (congestion[i].root != IBPM_NO_PORT &&
		    (!trees->chosen || trees->chosen[i] || trees->chosen[loads[i].peer]))
			kept[congestion[i].root] = true;
	for (size_t i = 0; i < trees->count; i++) {
		struct ibpm_tree *tree = &trees->items[i];

		kept[i] = kept[i] && compare(congestion[i].victims + 1, loads[i].wait, tree) > 0;
		if (!kept[i])
			continue;
		free(tree->ports);
		free(tree->sides);
		*tree = (struct ibpm_tree){ calloc(congestion[i].victims + 1, sizeof(*tree->ports)),
					    0,
					    congestion[i].cause,
					    time_ns,
					    loads[i].feeds,
					    NULL };
		if (!tree->ports)
			return -1;
	}
	return 0;
}

static void fill(struct ibpm_trees *trees, const struct ibpm_rates *rates,
		 const struct ibpm_port_load *loads, const struct ibpm_port_congestion *congestion,
		 const bool *kept)
{
	for (uint32_t i = 0; i < trees->count; i++) {
		uint32_t root = congestion[i].root;

		if (root == IBPM_NO_PORT || !kept[root])
			continue;
		trees->items[root].ports[trees->items[root].count++] =
			(struct ibpm_tree_port){ i,
						 loads[i].peer,
						 congestion[i].hops,
						 loads[i].wait,
						 loads[i].utilisation,
						 rates[i].xmit_wait,
						 rates[i].lower_bound };
	}
	for (size_t i = 0; i < trees->count; i++)
		if (kept[i])
			qsort(trees->items[i].ports, trees->items[i].count,
			      sizeof(struct ibpm_tree_port), nearest_first);
}

static bool is_active(const struct ibpm_trees *trees, const struct ibpm_port_load *loads,
		      uint32_t index, enum ibpm_side side)
{
	const struct ibpm_port_load *sender =
		&loads[side == IBPM_SENDS ? index : loads[index].peer];

	return sender->wait >= trees->min_wait || sender->utilisation >= BUSY_UTILISATION;
}

/* Of the hosts that could be on a side, keeps those that wait or are busy, if any are. */
static void narrow_side(const struct ibpm_trees *trees, const struct ibpm_port_load *loads,
			uint8_t *sides, enum ibpm_side side)
{
	bool has_active = false;

	for (uint32_t i = 0; i < trees->count; i++) {
		if (loads[i].node_type != IBPM_NODE_HCA)
			sides[i] = 0;
		has_active |= sides[i] & side && is_active(trees, loads, i, side);
	}
	for (uint32_t i = 0; has_active && i < trees->count; i++)
		if (sides[i] & side && !is_active(trees, loads, i, side))
			sides[i] &= ~side;
}

/* A tree only ever gives way to a worse one, so the largest at the end were so in their time. */
static int add_sides(struct ibpm_trees *trees, const struct ibpm_port_load *loads, const bool *kept)
{
	struct ibpm_tree *largest[IBPM_TREES_WITH_SIDES + 1];
	size_t count = 0;

	for (struct ibpm_tree *tree = trees->items; tree < trees->items + trees->count; tree++) {
		size_t at = count;

		if (!tree->count)
			continue;
		for (; at && compare(tree->count, tree->ports[0].wait, largest[at - 1]) > 0; at--)
			largest[at] = largest[at - 1];
		largest[at] = tree;
		if (count++ < IBPM_TREES_WITH_SIDES)
			continue;
		free(largest[--count]->sides);
		largest[count]->sides = NULL;
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t root = largest[i]->ports[0].index;

		if (!kept[root])
			continue;
		largest[i]->sides = ibpm_find_sides(loads, (uint32_t)trees->count, root);
		if (!largest[i]->sides)
			return -1;
		narrow_side(trees, loads, largest[i]->sides, IBPM_SENDS);
		narrow_side(trees, loads, largest[i]->sides, IBPM_RECEIVES);
	}
	return 0;
}

/* Following all routes takes a while, so it is done only once some port waits. */
static int add_feeds(struct ibpm_trees *trees, struct ibpm_port_load *loads)
{
	uint32_t count = trees->fabric->port_count;

	for (uint32_t i = 0; trees->routes && !trees->has_feeds && i < count; i++) {
		trees->has_feeds = loads[i].wait >= trees->min_wait;
		if (trees->has_feeds && ibpm_find_feeds(trees->routes, &trees->feeds) < 0)
			return -1;
	}
	for (uint32_t i = 0; trees->feeds && i < count; i++)
		loads[i].feeds = &trees->feeds[i];
	return 0;
}

int ibpm_trees_add(struct ibpm_trees *trees, const struct ibpm_rates *rates, int64_t time_ns)
{
	uint32_t count = trees->fabric->port_count;
	struct ibpm_port_load *loads = ibpm_port_loads(trees->fabric, rates);
	struct ibpm_port_congestion *congestion =
		loads && add_feeds(trees, loads) == 0
			? ibpm_find_congestion(loads, count, trees->min_wait)
			: NULL;
	bool *kept = calloc((size_t)count + 1, sizeof(*kept));
	int result = -1;

	/* Until they are sorted, the items are indexed by their roots. */
	if (!trees->items)
		trees->items = calloc((size_t)count + 1, sizeof(*trees->items));
	if (trees->items && congestion && kept) {
		trees->count = count;
		result = choose(trees, loads, congestion, kept, time_ns);
	}
	if (result == 0)
		fill(trees, rates, loads, congestion, kept);
	if (result == 0 && trees->wants_sides)
		result = add_sides(trees, loads, kept);
	free(kept);
	free(congestion);
	free(loads);
	return result;
}

static int largest_first(const void *left, const void *right)
{
	const struct ibpm_tree *a = left, *b = right;
	int order = compare(b->count, b->ports[0].wait, a);

	return order ? order : a->ports[0].index < b->ports[0].index ? -1 : 1;
}

void ibpm_trees_sort(struct ibpm_trees *trees)
{
	size_t count = 0;

	for (size_t i = 0; i < trees->count; i++)
		if (trees->items[i].count)
			trees->items[count++] = trees->items[i];
	trees->count = count;
	if (count)
		qsort(trees->items, count, sizeof(*trees->items), largest_first);
}

void ibpm_trees_release(struct ibpm_trees *trees)
{
	for (size_t i = 0; i < trees->count; i++) {
		free(trees->items[i].ports);
		free(trees->items[i].sides);
	}
	free(trees->items);
	free(trees->feeds);
}
