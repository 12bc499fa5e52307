/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "common/util/text.h"
#include "tools/query/fabric.h"

/* One statement, so that the count agrees with the rows. */
static const char ports_sql[] =
	"SELECT guid, port, node_name, node_type, port_guid, lid, state, width, speed, bytes_per_s,"
	" peer_guid, peer_port, widths_supported, speeds_supported,"
	" (SELECT count(*) FROM ports) FROM ports ORDER BY guid, port";

enum {
	GUID,
	PORT,
	NAME,
	TYPE,
	PORT_GUID,
	LID,
	STATE,
	WIDTH,
	SPEED,
	RATE,
	PEER,
	PEER_PORT,
	WIDTHS,
	SPEEDS,
	COUNT
};

static uint8_t named(const char *text, const char *(*name_of)(unsigned), uint8_t last)
{
	for (uint8_t value = 1; text && value <= last; value++)
		if (strcmp(text, name_of(value)) == 0)
			return value;
	return 0;
}

/* There is room for as many nodes as ports; pages that stay untouched cost nothing. */
static struct ibpm_snapshot *create(size_t ports)
{
	size_t port_offset = sizeof(struct ibpm_snapshot) + ports * sizeof(struct ibpm_node);
	size_t size = port_offset + ports * sizeof(struct ibpm_port);
	struct ibpm_snapshot *fabric = calloc(1, size);

	if (fabric)
		*fabric = (struct ibpm_snapshot){ .size = size,
						  .node_offset = sizeof(*fabric),
						  .port_offset = port_offset,
						  .node_stride = sizeof(struct ibpm_node),
						  .port_stride = sizeof(struct ibpm_port) };
	return fabric;
}

static struct ibpm_node *node_of(struct ibpm_snapshot *fabric, sqlite3_stmt *row)
{
	struct ibpm_node *nodes = (struct ibpm_node *)ibpm_snapshot_node(fabric, 0), *node;
	struct ibpm_end end = ibpm_db_end(row, GUID);

	if (fabric->node_count && nodes[fabric->node_count - 1].guid == end.guid)
		return &nodes[fabric->node_count - 1];
	node = &nodes[fabric->node_count++];
	node->guid = end.guid;
	node->first_port = fabric->port_count;
	node->type = named(ibpm_db_text(row, TYPE), ibpm_node_type_name, IBPM_NODE_AGGREGATION);
	ibpm_text_clean(node->name, sizeof(node->name), end.name ? end.name : "", IBPM_NAME_SIZE);
	return node;
}

static void add_port(struct ibpm_snapshot *fabric, sqlite3_stmt *row)
{
	struct ibpm_node *node = node_of(fabric, row);
	struct ibpm_port *port =
		(struct ibpm_port *)ibpm_snapshot_port(fabric, fabric->port_count++);

	port->guid = node->guid;
	port->node = fabric->node_count - 1;
	port->number = (uint8_t)sqlite3_column_int(row, PORT);
	port->port_guid = ibpm_db_guid(row, PORT_GUID);
	port->lid = (uint16_t)sqlite3_column_int(row, LID);
	port->peer_guid = ibpm_db_guid(row, PEER);
	port->peer_number = (uint8_t)sqlite3_column_int(row, PEER_PORT);
	port->link.state = named(ibpm_db_text(row, STATE), ibpm_port_state_name, IBPM_PORT_ACTIVE);
	port->link.width = (uint8_t)sqlite3_column_int(row, WIDTH);
	port->link.speed = named(ibpm_db_text(row, SPEED), ibpm_speed_name, IBPM_SPEED_XDR);
	port->link.bytes_per_s = (uint64_t)sqlite3_column_int64(row, RATE);
	port->link.widths_supported = (uint16_t)sqlite3_column_int(row, WIDTHS);
	port->link.speeds_supported = (uint16_t)sqlite3_column_int(row, SPEEDS);
	node->port_count++;
	node->present |= port->link.state > IBPM_PORT_DOWN;
}

static void find_peers(struct ibpm_snapshot *fabric)
{
	for (uint32_t i = 0; i < fabric->port_count; i++) {
		struct ibpm_port *port = (struct ibpm_port *)ibpm_snapshot_port(fabric, i);

		port->peer = ibpm_snapshot_find(fabric, port->peer_guid, port->peer_number);
	}
}

struct ibpm_snapshot *ibpm_query_fabric(sqlite3 *db, struct ibpm_error *error)
{
	sqlite3_stmt *row = ibpm_db_prepare(db, ports_sql, NULL, error);
	struct ibpm_snapshot *fabric;
	uint32_t count;

	if (!row)
		return NULL;
	count = sqlite3_step(row) == SQLITE_ROW ? (uint32_t)sqlite3_column_int(row, COUNT) : 0;
	fabric = create(count);
	for (bool more = fabric && count; more;) {
		add_port(fabric, row);
		more = fabric->port_count < count && sqlite3_step(row) == SQLITE_ROW;
	}
	if (ibpm_db_finish(row, error) < 0) {
		free(fabric);
		return NULL;
	}
	if (fabric)
		find_peers(fabric);
	else
		ibpm_fail(error, "out of memory");
	return fabric;
}

bool ibpm_scope_has(const struct ibpm_scope *scope, struct ibpm_end end)
{
	unsigned last = end.port ? end.port : UINT8_MAX;

	for (unsigned port = end.port; scope->chosen && end.guid && port <= last; port++) {
		uint32_t index = ibpm_snapshot_find(scope->fabric, end.guid, port);

		if (index != IBPM_NO_PORT && scope->chosen[index])
			return true;
	}
	return !scope->chosen;
}
