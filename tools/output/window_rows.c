/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>
#include <stdlib.h>

#include "tools/analysis/groups.h"
#include "tools/output/labels.h"
#include "tools/output/messages.h"
#include "tools/output/window_rows.h"

static const struct ibpm_column node_columns[] = {
	{ "guid", NULL, IBPM_AS_TEXT },
	{ "node_name", "NODE", IBPM_AS_TEXT },
};
static const struct ibpm_column port_columns[] = {
	{ "port", "PORT", IBPM_AS_NUMBER },
	{ "peer_guid", NULL, IBPM_AS_TEXT },
	{ "peer_name", "PEER", IBPM_AS_TEXT },
	{ "peer_port", "PORT", IBPM_AS_NUMBER },
};
static const struct ibpm_column group_columns[] = {
	{ "group", "GROUP", IBPM_AS_TEXT },
	{ "host", "HOST", IBPM_AS_TEXT },
	{ "rail", "RAIL", IBPM_AS_TEXT },
};
static const struct ibpm_column usage_columns[] = {
	{ "ports", NULL, IBPM_AS_NUMBER },
	{ "seconds", NULL, IBPM_AS_NUMBER },
	{ "xmit_bytes_per_s", "SENT/s", IBPM_AS_BYTES },
	{ "rcv_bytes_per_s", "RECEIVED/s", IBPM_AS_BYTES },
	{ "xmit_packets_per_s", NULL, IBPM_AS_QUANTITY },
	{ "rcv_packets_per_s", NULL, IBPM_AS_QUANTITY },
	{ "errors", "ERRORS", IBPM_AS_QUANTITY },
	{ "peer_errors", "PEER ERRORS", IBPM_AS_QUANTITY },
	{ "peer_xmit_wait", "PEER WAIT", IBPM_AS_QUANTITY },
	{ "share_percent", "SHARE %", IBPM_AS_NUMBER },
	{ "incomplete", NULL, IBPM_AS_FLAG },
	{ NULL, "", IBPM_AS_TEXT },
};

static void add_columns(struct ibpm_table *table, enum ibpm_window_by by)
{
	if (by >= IBPM_WINDOW_BY_GROUP)
		ibpm_table_add_columns(table, &group_columns[by - IBPM_WINDOW_BY_GROUP], 1);
	else
		ibpm_table_add_columns(table, node_columns, IBPM_COUNT(node_columns));
	if (by == IBPM_WINDOW_BY_PORT)
		ibpm_table_add_columns(table, port_columns, IBPM_COUNT(port_columns));
	ibpm_table_add_counters(table, ~ibpm_counters_of_kind(IBPM_KIND_FEC));
	ibpm_table_add_columns(table, usage_columns, IBPM_COUNT(usage_columns));
	if (by == IBPM_WINDOW_BY_PORT)
		ibpm_table_add_columns(table, (const struct ibpm_column[]){ IBPM_LABEL_COLUMNS },
				       2);
}

static void put_usage(const struct ibpm_window_rows *rows, const struct ibpm_usage *usage)
{
	struct ibpm_table *table = rows->table;
	bool has_bytes = usage->known & IBPM_BIT(IBPM_XMIT_BYTES);

	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
		if (ibpm_counter(id)->kind != IBPM_KIND_FEC)
			ibpm_table_integer_if(table, usage->known & IBPM_BIT(id),
					      (int64_t)usage->rises[id]);
	ibpm_table_integer(table, usage->ports);
	ibpm_table_real(table, usage->has_rates ? usage->seconds : NAN);
	for (unsigned id = IBPM_XMIT_BYTES; id <= IBPM_RCV_PACKETS; id++)
		ibpm_table_real(table, usage->has_rates && (usage->known & IBPM_BIT(id))
					       ? usage->per_s[id]
					       : NAN);
	ibpm_table_integer_if(table, usage->known, (int64_t)ibpm_usage_errors(usage));
	ibpm_table_integer_if(table, usage->has_peers, (int64_t)usage->peer_errors);
	ibpm_table_integer_if(table, usage->has_peers, (int64_t)usage->peer_wait);
	ibpm_table_real(table,
			has_bytes && rows->evenness.total > 0
				? 100 * (double)ibpm_usage_bytes(usage) / rows->evenness.total
				: NAN);
	ibpm_table_integer(table, usage->incomplete);
	ibpm_table_text(table, usage->incomplete ? "(incomplete)" : "");
}

static void put_ports(const struct ibpm_window_rows *rows)
{
	const struct ibpm_snapshot *start = rows->window->start;

	ibpm_labels_note_all(start);
	for (uint32_t i = 0; i < start->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(start, i),
				       *peer = ibpm_port_peer(start, port);
		struct ibpm_usage usage = { 0 };

		if (!ibpm_window_measures(rows->window, i))
			continue;
		ibpm_usage_add(&usage, rows->window, i);
		ibpm_table_guid(rows->table, port->guid);
		ibpm_table_text(rows->table, ibpm_port_name(start, port));
		ibpm_table_port(rows->table, port->guid, port->number);
		ibpm_table_guid(rows->table, port->peer_guid);
		ibpm_table_text(rows->table, peer ? ibpm_port_name(start, peer) : NULL);
		ibpm_table_port(rows->table, port->peer_guid, port->peer_number);
		put_usage(rows, &usage);
	}
}

static void put_nodes(const struct ibpm_window_rows *rows)
{
	for (uint32_t i = 0; i < rows->window->start->node_count; i++) {
		const struct ibpm_node *node = ibpm_snapshot_node(rows->window->start, i);
		struct ibpm_usage usage = ibpm_usage_of_node(rows->window, node);

		if (!usage.ports)
			continue;
		ibpm_table_guid(rows->table, node->guid);
		ibpm_table_text(rows->table, node->name);
		put_usage(rows, &usage);
	}
}

static void put_hosts_or_rails(const struct ibpm_window_rows *rows, enum ibpm_grouping by)
{
	const struct ibpm_window *window = rows->window;
	struct ibpm_usage *usages;
	struct ibpm_groups groups;

	if (ibpm_groups_make(&groups, window->start, by) < 0)
		ibpm_need(NULL);
	usages = ibpm_need(calloc((size_t)groups.count + 1, sizeof(*usages)));
	for (uint32_t i = 0; i < window->start->port_count; i++)
		if (ibpm_window_measures(window, i))
			ibpm_usage_add(&usages[ibpm_group_of_port(&groups, i)], window, i);
	for (uint32_t i = 0; i < groups.count; i++) {
		if (!usages[i].ports)
			continue;
		ibpm_table_text(rows->table, *groups.items[i].name ? groups.items[i].name : NULL);
		put_usage(rows, &usages[i]);
	}
	free(usages);
	ibpm_groups_release(&groups);
}

struct ibpm_window_rows ibpm_window_rows_begin(struct ibpm_table *table,
					       const struct ibpm_window *window,
					       enum ibpm_window_by by)
{
	const struct ibpm_window_rows rows = { window, ibpm_window_evenness(window), table };

	add_columns(table, by);
	if (by == IBPM_WINDOW_BY_PORT)
		put_ports(&rows);
	else if (by == IBPM_WINDOW_BY_NODE)
		put_nodes(&rows);
	else if (by != IBPM_WINDOW_BY_GROUP)
		put_hosts_or_rails(&rows, by == IBPM_WINDOW_BY_HOST ? IBPM_BY_HOST : IBPM_BY_RAIL);
	return rows;
}

void ibpm_window_put_group(const struct ibpm_window_rows *rows, const char *name,
			   const bool *members)
{
	const struct ibpm_window *window = rows->window;
	struct ibpm_usage usage = { 0 };

	for (uint32_t i = 0; i < window->start->port_count; i++)
		if (ibpm_window_measures(window, i) && (!members || members[i]))
			ibpm_usage_add(&usage, window, i);
	ibpm_table_text(rows->table, name);
	put_usage(rows, &usage);
}
