/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "common/snapshot/check.h"
#include "common/snapshot/hosts.h"
#include "common/snapshot/selection.h"
#include "common/util/text.h"
#include "perfmgr/consumers/incidents/inventory.h"

/* A node that only the baseline knows is taken for a switch if it has a port above this. */
#define MOST_HCA_PORTS 2
/* A restart takes a link down once or twice. */
#define MOST_DROPS_IN_RESTART 2

void ibpm_inventory_clear(struct ibpm_inventory *inventory)
{
	free(inventory->nodes);
	free(inventory->ports);
	*inventory = (struct ibpm_inventory){ 0 };
}

struct ibpm_known_node *ibpm_inventory_add_node(struct ibpm_inventory *inventory)
{
	const size_t size = sizeof(*inventory->nodes);

	if (inventory->node_count == 2 * IBPM_MAX_PORTS ||
	    !ibpm_grow(&inventory->nodes, inventory->node_count, size))
		return NULL;
	return memset(&inventory->nodes[inventory->node_count++], 0, size);
}

struct ibpm_known_port *ibpm_inventory_add_port(struct ibpm_inventory *inventory)
{
	const size_t size = sizeof(*inventory->ports);

	if (inventory->port_count == 2 * IBPM_MAX_PORTS ||
	    !ibpm_grow(&inventory->ports, inventory->port_count, size))
		return NULL;
	return memset(&inventory->ports[inventory->port_count++], 0, size);
}

static int compare_nodes(const void *left, const void *right)
{
	const struct ibpm_known_node *a = left, *b = right;

	return (a->node.guid > b->node.guid) - (a->node.guid < b->node.guid);
}

static int compare_ports(const void *left, const void *right)
{
	const struct ibpm_known_port *a = left, *b = right;

	return a->guid != b->guid ? (a->guid > b->guid ? 1 : -1) : a->number - b->number;
}

/* Sorts an array, if it is not sorted yet, and drops repeats. Returns its new count. */
static uint32_t sort_unique(void *items, uint32_t count, size_t size,
			    int (*compare)(const void *, const void *))
{
	char *bytes = items;
	uint32_t kept = 1;

	while (kept < count && compare(bytes + (kept - 1) * size, bytes + kept * size) < 0)
		kept++;
	if (kept >= count)
		return count;
	qsort(items, count, size, compare);
	kept = 1;
	for (uint32_t i = 1; i < count; i++)
		if (compare(bytes + (kept - 1) * size, bytes + i * size) != 0)
			memmove(bytes + kept++ * size, bytes + i * size, size);
	return kept;
}

static void sort_ports(struct ibpm_inventory *inventory)
{
	inventory->port_count = sort_unique(inventory->ports, inventory->port_count,
					    sizeof(*inventory->ports), compare_ports);
}

static void sort_nodes(struct ibpm_inventory *inventory)
{
	inventory->node_count = sort_unique(inventory->nodes, inventory->node_count,
					    sizeof(*inventory->nodes), compare_nodes);
}

/* Searches the first `sorted` ports. */
static struct ibpm_known_port *find_port(const struct ibpm_inventory *inventory, uint32_t sorted,
					 uint64_t guid, unsigned number)
{
	const struct ibpm_known_port key = { .guid = guid, .number = (uint8_t)number };

	return sorted ? bsearch(&key, inventory->ports, sorted, sizeof(key), compare_ports) : NULL;
}

static struct ibpm_known_node *find_node(const struct ibpm_inventory *inventory, uint32_t sorted,
					 uint64_t guid)
{
	const struct ibpm_known_node key = { .node.guid = guid };

	return sorted ? bsearch(&key, inventory->nodes, sorted, sizeof(key), compare_nodes) : NULL;
}

uint32_t ibpm_inventory_find(const struct ibpm_inventory *inventory, uint64_t guid, unsigned number)
{
	const struct ibpm_known_port *port =
		find_port(inventory, inventory->port_count, guid, number);

	return port ? (uint32_t)(port - inventory->ports) : IBPM_NO_PORT;
}

static int take_seen_ports(struct ibpm_inventory *inventory, const struct ibpm_snapshot *snapshot)
{
	uint32_t sorted = inventory->port_count;

	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		const struct ibpm_port *seen = ibpm_snapshot_port(snapshot, i);
		struct ibpm_known_port *port =
			find_port(inventory, sorted, seen->guid, seen->number);
		bool linked = seen->link.state > IBPM_PORT_DOWN;

		if (port)
			port->now = i;
		if (!linked && sorted)
			continue;
		if (!port && !(port = ibpm_inventory_add_port(inventory)))
			return -1;
		*port = (struct ibpm_known_port){ .guid = seen->guid,
						  .peer_guid = seen->peer_guid,
						  .bytes_per_s = seen->link.bytes_per_s,
						  .now = i,
						  .number = seen->number,
						  .peer_number = seen->peer_number,
						  .speed = seen->link.speed,
						  .forgotten = port->forgotten,
						  .linked = linked,
						  .was_planned = port->was_planned };
	}
	sort_ports(inventory);
	return 0;
}

static int take_seen_nodes(struct ibpm_inventory *inventory, const struct ibpm_snapshot *snapshot)
{
	uint32_t sorted = inventory->node_count;

	for (uint32_t i = 0; i < snapshot->node_count; i++) {
		const struct ibpm_node *seen = ibpm_snapshot_node(snapshot, i);
		struct ibpm_known_node *known = find_node(inventory, sorted, seen->guid);

		/* Of a node that has left, another master may have known a later name. */
		if (known && !seen->present)
			continue;
		if (!known && !(known = ibpm_inventory_add_node(inventory)))
			return -1;
		known->node = *seen;
	}
	sort_nodes(inventory);
	return 0;
}

static int take_planned_end(struct ibpm_inventory *inventory, const struct ibpm_inventory *sorted,
			    const struct ibpm_cable *cable, struct ibpm_end end)
{
	struct ibpm_known_port *port = find_port(inventory, sorted->port_count, end.guid, end.port);
	struct ibpm_known_node *known = find_node(inventory, sorted->node_count, end.guid);

	if (!port) {
		port = ibpm_inventory_add_port(inventory);
		if (!port)
			return -1;
		*port = (struct ibpm_known_port){ .guid = end.guid,
						  .number = (uint8_t)end.port,
						  .now = IBPM_NO_PORT };
	}
	port->planned = cable;
	if (!port->linked) {
		port->peer_guid = ibpm_planned_peer(port).guid;
		port->peer_number = (uint8_t)ibpm_planned_peer(port).port;
	}
	if (known)
		return 0;
	known = ibpm_inventory_add_node(inventory);
	if (!known)
		return -1;
	known->node.guid = end.guid;
	ibpm_text_clean(known->node.name, IBPM_NAME_SIZE, end.name ? end.name : "", IBPM_NAME_SIZE);
	return 0;
}

static int take_baseline(struct ibpm_inventory *inventory, const struct ibpm_baseline *baseline)
{
	const struct ibpm_inventory sorted = *inventory; /* only for its counts */

	for (size_t i = 0; baseline && i < baseline->count; i++) {
		const struct ibpm_cable *cable = &baseline->cables[i];

		if (take_planned_end(inventory, &sorted, cable, cable->end) < 0 ||
		    take_planned_end(inventory, &sorted, cable, cable->peer) < 0)
			return -1;
	}
	sort_ports(inventory);
	sort_nodes(inventory);
	return 0;
}

static void find_peers(struct ibpm_inventory *inventory)
{
	for (uint32_t i = 0; i < inventory->port_count; i++) {
		struct ibpm_known_port *port = &inventory->ports[i];
		const struct ibpm_known_port *peer = find_port(inventory, inventory->port_count,
							       port->peer_guid, port->peer_number);

		port->peer =
			peer && peer->peer_guid == port->guid && peer->peer_number == port->number
				? (uint32_t)(peer - inventory->ports)
				: IBPM_NO_PORT;
	}
}

/* An empty socket whose cable now leads elsewhere is not a fault, unless the baseline has it. */
static void drop_empty_sockets(struct ibpm_inventory *inventory, bool all)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < inventory->port_count; i++) {
		const struct ibpm_known_port *port = &inventory->ports[i];
		bool is_recabled = port->peer_guid && port->peer == IBPM_NO_PORT;

		if ((port->linked || port->planned || !(all || is_recabled)) &&
		    find_node(inventory, inventory->node_count, port->guid))
			inventory->ports[kept++] = *port;
	}
	if (kept == inventory->port_count)
		return;
	inventory->port_count = kept;
	find_peers(inventory);
}

/* A baseline that has lost working cables may be a file that is still being written. */
static bool looks_cut_short(const struct ibpm_inventory *inventory)
{
	for (uint32_t i = 0; i < inventory->port_count; i++) {
		const struct ibpm_known_port *port = &inventory->ports[i];

		if (port->linked && port->was_planned && !port->planned)
			return true;
	}
	return false;
}

/* Joins ports and nodes, and drops the nodes that have no port. */
static void attach_ports(struct ibpm_inventory *inventory)
{
	uint32_t kept = 0, at = 0;

	for (uint32_t i = 0; i < inventory->node_count; i++) {
		struct ibpm_node node = inventory->nodes[i].node;

		node.first_port = at;
		node.present = false;
		for (; at < inventory->port_count && inventory->ports[at].guid == node.guid; at++) {
			inventory->ports[at].node = kept;
			node.present |= inventory->ports[at].linked;
		}
		node.port_count = (uint16_t)(at - node.first_port);
		if (!node.port_count)
			continue;
		if (!node.type)
			node.type = inventory->ports[at - 1].number > MOST_HCA_PORTS
					    ? IBPM_NODE_SWITCH
					    : IBPM_NODE_HCA;
		inventory->nodes[kept] = (struct ibpm_known_node){ node, kept, kept };
		kept++;
	}
	inventory->node_count = kept;
}

struct hca {
	uint64_t host; /* a hash of its name */
	uint32_t node;
};

static int by_host(const void *left, const void *right)
{
	const struct hca *a = left, *b = right;

	if (a->host != b->host)
		return a->host > b->host ? 1 : -1;
	return a->node > b->node ? 1 : -1;
}

static int join_hosts(struct ibpm_inventory *inventory)
{
	struct hca *hcas = calloc((size_t)inventory->node_count + 1, sizeof(*hcas));
	struct ibpm_known_node *nodes = inventory->nodes;
	uint32_t count = 0;

	if (!hcas)
		return -1;
	for (uint32_t i = 0; i < inventory->node_count; i++) {
		char host[IBPM_NAME_SIZE] = "";

		if (nodes[i].node.type != IBPM_NODE_HCA)
			continue;
		ibpm_host_of(&nodes[i].node, host);
		hcas[count++] = (struct hca){ ibpm_hash(0, host, strlen(host)), i };
	}
	qsort(hcas, count, sizeof(*hcas), by_host);
	for (uint32_t i = 1; i < count; i++) {
		struct ibpm_known_node *before = &nodes[hcas[i - 1].node];
		struct ibpm_known_node *node = &nodes[hcas[i].node];

		if (hcas[i].host != hcas[i - 1].host)
			continue;
		node->first_of_host = node->next_of_host = before->first_of_host;
		before->next_of_host = hcas[i].node;
	}
	free(hcas);
	return 0;
}

int ibpm_inventory_update(struct ibpm_inventory *inventory, const struct ibpm_snapshot *snapshot,
			  const struct ibpm_baseline *baseline, bool is_new)
{
	sort_ports(inventory);
	sort_nodes(inventory);
	for (uint32_t i = 0; i < inventory->port_count; i++) {
		inventory->ports[i].was_planned = inventory->ports[i].planned;
		inventory->ports[i].planned = NULL;
		inventory->ports[i].now = IBPM_NO_PORT;
		inventory->ports[i].linked = false;
	}
	if (take_seen_ports(inventory, snapshot) < 0 || take_seen_nodes(inventory, snapshot) < 0 ||
	    take_baseline(inventory, baseline) < 0)
		return -1;
	find_peers(inventory);
	drop_empty_sockets(inventory, baseline && is_new && !looks_cut_short(inventory));
	attach_ports(inventory);
	return join_hosts(inventory);
}

uint32_t ibpm_inventory_standing_end(const struct ibpm_inventory *inventory, uint32_t index)
{
	const struct ibpm_known_port *port = &inventory->ports[index];
	const struct ibpm_known_port *peer = ibpm_peer_of(inventory, port);
	bool here, there;

	if (!peer)
		return index;
	here = ibpm_node_of(inventory, port)->type == IBPM_NODE_SWITCH;
	there = ibpm_node_of(inventory, peer)->type == IBPM_NODE_SWITCH;
	if (here == there)
		return IBPM_MIN(index, port->peer);
	return here ? index : port->peer;
}

/* A snapshot without totals, in which ports have the same indexes. The caller frees it. */
static struct ibpm_snapshot *as_snapshot(const struct ibpm_inventory *inventory,
					 const struct ibpm_snapshot *now)
{
	size_t port_offset = sizeof(*now) + inventory->node_count * sizeof(struct ibpm_node);
	struct ibpm_snapshot *snapshot =
		malloc(port_offset + inventory->port_count * sizeof(struct ibpm_port));
	struct ibpm_node *nodes;
	struct ibpm_port *ports;

	if (!snapshot)
		return NULL;
	*snapshot = (struct ibpm_snapshot){ .node_offset = sizeof(*snapshot),
					    .port_offset = port_offset,
					    .node_count = inventory->node_count,
					    .node_stride = sizeof(*nodes),
					    .port_count = inventory->port_count,
					    .port_stride = sizeof(*ports) };
	nodes = (struct ibpm_node *)(snapshot + 1);
	ports = (struct ibpm_port *)(nodes + inventory->node_count);
	for (uint32_t i = 0; i < inventory->node_count; i++)
		nodes[i] = inventory->nodes[i].node;
	for (uint32_t i = 0; i < inventory->port_count; i++) {
		const struct ibpm_known_port *port = &inventory->ports[i];

		ports[i] = port->now != IBPM_NO_PORT ? *ibpm_snapshot_port(now, port->now)
						     : (struct ibpm_port){ .guid = port->guid,
									   .number = port->number };
		ports[i].node = port->node;
	}
	return snapshot;
}

bool *ibpm_inventory_select(const struct ibpm_inventory *inventory,
			    const struct ibpm_snapshot *snapshot, int count,
			    const char *const *arguments, struct ibpm_error *error)
{
	struct ibpm_snapshot *known = as_snapshot(inventory, snapshot);
	bool *chosen = known ? ibpm_selection(known, count, arguments, error) : NULL;

	if (!known)
		ibpm_fail(error, "out of memory");
	free(known);
	return chosen;
}

static void recall_link(void *context, struct ibpm_port *port)
{
	const struct ibpm_inventory *inventory = context;
	const struct ibpm_known_port *known =
		find_port(inventory, inventory->port_count, port->guid, port->number);

	if (!known)
		return;
	port->link.bytes_per_s = known->bytes_per_s;
	port->link.speed = known->speed;
}

static bool dropped_briefly(const struct ibpm_snapshot *before, const struct ibpm_snapshot *now,
			    const struct ibpm_known_port *known)
{
	const struct ibpm_port *port, *was;
	uint64_t drops;

	if (!known || known->now == IBPM_NO_PORT)
		return false;
	port = ibpm_snapshot_port(now, known->now);
	was = ibpm_snapshot_match(now, known->now, before);
	if (!(ibpm_port_comparable(was, port) & IBPM_BIT(IBPM_LINK_DOWNED)))
		return false;
	drops = ibpm_port_totals(now, port)[IBPM_LINK_DOWNED] -
		ibpm_port_totals(before, was)[IBPM_LINK_DOWNED];
	return drops && drops <= MOST_DROPS_IN_RESTART;
}

/* Several cables do not fail in the same sweep, so a host that drops all that work has restarted.
 */
static bool is_restart(void *context, const struct ibpm_snapshot *before,
		       const struct ibpm_snapshot *now, const struct ibpm_port *port)
{
	const struct ibpm_inventory *inventory = context;
	const struct ibpm_known_port *hca =
		find_port(inventory, inventory->port_count, port->peer_guid, port->peer_number);
	unsigned cables = 0;
	uint32_t at;

	if (!hca || ibpm_node_of(inventory, hca)->type != IBPM_NODE_HCA)
		return false;
	at = hca->node;
	do {
		const struct ibpm_node *node = &inventory->nodes[at].node;

		for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++) {
			const struct ibpm_known_port *end =
				ibpm_peer_of(inventory, &inventory->ports[i]);

			if (dropped_briefly(before, now, end))
				cables++;
			else if (inventory->ports[i].linked)
				return false;
		}
		at = inventory->nodes[at].next_of_host;
	} while (at != hca->node);
	return cables > 1;
}

struct ibpm_watch_hints ibpm_inventory_hints(struct ibpm_inventory *inventory)
{
	return (struct ibpm_watch_hints){ recall_link, is_restart, inventory };
}
