/* SPDX-License-Identifier: BSD-2-Clause */
/* Builds the store anew around a topology, keeping what it knows of every port. */
#include <string.h>

#include "common/snapshot/check.h"
#include "common/util/text.h"
#include "perfmgr/store/changes.h"
#include "perfmgr/store/store.h"

struct merge {
	const struct ibpm_store *old;
	const struct ibpm_topology *topology;
	const struct ibpm_name_map *names;
	struct ibpm_store *new; /* NULL while only counting */
	bool keep_unlinked;
	uint32_t node_count;
	uint32_t port_count;
	uint32_t port0_count;
	bool is_out_of_memory;
};

static void describe_node(struct ibpm_node *node, const struct ibpm_topology_node *seen,
			  const struct ibpm_name_map *names)
{
	const char *mapped = ibpm_name_map_find(names, seen->guid);
	char name[IBPM_NAME_SIZE];
	const char *trimmed;

	*node = (struct ibpm_node){
		.guid = seen->guid,
		.device_id = seen->device_id,
		.vendor_id = seen->vendor_id,
		.type = ibpm_topology_node_type(seen),
		.present = 1,
		.last_port = seen->last_port,
		.panel = seen->panel,
	};
	if (mapped)
		ibpm_text_clean(name, sizeof(name), mapped, strlen(mapped));
	else
		ibpm_text_clean(name, sizeof(name), seen->description, sizeof(seen->description));
	trimmed = ibpm_text_trim(name);
	memcpy(node->name, trimmed, strlen(trimmed));
}

/* `known` indexes the old store, or is IBPM_NO_PORT for a port that is new. */
static struct ibpm_port *carry_over(struct merge *merge, uint32_t index, uint64_t guid,
				    uint32_t known)
{
	struct ibpm_store *new = merge->new;
	struct ibpm_port *port = &new->records[index].port;

	port->stale = 1;
	if (known != IBPM_NO_PORT) {
		new->records[index] = merge->old->records[known];
		merge->is_out_of_memory |=
			ibpm_raws_copy(&new->raws, index, &merge->old->raws, known) < 0;
		new->unread[index] = merge->old->unread[known];
		new->stuck[index] = merge->old->stuck[known];
		memcpy(new->notes + index *new->note_size,
		       merge->old->notes + known * new->note_size, new->note_size);
	}
	port->guid = guid;
	port->node = merge->node_count;
	return port;
}

/* A speed in doubt may be too low. It stays as it was, or else unknown, until the port is asked. */
static struct ibpm_link link_of(const struct ibpm_port *was, const struct ibpm_topology_port *seen)
{
	struct ibpm_link link = seen->link;

	if (!seen->speed_in_doubt)
		return link;
	if (was->link.speed && was->link.state == link.state && was->link.width == link.width &&
	    was->peer_guid == seen->peer_guid &&
	    (link.speed < IBPM_SPEED_FDR || link.speed == was->link.speed))
		return was->link;
	if (link.speed < IBPM_SPEED_FDR)
		link.bytes_per_s = link.speed = 0;
	return link;
}

/* `seen` is NULL if the port has no link now. */
static void add_port(struct merge *merge, uint64_t guid, uint32_t known,
		     const struct ibpm_topology_port *seen)
{
	uint32_t index = merge->port_count++;
	struct ibpm_store *new = merge->new;
	struct ibpm_port *port;

	if (!new)
		return;
	port = carry_over(merge, index, guid, known);
	if (!seen) {
		port->link.state = IBPM_PORT_DOWN;
		port->link.bytes_per_s = port->link.width = port->link.speed = 0;
		return;
	}
	if (seen->link.state > port->link.state)
		new->unread[index] = ibpm_unread_after_link_up(new->unread[index]);
	port->link = link_of(port, seen);
	port->port_guid = seen->port_guid;
	port->peer_guid = seen->peer_guid;
	port->lid = ibpm_lid_is_unicast(seen->lid) ? seen->lid : 0;
	port->sl = seen->sl;
	port->number = seen->number;
	port->peer_number = seen->peer_number;
}

/* Like its other ports, a switch that has left keeps its port 0. */
static void add_port0(struct merge *merge, uint64_t guid, const struct ibpm_topology_node *seen)
{
	uint32_t known = ibpm_port0_find(merge->old->now, guid), index;
	struct ibpm_store *new = merge->new;
	struct ibpm_port *port;
	uint8_t state = seen ? IBPM_PORT_ACTIVE : IBPM_PORT_DOWN;

	if (known == IBPM_NO_PORT && !(seen && seen->has_port0))
		return;
	index = merge->port0_count++;
	if (!new)
		return;
	index += new->now->port_count;
	port = carry_over(merge, index, guid, known);
	if (state > port->link.state)
		new->unread[index] = IBPM_UNREAD_NEW;
	port->link.state = state;
}

static void add_ports(struct merge *merge, uint64_t guid, const struct ibpm_node *known,
		      const struct ibpm_topology_node *seen)
{
	uint32_t old = known ? known->first_port : 0, old_end = known ? old + known->port_count : 0;
	uint32_t now = seen ? seen->first_port : 0, now_end = seen ? now + seen->port_count : 0;

	while (old < old_end || now < now_end) {
		unsigned old_number = old < old_end ? merge->old->records[old].port.number : 256;
		unsigned now_number = now < now_end ? merge->topology->ports[now].number : 256;

		if (now_number <= old_number)
			add_port(merge, guid, now_number == old_number ? old : IBPM_NO_PORT,
				 &merge->topology->ports[now++]);
		else if (merge->keep_unlinked)
			add_port(merge, guid, old, NULL);
		old += old_number <= now_number;
	}
}

static void add_node(struct merge *merge, uint64_t guid, const struct ibpm_node *known,
		     const struct ibpm_topology_node *seen)
{
	uint32_t first_port = merge->port_count;
	struct ibpm_node *node;

	add_ports(merge, guid, known, seen);
	if (merge->port_count == first_port)
		return;
	if (merge->new) {
		node = &merge->new->nodes[merge->node_count];
		if (seen) {
			describe_node(node, seen, merge->names);
		} else if (known) {
			*node = *known;
			node->present = 0;
		}
		node->first_port = first_port;
		node->port_count = (uint16_t)(merge->port_count - first_port);
	}
	if (merge->old->with_port0)
		add_port0(merge, guid, seen);
	merge->node_count++;
}

static void add_nodes(struct merge *merge)
{
	const struct ibpm_node *known = merge->old->nodes;
	const struct ibpm_node *known_end = known + merge->old->now->node_count;
	const struct ibpm_topology_node *seen = merge->topology->nodes;
	const struct ibpm_topology_node *seen_end = seen + merge->topology->node_count;

	merge->node_count = merge->port_count = merge->port0_count = 0;
	while (known < known_end || seen < seen_end) {
		uint64_t guid = seen == seen_end || (known < known_end && known->guid < seen->guid)
					? known->guid
					: seen->guid;
		bool is_known = known < known_end && known->guid == guid;
		bool is_seen = seen < seen_end && seen->guid == guid;

		add_node(merge, guid, is_known ? known++ : NULL, is_seen ? seen++ : NULL);
	}
}

static void copy_address(struct ibpm_port *to, const struct ibpm_port *from)
{
	to->port_guid = from->port_guid;
	to->lid = from->lid;
	to->sl = from->sl;
}

/* A switch answers for its ports that are down too, at whatever LID it has now. */
static void share_switch_address(struct ibpm_store *store, const struct ibpm_node *node)
{
	struct ibpm_record *records = &store->records[node->first_port];
	unsigned up = 0;

	while (up < node->port_count && !ibpm_port_is_up(&records[up].port))
		up++;
	for (unsigned i = 0; up < node->port_count && i < node->port_count; i++)
		copy_address(&records[i].port, &records[up].port);
}

static void finish(struct ibpm_store *store)
{
	struct ibpm_snapshot *now = store->now;

	for (uint32_t i = 0; i < now->node_count; i++)
		if (store->nodes[i].type == IBPM_NODE_SWITCH)
			share_switch_address(store, &store->nodes[i]);
	now->topology = ibpm_hash(0, store->nodes, now->node_count * sizeof(*store->nodes));
	for (uint32_t i = 0; i < store->record_count; i++) {
		struct ibpm_port *port = &store->records[i].port;

		if (i >= now->port_count)
			copy_address(port,
				     &store->records[store->nodes[port->node].first_port].port);
		port->peer = ibpm_snapshot_find(now, port->peer_guid, port->peer_number);
		now->topology = ibpm_hash(now->topology, port, offsetof(struct ibpm_port, stale));
	}
}

int ibpm_store_set_topology(struct ibpm_store *store, const struct ibpm_topology *topology,
			    const struct ibpm_name_map *names, const struct ibpm_event_sink *sink,
			    struct ibpm_error *error)
{
	struct merge merge = {
		.old = store, .topology = topology, .names = names, .keep_unlinked = true
	};
	struct ibpm_store new;

	add_nodes(&merge);
	if (merge.port_count > IBPM_MAX_PORTS) {
		merge.keep_unlinked = false;
		add_nodes(&merge);
	}
	if (merge.port_count > IBPM_MAX_PORTS)
		return ibpm_fail(error, "the fabric has more than %u ports", IBPM_MAX_PORTS);
	if (ibpm_store_init(&new, merge.node_count, merge.port_count, merge.port0_count,
			    store->note_size) < 0)
		return ibpm_fail(error, "out of memory for %u ports", merge.port_count);
	merge.new = &new;
	add_nodes(&merge);
	if (merge.is_out_of_memory) {
		ibpm_store_release(&new);
		return ibpm_fail(error, "out of memory for %u ports", merge.port_count);
	}
	ibpm_store_copy_header(&new, store->now);
	new.is_ahead = store->is_ahead;
	finish(&new);

	if (new.now->topology == store->now->topology) {
		ibpm_store_release(&new);
		return 0;
	}
	/* A forgotten port that came back would start again from a lower total. */
	if (!merge.keep_unlinked)
		ibpm_store_begin_epoch(&new, new.now->time_ns);
	new.times->topology_ns = topology->time_ns ? topology->time_ns : ibpm_wall_ns();
	ibpm_post_changes(store->now, new.now, sink);
	new.rare_notes = store->rare_notes;
	new.rare_count = store->rare_count;
	store->rare_notes = NULL;
	ibpm_store_release(store);
	*store = new;
	return 1;
}
