/* SPDX-License-Identifier: BSD-2-Clause */
/* Writes what has changed in the topology. The statements themselves ignore what has not. */

#include "common/snapshot/hosts.h"
#include "event_db_plugins/sqlite/write/topology.h"

#include <stdlib.h>
#include <string.h>

#include <ibpm/label.h>

#define LINK_COLUMNS                                                              \
	"port_guid, lid, state, width, speed, bytes_per_s, peer_guid, peer_port," \
	" widths_supported, speeds_supported, lmc"
#define LINK_VALUES "?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14"

#define HAS_CHANGED                \
	"(" LINK_VALUES ") IS NOT" \
	" (SELECT " LINK_COLUMNS " FROM link WHERE port = ?1 ORDER BY since DESC LIMIT 1)"
#define ROOM_BEFORE \
	"(SELECT max(ifnull(max(since), 0), ?2 - 1) + 1.0 / 1024 FROM link WHERE port = ?1 AND since < ?2)"

static const char name_sql[] = "INSERT INTO former_name SELECT NULL, guid, ?3, ?4, name FROM node"
			       " WHERE guid = ?1 AND name != ?2";
static const char node_sql[] = "INSERT INTO node VALUES(?1, ?2, ?3, NULL) ON CONFLICT(guid)"
			       " DO UPDATE SET name = ?2, type = ?3 WHERE (name, type) != (?2, ?3)";

/* An earlier change since the last sweep moves aside. Past 1,023 of them, it is replaced. */
static const char aside_sql[] =
	"UPDATE link SET since = " ROOM_BEFORE " WHERE port = ?1 AND since = ?2 AND " HAS_CHANGED;
static const char link_sql[] =
	"REPLACE INTO link SELECT ?1, ?2, ?3, " LINK_VALUES " WHERE " HAS_CHANGED;

static bool same_node(const struct ibpm_node *a, const struct ibpm_node *b)
{
	return a->type == b->type && a->vendor_id == b->vendor_id && a->device_id == b->device_id &&
	       a->last_port == b->last_port && a->panel == b->panel &&
	       strcmp(a->name, b->name) == 0;
}

static bool same_link(const struct ibpm_port *a, const struct ibpm_port *b)
{
	return a->port_guid == b->port_guid && a->lid == b->lid && a->peer_guid == b->peer_guid &&
	       a->peer_number == b->peer_number && !memcmp(&a->link, &b->link, sizeof(a->link));
}

/* NULL if it is not there. Nodes are sorted, so each search goes on from the last. */
static const struct ibpm_node *find_node(const struct ibpm_snapshot *snapshot, uint32_t *position,
					 uint64_t guid)
{
	for (; snapshot && *position < snapshot->node_count; ++*position) {
		const struct ibpm_node *node = ibpm_snapshot_node(snapshot, *position);

		if (node->guid >= guid)
			return node->guid == guid ? node : NULL;
	}
	return NULL;
}

static void write_nodes(struct ibpm_sql *db, const struct ibpm_sql_update *update,
			const struct ibpm_snapshot *stored)
{
	const struct ibpm_snapshot *snapshot = update->snapshot;
	sqlite3_stmt *keep_name = ibpm_sql_prepare(db, name_sql);
	sqlite3_stmt *write = ibpm_sql_prepare(db, node_sql);
	sqlite3_stmt *write_model =
		ibpm_sql_prepare(db, "REPLACE INTO model VALUES(?1, ?2, ?3, ?4, ?5)");
	uint32_t position = 0;

	sqlite3_bind_int64(keep_name, 3, update->period.id);
	ibpm_sql_bind_time(keep_name, 4, update->topology_ns);
	for (uint32_t i = 0; i < snapshot->node_count; i++) {
		const struct ibpm_node *node = ibpm_snapshot_node(snapshot, i);
		const struct ibpm_node *before = find_node(stored, &position, node->guid);

		if (before && same_node(before, node))
			continue;
		ibpm_sql_bind_guid(keep_name, 1, true, node->guid);
		ibpm_sql_bind_text(keep_name, 2, node->name);
		ibpm_sql_step(db, keep_name);
		ibpm_sql_bind_guid(write, 1, true, node->guid);
		ibpm_sql_bind_text(write, 2, node->name);
		ibpm_sql_bind_text(write, 3, ibpm_node_type_name(node->type));
		ibpm_sql_step(db, write);
		ibpm_sql_bind_guid(write_model, 1, true, node->guid);
		sqlite3_bind_int64(write_model, 2, node->vendor_id);
		sqlite3_bind_int(write_model, 3, node->device_id);
		sqlite3_bind_int(write_model, 4, node->last_port);
		sqlite3_bind_int(write_model, 5, node->panel);
		ibpm_sql_step(db, write_model);
	}
}

static bool have_same_nodes(const struct ibpm_snapshot *a, const struct ibpm_snapshot *b)
{
	for (uint32_t i = 0; a->node_count == b->node_count && i < a->node_count; i++) {
		const struct ibpm_node *one = ibpm_snapshot_node(a, i),
				       *other = ibpm_snapshot_node(b, i);

		if (one->guid != other->guid || one->present != other->present ||
		    !same_node(one, other))
			return false;
	}
	return a->node_count == b->node_count;
}

/* A node's host depends on the others: a domain is kept only if it tells two hosts apart. */
static void write_hosts(struct ibpm_sql *db, const struct ibpm_snapshot *snapshot)
{
	sqlite3_stmt *write = ibpm_sql_prepare(
		db, "UPDATE node SET host = ?2 WHERE guid = ?1 AND host IS NOT ?2");
	struct ibpm_hosts hosts;

	if (ibpm_hosts_index(&hosts, snapshot) < 0)
		ibpm_sql_fail(db, "out of memory");
	for (uint32_t i = 0; i < hosts.count; i++) {
		char host[IBPM_NAME_SIZE];

		ibpm_group_host(&hosts.nodes[i], host);
		ibpm_sql_bind_guid(write, 1, true, hosts.nodes[i].node->guid);
		ibpm_sql_bind_text(write, 2, host);
		ibpm_sql_step(db, write);
	}
	free(hosts.nodes);
}

static void bind_link(sqlite3_stmt *write, const struct ibpm_port *port)
{
	const struct ibpm_link *link = &port->link;
	bool up = link->state != IBPM_PORT_DOWN;

	ibpm_sql_bind_guid(write, 4, port->port_guid, port->port_guid);
	ibpm_sql_bind_if(write, 5, port->lid, port->lid);
	ibpm_sql_bind_text(write, 6, ibpm_port_state_name(link->state));
	ibpm_sql_bind_if(write, 7, up && link->width, link->width);
	ibpm_sql_bind_text(write, 8, up ? ibpm_speed_name(link->speed) : NULL);
	ibpm_sql_bind_if(write, 9, up && link->bytes_per_s, link->bytes_per_s);
	ibpm_sql_bind_guid(write, 10, port->peer_guid, port->peer_guid);
	ibpm_sql_bind_if(write, 11, port->peer_guid, port->peer_number);
	sqlite3_bind_int(write, 12, link->widths_supported);
	sqlite3_bind_int(write, 13, link->speeds_supported);
	ibpm_sql_bind_if(write, 14, link->lmc, link->lmc);
}

/* A tick is learnt in a sweep, so it comes with no change of topology. */
static void write_ticks(struct ibpm_sql *db, const struct ibpm_sql_port_cache *cache,
			const struct ibpm_snapshot *snapshot, const struct ibpm_snapshot *stored)
{
	sqlite3_stmt *write = ibpm_sql_prepare(db, "REPLACE INTO tick VALUES(?1, ?2, ?3)");

	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, i), *before;

		if (!port->tick || !ibpm_speed_name(port->link.speed))
			continue;
		before = ibpm_snapshot_match(snapshot, i, stored);
		if (before && before->tick == port->tick && before->link.speed == port->link.speed)
			continue;
		sqlite3_bind_int64(write, 1, cache->entries[i].id);
		ibpm_sql_bind_text(write, 2, ibpm_speed_name(port->link.speed));
		sqlite3_bind_int(write, 3, port->tick);
		ibpm_sql_step(db, write);
	}
}

static void write_labels(struct ibpm_sql *db, const struct ibpm_sql_port_cache *cache,
			 const struct ibpm_snapshot *snapshot, const struct ibpm_snapshot *stored)
{
	sqlite3_stmt *write = ibpm_sql_prepare(
		db, "UPDATE port SET label = ?2 WHERE id = ?1 AND label IS NOT ?2");

	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, i);
		const struct ibpm_port *before = ibpm_snapshot_match(snapshot, i, stored);
		const struct ibpm_node *node = ibpm_snapshot_node(snapshot, port->node);
		struct ibpm_label label;

		if (before && same_node(ibpm_snapshot_node(stored, before->node), node))
			continue;
		label = ibpm_port_label(node, port->number);
		sqlite3_bind_int64(write, 1, cache->entries[i].id);
		ibpm_sql_bind_text(write, 2, *label.text ? label.text : NULL);
		ibpm_sql_step(db, write);
	}
}

void ibpm_sql_write_topology(struct ibpm_sql *db, const struct ibpm_sql_port_cache *cache,
			     const struct ibpm_sql_update *update,
			     const struct ibpm_snapshot *stored)
{
	const struct ibpm_snapshot *snapshot = update->snapshot;
	sqlite3_stmt *steps[2];

	if (ibpm_sql_failed(db))
		return;
	write_ticks(db, cache, snapshot, stored);
	if (stored && stored->topology == snapshot->topology)
		return;
	write_nodes(db, update, stored);
	if (!stored || !have_same_nodes(stored, snapshot))
		write_hosts(db, snapshot);
	write_labels(db, cache, snapshot, stored);
	steps[0] = ibpm_sql_prepare(db, aside_sql);
	steps[1] = ibpm_sql_prepare(db, link_sql);
	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, i);
		const struct ibpm_port *before = ibpm_snapshot_match(snapshot, i, stored);

		if (before && same_link(before, port))
			continue;
		for (size_t step = 0; step < IBPM_COUNT(steps); step++) {
			sqlite3_bind_int64(steps[step], 1, cache->entries[i].id);
			sqlite3_bind_int64(steps[step], 2, update->period.id);
			ibpm_sql_bind_time(steps[step], 3, update->topology_ns);
			bind_link(steps[step], port);
			ibpm_sql_step(db, steps[step]);
		}
	}
}
