/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Tiers count the hops from the switches that have hosts, with two corrections.
 *
 *           spine1    spine2 -- sm        spine2 has a host, but it joins leaves: it is a spine.
 *          /  |   \  /  |   \             `empty` is as far from the hosts as a core, but joins
 *       leaf1  leaf2  thin   empty        nothing that leaf1 does not join: it is a leaf.
 *
 * A cable that is down still counts, so that a fault moves no switch.
 */
#include <stdlib.h>

#include <ibpm/cable.h>

#include "common/util/base.h"
#include "tools/analysis/host_roles.h"
#include "tools/analysis/tiers.h"

/* A switch with this part of the fullest switch's hosts is a leaf, however it is cabled. */
#define FULL_SHARE 4
#define CORE_LEVEL 3

struct place {
	uint32_t *neighbours; /* switches, each once */
	unsigned neighbour_count;
	unsigned hosts, workers; /* the workers are the hosts without a manager's name */
	bool is_start;
	unsigned level;	 /* 1 for a start, one more for each hop; 0 if it cannot be reached */
	unsigned beyond; /* how many levels follow it */
	unsigned shared; /* for most_shared(); 0 between calls */
};

struct tree {
	const struct ibpm_snapshot *fabric;
	struct place *places; /* for each node */
	uint32_t *order;      /* the nodes that have a level, the lowest first */
	uint32_t count;
};

static bool is_switch(const struct ibpm_snapshot *fabric, uint32_t node)
{
	return ibpm_snapshot_node(fabric, node)->type == IBPM_NODE_SWITCH;
}

static void add_neighbour(struct place *place, uint32_t node)
{
	for (unsigned i = 0; i < place->neighbour_count; i++)
		if (place->neighbours[i] == node)
			return;
	place->neighbours[place->neighbour_count++] = node;
}

static void survey(const struct ibpm_snapshot *fabric, uint32_t index, struct place *place)
{
	const struct ibpm_node *node = ibpm_snapshot_node(fabric, index);

	for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++) {
		const struct ibpm_node *host = ibpm_host_on_port(fabric, i);
		const struct ibpm_port *peer =
			ibpm_port_peer(fabric, ibpm_snapshot_port(fabric, i));

		if (host) {
			place->hosts++;
			place->workers += !ibpm_has_managers_name(host);
		} else if (ibpm_cable_has_both_ends(fabric, i) && is_switch(fabric, peer->node)) {
			add_neighbour(place, peer->node);
		}
	}
}

static struct place *neighbour(const struct tree *tree, const struct place *place, unsigned i)
{
	return &tree->places[place->neighbours[i]];
}

static void find_levels(struct tree *tree)
{
	tree->count = 0;
	for (uint32_t i = 0; i < tree->fabric->node_count; i++) {
		tree->places[i].level = tree->places[i].is_start;
		if (tree->places[i].is_start)
			tree->order[tree->count++] = i;
	}
	for (uint32_t next = 0; next < tree->count; next++) {
		const struct place *place = &tree->places[tree->order[next]];

		for (unsigned i = 0; i < place->neighbour_count; i++) {
			if (neighbour(tree, place, i)->level)
				continue;
			neighbour(tree, place, i)->level = place->level + 1;
			tree->order[tree->count++] = place->neighbours[i];
		}
	}
}

static unsigned count_below(const struct tree *tree, const struct place *place)
{
	unsigned count = 0;

	for (unsigned i = 0; i < place->neighbour_count; i++)
		count += neighbour(tree, place, i)->level < place->level;
	return count;
}

/* Counts each switch two levels down once for each switch in between, or forgets those counts. */
static unsigned count_shared(const struct tree *tree, const struct place *place, bool forget)
{
	unsigned most = 0;

	for (unsigned i = 0; i < place->neighbour_count; i++) {
		const struct place *below = neighbour(tree, place, i);

		for (unsigned j = 0; below->level < place->level && j < below->neighbour_count;
		     j++) {
			struct place *other = neighbour(tree, below, j);

			other->shared =
				!forget && other->level < below->level ? other->shared + 1 : 0;
			most = IBPM_MAX(most, other->shared);
		}
	}
	return most;
}

/* The most of the switches below this one that a single switch further down is cabled to. */
static unsigned most_shared(const struct tree *tree, const struct place *place)
{
	unsigned most = count_shared(tree, place, false);

	count_shared(tree, place, true);
	return most;
}

/* Whether it is a spine that joins leaves, or a core that joins pods. */
static bool joins_others(const struct tree *tree, const struct place *place)
{
	unsigned below = count_below(tree, place);

	return place->level <= CORE_LEVEL && below >= 2 && 2 * most_shared(tree, place) <= below;
}

static void start_from_leaves(struct tree *tree)
{
	struct place *end = tree->places + tree->fabric->node_count;
	unsigned most = 1;

	for (const struct place *place = tree->places; place < end; place++)
		most = IBPM_MAX(most, place->workers);
	for (struct place *place = tree->places; place < end; place++)
		place->is_start =
			place->workers >= IBPM_MIN(most, 2) && FULL_SHARE * place->workers >= most;
	find_levels(tree);
	for (struct place *place = tree->places; place < end; place++)
		place->is_start |= place->hosts && !joins_others(tree, place);
	find_levels(tree);
}

static void measure_beyond(const struct tree *tree)
{
	for (uint32_t next = tree->count; next--;) {
		struct place *place = &tree->places[tree->order[next]];

		for (unsigned i = 0; i < place->neighbour_count; i++)
			if (neighbour(tree, place, i)->level > place->level)
				place->beyond = IBPM_MAX(place->beyond,
							 neighbour(tree, place, i)->beyond + 1);
	}
}

/*
 * An empty leaf, or the spine of an empty pod, is reached from above. It is cabled like a switch
 * two levels down, and all that follows it fits below that one.
 */
static unsigned tier_of(const struct tree *tree, const struct place *place, const uint8_t *tiers)
{
	unsigned before = 0;

	for (unsigned i = 0; i < place->neighbour_count; i++)
		if (neighbour(tree, place, i)->level < place->level)
			before = IBPM_MAX(before, tiers[place->neighbours[i]]);
	if (before + 1 < place->level)
		return IBPM_MAX(before, 2) - 1;
	if (place->level >= CORE_LEVEL + place->beyond &&
	    most_shared(tree, place) == count_below(tree, place))
		return place->level - 2;
	return place->level;
}

static void assign_tiers(struct tree *tree, uint32_t *neighbours, uint8_t *tiers)
{
	const struct ibpm_snapshot *fabric = tree->fabric;

	for (uint32_t i = 0; i < fabric->node_count; i++) {
		tree->places[i].neighbours = neighbours + ibpm_snapshot_node(fabric, i)->first_port;
		tiers[i] = is_switch(fabric, i);
		if (tiers[i])
			survey(fabric, i, &tree->places[i]);
	}
	start_from_leaves(tree);
	measure_beyond(tree);
	for (uint32_t next = 0; next < tree->count; next++) {
		unsigned tier = tier_of(tree, &tree->places[tree->order[next]], tiers);

		tiers[tree->order[next]] = (uint8_t)IBPM_MIN(tier, UINT8_MAX);
	}
}

uint8_t *ibpm_find_tiers(const struct ibpm_snapshot *fabric)
{
	size_t nodes = (size_t)fabric->node_count + 1;
	struct tree tree = { fabric, calloc(nodes, sizeof(*tree.places)),
			     calloc(nodes, sizeof(*tree.order)), 0 };
	uint32_t *neighbours = calloc((size_t)fabric->port_count + 1, sizeof(*neighbours));
	uint8_t *tiers = tree.places && tree.order && neighbours ? calloc(nodes, 1) : NULL;

	if (tiers)
		assign_tiers(&tree, neighbours, tiers);
	free(tree.places);
	free(tree.order);
	free(neighbours);
	return tiers;
}
