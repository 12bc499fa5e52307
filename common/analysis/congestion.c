/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A port waits when the buffer at its peer is full. If the peer is a switch, that is because one of
 * the switch's other ports, downstream, waits too or has a full link. A root is a waiting port with
 * no such port downstream, or a full port that does not wait. The waiting ports upstream of a root
 * are its victims. With traffic from n1 to n2:
 *
 *   sending port     waits  utilisation  result
 *   n1    -> leaf1   20 %   30 %         victim, 3 hops from the root
 *   leaf1 -> spine   30 %   30 %         victim, 2 hops
 *   spine -> leaf2   40 %   30 %         victim, 1 hop
 *   leaf2 -> n2      50 %   30 %         root: slow_receiver, since the link has room to spare
 *
 * If the last link were 90 % utilised, the cause would be overloaded_link. If ports wait for each
 * other in a loop, one of them is made the root, with the cause cycle.
 *
 * A port that could be waiting for several roots is assigned to the nearest, and among equally near
 * roots to the one that waits most.
 */
#include <math.h>
#include <stdlib.h>

#include "common/analysis/congestion.h"
#include "common/analysis/rates.h"

/* Headers and flow control keep a full link's data below its nominal rate. */
#define FULL_UTILISATION 0.85
#define NO_LEVEL UINT32_MAX

struct port_state {
	uint32_t first, end; /* the range of ports on this port's node */
	uint32_t level;	     /* hops from this port's node to the nearest host */
	bool visited;
};

struct queue_entry {
	double wait;
	uint32_t index;
};

struct search {
	const struct ibpm_port_load *loads;
	uint32_t count;
	double min_wait;
	struct port_state *states;
	struct ibpm_port_congestion *congestion;
	struct queue_entry *queue; /* no port enters twice */
	uint32_t head, tail;
};

static void push(struct search *search, uint32_t index)
{
	double wait = search->loads[index].wait;

	search->queue[search->tail++] = (struct queue_entry){ isnan(wait) ? 0 : wait, index };
}

static void find_nodes(struct search *search)
{
	for (uint32_t first = 0, end = 0; first < search->count; first = end) {
		while (end < search->count && search->loads[end].node == search->loads[first].node)
			end++;
		for (uint32_t i = first; i < end; i++)
			search->states[i] = (struct port_state){ first, end, NO_LEVEL, false };
	}
}

static void reach_node(struct search *search, uint32_t index, uint32_t level)
{
	if (index == IBPM_NO_PORT || search->states[index].level != NO_LEVEL)
		return;
	for (uint32_t i = search->states[index].first; i < search->states[index].end; i++) {
		search->states[i].level = level;
		push(search, i);
	}
}

static void find_levels(struct search *search)
{
	for (uint32_t i = 0; i < search->count; i++)
		if (search->loads[i].node_type == IBPM_NODE_HCA)
			reach_node(search, i, 0);
	while (search->head < search->tail) {
		uint32_t index = search->queue[search->head++].index;

		reach_node(search, search->loads[index].peer, search->states[index].level + 1);
	}
	search->head = search->tail = 0;
}

static bool waits(const struct search *search, uint32_t index)
{
	return search->loads[index].peer != IBPM_NO_PORT &&
	       search->loads[index].wait >= search->min_wait;
}

static bool is_full(const struct search *search, uint32_t index)
{
	return search->loads[index].peer != IBPM_NO_PORT &&
	       search->loads[index].utilisation >= FULL_UTILISATION;
}

/*
 * Whether packets sent by port `from` can leave the next switch by port `to`. Where routes are not
 * known: packets do not return to the switch they came from, and in a tree they do not go up again
 * after coming down.
 */
static bool can_feed(const struct search *search, uint32_t from, uint32_t to)
{
	const struct ibpm_port_load *loads = search->loads;
	uint32_t entry = loads[from].peer, beyond = loads[to].peer;
	uint32_t level = search->states[to].level;

	if (entry == IBPM_NO_PORT || beyond == IBPM_NO_PORT || entry == to ||
	    loads[entry].node != loads[to].node || loads[to].node_type != IBPM_NODE_SWITCH)
		return false;
	if (loads[from].feeds)
		return loads[from].feeds->bits[loads[to].number / 64] &
		       IBPM_BIT(loads[to].number % 64);
	if (loads[from].node_type != IBPM_NODE_SWITCH ||
	    loads[beyond].node_type != IBPM_NODE_SWITCH)
		return true;
	return loads[beyond].node != loads[from].node &&
	       (search->states[from].level <= level || search->states[beyond].level <= level);
}

static bool is_blocked(const struct search *search, uint32_t index)
{
	return waits(search, index) || is_full(search, index);
}

static bool is_unread(const struct search *search, uint32_t index)
{
	return isnan(search->loads[index].wait);
}

/* Returns the first wanted port that the linked port `index` can feed, or IBPM_NO_PORT. */
static uint32_t find_downstream(const struct search *search, uint32_t index,
				bool (*is_wanted)(const struct search *, uint32_t))
{
	const struct port_state *peer = &search->states[search->loads[index].peer];

	for (uint32_t i = peer->first; i < peer->end; i++)
		if (is_wanted(search, i) && can_feed(search, index, i))
			return i;
	return IBPM_NO_PORT;
}

static enum ibpm_cause cause_at(const struct search *search, uint32_t index)
{
	if (is_full(search, index))
		return IBPM_OVERLOADED_LINK;
	if (search->loads[search->loads[index].peer].node_type != IBPM_NODE_SWITCH)
		return IBPM_SLOW_RECEIVER;
	return find_downstream(search, index, is_unread) == IBPM_NO_PORT ? IBPM_OVERLOADED_LINK
									 : IBPM_UNREAD_SWITCH;
}

static void add_root(struct search *search, uint32_t index, enum ibpm_cause cause)
{
	search->congestion[index].root = index;
	search->congestion[index].cause = cause;
	push(search, index);
}

static int longest_wait_first(const void *left, const void *right)
{
	const struct queue_entry *a = left, *b = right;

	if (a->wait != b->wait)
		return a->wait > b->wait ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

/* Nothing downstream slows a full port that does not wait, so such a port is always a root. */
static void find_roots(struct search *search)
{
	for (uint32_t i = 0; i < search->count; i++)
		if (waits(search, i) ? find_downstream(search, i, is_blocked) == IBPM_NO_PORT
				     : is_full(search, i))
			add_root(search, i, cause_at(search, i));
	qsort(search->queue, search->tail, sizeof(*search->queue), longest_wait_first);
}

/* Searches upstream, breadth first, from all queued roots at once. */
static void find_victims(struct search *search)
{
	while (search->head < search->tail) {
		uint32_t index = search->queue[search->head++].index;
		const struct ibpm_port_congestion *blocker = &search->congestion[index];

		for (uint32_t i = search->states[index].first; i < search->states[index].end; i++) {
			uint32_t sender = search->loads[i].peer;

			if (sender == IBPM_NO_PORT ||
			    search->congestion[sender].root != IBPM_NO_PORT ||
			    !waits(search, sender) || !can_feed(search, sender, index))
				continue;
			search->congestion[sender] = (struct ibpm_port_congestion){
				.root = blocker->root, .next = index, .hops = blocker->hops + 1
			};
			search->congestion[blocker->root].victims++;
			push(search, sender);
		}
	}
}

/*
 * A waiting port that is still in no tree waits for another such port, so following them downstream
 * must lead into a loop.
 */
static void find_cycles(struct search *search)
{
	for (uint32_t i = 0; i < search->count; i++) {
		uint32_t at = i;

		if (!waits(search, i) || search->congestion[i].root != IBPM_NO_PORT)
			continue;
		while (at != IBPM_NO_PORT && !search->states[at].visited) {
			search->states[at].visited = true;
			at = find_downstream(search, at, waits);
		}
		/* The walk misses a loop only if the two ends of some link disagree. */
		if (at == IBPM_NO_PORT || search->congestion[at].root != IBPM_NO_PORT)
			at = i;
		add_root(search, at, IBPM_CYCLE);
		find_victims(search);
	}
}

static void analyse(struct search *search)
{
	for (uint32_t i = 0; i < search->count; i++)
		search->congestion[i].root = search->congestion[i].next = IBPM_NO_PORT;
	find_nodes(search);
	find_levels(search);
	find_roots(search);
	find_victims(search);
	find_cycles(search);
	/* A full link that makes no port wait is busy, not congested. */
	for (uint32_t i = 0; i < search->count; i++)
		if (!waits(search, i) && !search->congestion[i].victims)
			search->congestion[i].root = IBPM_NO_PORT;
}

struct ibpm_port_congestion *ibpm_find_congestion(const struct ibpm_port_load *loads,
						  uint32_t count, double min_wait)
{
	struct port_state *states = calloc((size_t)count + 1, sizeof(*states));
	struct queue_entry *queue = calloc((size_t)count + 1, sizeof(*queue));
	struct ibpm_port_congestion *congestion =
		states && queue ? calloc((size_t)count + 1, sizeof(*congestion)) : NULL;

	if (congestion)
		analyse(&(struct search){ loads, count, min_wait, states, congestion, queue, 0,
					  0 });
	free(states);
	free(queue);
	return congestion;
}

/* Marks the sending ports upstream of the root, or downstream. */
static void spread(struct search *search, uint32_t root, enum ibpm_side side, uint8_t *marks)
{
	search->head = search->tail = 0;
	marks[root] |= side;
	push(search, root);
	while (search->head < search->tail) {
		uint32_t index = search->queue[search->head++].index;
		const struct port_state *node =
			&search->states[side == IBPM_SENDS ? index : search->loads[index].peer];

		for (uint32_t i = node->first; i < node->end; i++) {
			uint32_t next = side == IBPM_SENDS ? search->loads[i].peer : i;

			if (next == IBPM_NO_PORT || marks[next] & side ||
			    !(side == IBPM_SENDS ? can_feed(search, next, index)
						 : can_feed(search, index, next)))
				continue;
			marks[next] |= side;
			push(search, next);
		}
	}
}

uint8_t *ibpm_find_sides(const struct ibpm_port_load *loads, uint32_t count, uint32_t root)
{
	struct search search = { .loads = loads,
				 .count = count,
				 .states = calloc((size_t)count + 1, sizeof(*search.states)),
				 .queue = calloc((size_t)count + 1, sizeof(*search.queue)) };
	uint8_t *marks = calloc((size_t)count + 1, 1);
	uint8_t *sides =
		search.states && search.queue && marks ? calloc((size_t)count + 1, 1) : NULL;

	if (sides) {
		find_nodes(&search);
		find_levels(&search);
		spread(&search, root, IBPM_SENDS, marks);
		spread(&search, root, IBPM_RECEIVES, marks);
	}
	for (uint32_t i = 0; sides && i < count; i++)
		if (loads[i].peer != IBPM_NO_PORT)
			sides[i] = (marks[i] & IBPM_SENDS) | (marks[loads[i].peer] & IBPM_RECEIVES);
	free(search.states);
	free(search.queue);
	free(marks);
	return sides;
}

const char *ibpm_cause_name(enum ibpm_cause cause)
{
	static const char *const names[] = { "slow_receiver", "overloaded_link", "unread_switch",
					     "cycle" };

	return names[cause];
}

static struct ibpm_port_load load_of(const struct ibpm_snapshot *snapshot,
				     const struct ibpm_port *port, double xmit_bytes_per_s,
				     double xmit_wait_per_s)
{
	return (struct ibpm_port_load){
		.node = port->node,
		.peer = port->link.state != IBPM_PORT_DOWN ? port->peer : IBPM_NO_PORT,
		.node_type = ibpm_snapshot_node(snapshot, port->node)->type,
		.number = port->number,
		.wait = ibpm_wait_share(snapshot, port, xmit_wait_per_s),
		.utilisation = ibpm_link_share(port, xmit_bytes_per_s),
	};
}

struct ibpm_port_load *ibpm_port_loads(const struct ibpm_snapshot *snapshot,
				       const struct ibpm_rates *rates)
{
	struct ibpm_port_load *loads = calloc((size_t)snapshot->port_count + 1, sizeof(*loads));

	for (uint32_t i = 0; loads && i < snapshot->port_count; i++)
		loads[i] = load_of(snapshot, ibpm_snapshot_port(snapshot, i), rates[i].xmit_bytes,
				   rates[i].xmit_wait);
	return loads;
}
