/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "rows.h"
#include "text.h"

#define MILLISECOND 1000000
#define LABELS_SIZE (64 + 2 * IBPM_NAME_SIZE) /* every byte of the name may be escaped */

static int order(uint64_t one, uint64_t other)
{
	return (one > other) - (one < other);
}

/* Sorts by port GUID. If several nodes have the same one, a node that is present comes first. */
static int by_guid(const void *first, const void *second)
{
	const struct row *one = first, *other = second;

	if (one->port->port_guid != other->port->port_guid)
		return order(one->port->port_guid, other->port->port_guid);
	if (one->node->present != other->node->present)
		return order(other->node->present, one->node->present);
	if (one->node != other->node)
		return order(one->node->guid, other->node->guid);
	return order(one->port->number, other->port->number);
}

/*
 * A port GUID can move to another node, as a virtual function's does, while the snapshot still
 * holds the old node. Keeping both would give duplicate series.
 */
static void keep_one_owner_of_each_guid(struct rows *rows)
{
	uint32_t kept = 0;

	qsort(rows->all, rows->count, sizeof(*rows->all), by_guid);
	for (uint32_t i = 0; i < rows->count; i++) {
		struct row row = rows->all[i];
		const struct row *before = kept ? &rows->all[kept - 1] : NULL;

		row.first_of_guid = !before || before->port->port_guid != row.port->port_guid;
		if (row.first_of_guid || (row.node == before->node && row.type == IBPM_NODE_SWITCH))
			rows->all[kept++] = row;
	}
	rows->count = kept;
}

static int set_labels(struct row *row)
{
	char bytes[LABELS_SIZE];
	struct text text = { .bytes = bytes, .size = sizeof(bytes) };

	ibpm_put_guid_label(&text, "guid", row->port->port_guid);
	ibpm_put_number_label(&text, "port", row->port->number);
	row->address_length = (uint8_t)text.length;
	ibpm_put_label(&text, ibpm_node_type_name(row->type), row->node->name);
	row->labels_length = (uint16_t)text.length;
	row->labels = malloc(text.length);
	if (!row->labels)
		return -1;
	memcpy(row->labels, bytes, text.length);
	return 0;
}

/*
 * Chooses the timestamp of a port's totals:
 *   - A port that was read gets the time of its reply. With the time of the scrape, rates would
 *     swing as sweeps and scrapes drift against each other.
 *   - A port without a link has no traffic, so its last totals are repeated at the sweep's time.
 *   - A linked port that did not answer gets no totals. Repeating the old ones would show a lull
 *     and then a burst.
 */
static void set_time(struct row *row, const struct ibpm_snapshot *snapshot)
{
	struct text text = { .bytes = row->suffix, .size = sizeof(row->suffix) };
	bool was_read = ibpm_was_read(snapshot, row->port);
	int64_t time_ns = was_read ? row->port->time_ns : snapshot->time_ns;

	row->has_totals = row->port->valid && (was_read || !ibpm_is_linked(row->port));
	ibpm_put(&text, " ");
	ibpm_put_number(&text, (uint64_t)time_ns / MILLISECOND);
	ibpm_put(&text, "\n");
	row->suffix_length = (uint8_t)text.length;
}

static void keep_selected(struct rows *rows, const struct selection *selection)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < rows->count; i++)
		if (ibpm_selects_type(selection, rows->all[i].type))
			rows->all[kept++] = rows->all[i];
	rows->count = kept;
}

/* While the rows are still in the snapshot's order. */
static void find_diagnostics(struct rows *rows, const struct ibpm_snapshot *snapshot,
			     const struct ibpm_state_table *table)
{
	struct ibpm_diagnostics_row found;

	for (uint32_t i = 0; ibpm_diagnostics_read(table, i, &found); i++) {
		uint32_t index = ibpm_snapshot_find(snapshot, found.guid, found.port);

		if (index == IBPM_NO_PORT)
			continue;
		rows->all[index].diagnostics = table;
		rows->all[index].diagnostics_index = i;
	}
}

/* Likewise. */
static int find_hosts(struct rows *rows, const struct ibpm_snapshot *snapshot)
{
	if (ibpm_hosts_index(&rows->hosts, snapshot) < 0)
		return -1;
	for (uint32_t i = 0; i < rows->hosts.count; i++) {
		const struct ibpm_named_node *named = &rows->hosts.nodes[i];

		for (unsigned at = 0; at < named->node->port_count; at++)
			rows->all[named->node->first_port + at].named = named;
	}
	return 0;
}

int ibpm_rows_list(struct rows *rows, const struct ibpm_snapshot *snapshot,
		   const struct ibpm_state_table *diagnostics, const struct selection *selection)
{
	*rows = (struct rows){ .all = calloc(snapshot->port_count + 1, sizeof(*rows->all)) };
	if (!rows->all)
		return -1;
	for (; rows->count < snapshot->port_count; rows->count++) {
		struct row *row = &rows->all[rows->count];

		row->port = ibpm_snapshot_port(snapshot, rows->count);
		row->node = ibpm_snapshot_node(snapshot, row->port->node);
		row->type = row->node->type;
	}
	if (ibpm_selects_group(selection, GROUP_DIAGNOSTICS))
		find_diagnostics(rows, snapshot, diagnostics);
	if (ibpm_selects_group(selection, GROUP_LINKS) && find_hosts(rows, snapshot) < 0)
		return -1;
	keep_one_owner_of_each_guid(rows);
	keep_selected(rows, selection);
	for (uint32_t i = 0; i < rows->count; i++) {
		set_time(&rows->all[i], snapshot);
		if (set_labels(&rows->all[i]) < 0)
			return -1;
	}
	return 0;
}

void ibpm_rows_release(struct rows *rows)
{
	for (uint32_t i = 0; i < rows->count; i++)
		free(rows->all[i].labels);
	free(rows->hosts.nodes);
	free(rows->all);
	*rows = (struct rows){ 0 };
}
