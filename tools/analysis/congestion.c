/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A port waits when the buffer at its peer is full. If the peer is a switch, that is because one
 * of the switch's other ports waits too, or is full. Routes are not known, so a port that could
 * be waiting for several roots is put with the nearest, and then with the one that waits most.
 */
#include <math.h>
#include <stdlib.h>

#include "tools/analysis/congestion.h"
#include "tools/analysis/rates.h"

/* Headers and flow control keep a full link's data below its nominal rate. */
#define FULL 0.85
#define FAR UINT32_MAX

struct place {
	uint32_t first, end; /* the ports of its node */
	uint32_t level;	     /* links between its node and the nearest host */
	bool visited;
};

struct seed {
	double wait;
	uint32_t index;
};

struct search {
	const struct ibpm_outlet *outlets;
	uint32_t count;
	double least_wait;
	struct place *places;
	struct ibpm_blame *blames;
	struct seed *queue; /* no port enters twice */
	uint32_t head, tail;
};

static void push(struct search *search, uint32_t index)
{
	double wait = search->outlets[index].wait;

	search->queue[search->tail++] = (struct seed){ isnan(wait) ? 0 : wait, index };
}

static void find_nodes(struct search *search)
{
	for (uint32_t first = 0, end = 0; first < search->count; first = end) {
		while (end < search->count &&
		       search->outlets[end].node == search->outlets[first].node)
			end++;
		for (uint32_t i = first; i < end; i++)
			search->places[i] = (struct place){ first, end, FAR, false };
	}
}

static void reach_node(struct search *search, uint32_t index, uint32_t level)
{
	if (index == IBPM_NO_PORT || search->places[index].level != FAR)
		return;
	for (uint32_t i = search->places[index].first; i < search->places[index].end; i++) {
		search->places[i].level = level;
		push(search, i);
	}
}

static void find_levels(struct search *search)
{
	for (uint32_t i = 0; i < search->count; i++)
		if (search->outlets[i].node_type == IBPM_NODE_HCA)
			reach_node(search, i, 0);
	while (search->head < search->tail) {
		uint32_t index = search->queue[search->head++].index;

		reach_node(search, search->outlets[index].peer, search->places[index].level + 1);
	}
	search->head = search->tail = 0;
}

static bool waits(const struct search *search, uint32_t index)
{
	return search->outlets[index].peer != IBPM_NO_PORT &&
	       search->outlets[index].wait >= search->least_wait;
}

static bool is_full(const struct search *search, uint32_t index)
{
	return search->outlets[index].peer != IBPM_NO_PORT &&
	       search->outlets[index].utilisation >= FULL;
}

/*
 * Whether packets sent by `from` can leave the next switch by `to`. They do not turn back, and
 * in a tree they do not go up again once they have come down.
 */
static bool can_feed(const struct search *search, uint32_t from, uint32_t to)
{
	const struct ibpm_outlet *outlets = search->outlets;
	uint32_t entry = outlets[from].peer, beyond = outlets[to].peer;
	uint32_t level = search->places[to].level;

	if (entry == IBPM_NO_PORT || beyond == IBPM_NO_PORT || entry == to ||
	    outlets[entry].node != outlets[to].node || outlets[to].node_type != IBPM_NODE_SWITCH)
		return false;
	if (outlets[from].node_type != IBPM_NODE_SWITCH ||
	    outlets[beyond].node_type != IBPM_NODE_SWITCH)
		return true;
	return outlets[beyond].node != outlets[from].node &&
	       (search->places[from].level <= level || search->places[beyond].level <= level);
}

static bool is_blocked(const struct search *search, uint32_t index)
{
	return waits(search, index) || is_full(search, index);
}

static bool is_unread(const struct search *search, uint32_t index)
{
	return isnan(search->outlets[index].wait);
}

/* The first port of that kind which a linked port can feed, or IBPM_NO_PORT. */
static uint32_t find_beyond(const struct search *search, uint32_t index,
			    bool (*is_wanted)(const struct search *, uint32_t))
{
	const struct place *place = &search->places[search->outlets[index].peer];

	for (uint32_t i = place->first; i < place->end; i++)
		if (is_wanted(search, i) && can_feed(search, index, i))
			return i;
	return IBPM_NO_PORT;
}

static enum ibpm_cause cause_at(const struct search *search, uint32_t index)
{
	if (is_full(search, index))
		return IBPM_OVERLOADED_LINK;
	if (search->outlets[search->outlets[index].peer].node_type != IBPM_NODE_SWITCH)
		return IBPM_SLOW_RECEIVER;
	return find_beyond(search, index, is_unread) == IBPM_NO_PORT ? IBPM_OVERLOADED_LINK
								     : IBPM_UNREAD_SWITCH;
}

static void add_root(struct search *search, uint32_t index, enum ibpm_cause cause)
{
	search->blames[index].root = index;
	search->blames[index].cause = cause;
	push(search, index);
}

static int longest_wait_first(const void *left, const void *right)
{
	const struct seed *a = left, *b = right;

	if (a->wait != b->wait)
		return a->wait > b->wait ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

/* A full port that does not wait is held up by nothing, whatever lies beyond it. */
static void find_roots(struct search *search)
{
	for (uint32_t i = 0; i < search->count; i++)
		if (waits(search, i) ? find_beyond(search, i, is_blocked) == IBPM_NO_PORT
				     : is_full(search, i))
			add_root(search, i, cause_at(search, i));
	qsort(search->queue, search->tail, sizeof(*search->queue), longest_wait_first);
}

/* Breadth first, against the traffic, from all queued roots at once. */
static void spread(struct search *search)
{
	while (search->head < search->tail) {
		uint32_t index = search->queue[search->head++].index;
		const struct ibpm_blame *blame = &search->blames[index];

		for (uint32_t i = search->places[index].first; i < search->places[index].end; i++) {
			uint32_t sender = search->outlets[i].peer;

			if (sender == IBPM_NO_PORT || search->blames[sender].root != IBPM_NO_PORT ||
			    !waits(search, sender) || !can_feed(search, sender, index))
				continue;
			search->blames[sender] = (struct ibpm_blame){ .root = blame->root,
								      .next = index,
								      .hops = blame->hops + 1 };
			search->blames[blame->root].victims++;
			push(search, sender);
		}
	}
}

/* A waiting port that no root has reached waits for another such, so its trail has to repeat. */
static void find_cycles(struct search *search)
{
	for (uint32_t i = 0; i < search->count; i++) {
		uint32_t at = i;

		if (!waits(search, i) || search->blames[i].root != IBPM_NO_PORT)
			continue;
		while (at != IBPM_NO_PORT && !search->places[at].visited) {
			search->places[at].visited = true;
			at = find_beyond(search, at, waits);
		}
		/* Only links whose ends disagree can lead elsewhere. */
		if (at == IBPM_NO_PORT || search->blames[at].root != IBPM_NO_PORT)
			at = i;
		add_root(search, at, IBPM_CYCLE);
		spread(search);
	}
}

static void analyse(struct search *search)
{
	for (uint32_t i = 0; i < search->count; i++)
		search->blames[i].root = search->blames[i].next = IBPM_NO_PORT;
	find_nodes(search);
	find_levels(search);
	find_roots(search);
	spread(search);
	find_cycles(search);
	/* A full link that holds nobody up is only busy. */
	for (uint32_t i = 0; i < search->count; i++)
		if (!waits(search, i) && !search->blames[i].victims)
			search->blames[i].root = IBPM_NO_PORT;
}

struct ibpm_blame *ibpm_backpressure(const struct ibpm_outlet *outlets, uint32_t count,
				     double least_wait)
{
	struct place *places = calloc((size_t)count + 1, sizeof(*places));
	struct seed *queue = calloc((size_t)count + 1, sizeof(*queue));
	struct ibpm_blame *blames =
		places && queue ? calloc((size_t)count + 1, sizeof(*blames)) : NULL;

	if (blames)
		analyse(&(struct search){ outlets, count, least_wait, places, blames, queue, 0,
					  0 });
	free(places);
	free(queue);
	return blames;
}

const char *ibpm_cause_name(enum ibpm_cause cause)
{
	static const char *const names[] = { "slow_receiver", "overloaded_link", "unread_switch",
					     "cycle" };

	return names[cause];
}

struct ibpm_outlet ibpm_outlet_of(const struct ibpm_snapshot *snapshot,
				  const struct ibpm_port *port, double xmit_bytes_per_s,
				  double xmit_wait_per_s)
{
	return (struct ibpm_outlet){
		.node = port->node,
		.peer = port->link.state != IBPM_PORT_DOWN ? port->peer : IBPM_NO_PORT,
		.node_type = ibpm_snapshot_node(snapshot, port->node)->type,
		.wait = ibpm_wait_share(port, xmit_wait_per_s),
		.utilisation = ibpm_link_share(port, xmit_bytes_per_s),
	};
}
