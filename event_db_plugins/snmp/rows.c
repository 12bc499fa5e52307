/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include <ibpm/cable.h>

#include "rows.h"

static void add(struct rows *rows, unsigned set, uint32_t record)
{
	rows->records[set][rows->count[set]++] = record;
}

static void add_port(struct rows *rows, uint32_t index)
{
	const struct ibpm_port *port = ibpm_snapshot_port(rows->snapshot, index);

	add(rows, ROWS_PORTS, index);
	if (port->time_ns)
		add(rows, ROWS_READ_PORTS, index);
	if (port->peer_guid)
		add(rows, ROWS_CABLED_PORTS, index);
	if (port->peer_guid && ibpm_port_is_cable_key(rows->snapshot, index))
		add(rows, ROWS_LINKS, index);
	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
		if (port->valid & IBPM_BIT(id))
			add(rows, ROWS_COUNTER + id, index);
}

struct rows *rows_create(const struct ibpm_snapshot *snapshot)
{
	size_t room = (size_t)snapshot->port_count + snapshot->node_count + 1;
	uint32_t *records = reallocarray(NULL, room, ROW_SET_COUNT * sizeof(*records));
	struct rows *rows = calloc(1, sizeof(*rows));

	if (!records || !rows) {
		free(records);
		free(rows);
		return NULL;
	}
	rows->snapshot = snapshot;
	for (unsigned set = 0; set < ROW_SET_COUNT; set++)
		rows->records[set] = records + set * room;
	add(rows, ROWS_MANAGER, 0);
	if (snapshot->sweep)
		add(rows, ROWS_SWEPT, 0);
	for (uint32_t i = 0; i < snapshot->node_count; i++)
		add(rows, ROWS_NODES, i);
	for (uint32_t i = 0; i < snapshot->port_count; i++)
		add_port(rows, i);
	return rows;
}

void rows_destroy(struct rows *rows)
{
	if (rows)
		free(rows->records[0]);
	free(rows);
}

const char *rows_node_name(const struct rows *rows, uint64_t guid)
{
	uint32_t low = 0, high = rows ? rows->snapshot->node_count : 0;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		const struct ibpm_node *node = ibpm_snapshot_node(rows->snapshot, middle);

		if (node->guid == guid)
			return node->name;
		if (node->guid < guid)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}
