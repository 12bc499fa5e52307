/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm dump */
#include <inttypes.h>
#include <stdlib.h>

#include <ibpm/sections.h>

#include "common/snapshot/selection.h"
#include "common/util/text.h"
#include "tools/cli/live.h"
#include "tools/cli/time_range.h"
#include "tools/query/totals.h"

static const struct ibpm_column port_columns[] = {
	{ "guid", "GUID", IBPM_AS_TEXT },
	{ "port", "PORT", IBPM_AS_NUMBER },
	{ "node_name", "NODE", IBPM_AS_TEXT },
	{ "port_guid", NULL, IBPM_AS_TEXT },
	{ "node_type", NULL, IBPM_AS_TEXT },
	{ "lid", NULL, IBPM_AS_NUMBER },
	{ "state", NULL, IBPM_AS_TEXT },
	{ "width", NULL, IBPM_AS_NUMBER },
	{ "speed", NULL, IBPM_AS_TEXT },
	{ "bytes_per_s", NULL, IBPM_AS_NUMBER },
	{ NULL, "LINK", IBPM_AS_TEXT },
	{ "peer_guid", NULL, IBPM_AS_TEXT },
	{ "peer_port", NULL, IBPM_AS_NUMBER },
	{ "peer_name", NULL, IBPM_AS_TEXT },
	{ "time", NULL, IBPM_AS_TIME },
	{ "epoch", NULL, IBPM_AS_NUMBER },
	{ "stale", NULL, IBPM_AS_FLAG },
	{ "lower_bound", NULL, IBPM_AS_FLAG },
	{ "lower_bound_counters", NULL, IBPM_AS_TEXT },
};

static const struct ibpm_column last_columns[] = {
	{ "unread", NULL, IBPM_AS_TEXT },
	{ "tick", NULL, IBPM_AS_NUMBER },
	{ NULL, "ERRORS AND NOTES", IBPM_AS_TEXT },
	IBPM_LABEL_COLUMNS,
};

static void add_columns(struct ibpm_table *table)
{
	ibpm_table_add_columns(table, port_columns, IBPM_COUNT(port_columns));
	ibpm_table_add_counters(table, UINT64_MAX);
	ibpm_table_add_columns(table, last_columns, IBPM_COUNT(last_columns));
}

static void put_link(struct ibpm_table *table, const struct ibpm_link *link)
{
	const char *speed = ibpm_speed_name(link->speed),
		   *state = ibpm_port_state_name(link->state);
	char text[32] = "";

	ibpm_table_text(table, state);
	ibpm_table_integer_if(table, link->width, link->width);
	ibpm_table_text(table, speed);
	ibpm_table_integer_if(table, link->bytes_per_s, (int64_t)link->bytes_per_s);
	if (link->state == IBPM_PORT_ACTIVE && (link->width || speed))
		snprintf(text, sizeof(text), "%ux %s", link->width, speed ? speed : "?");
	ibpm_table_text(table, *text ? text : state);
}

static void put_totals(struct ibpm_table *table, const struct ibpm_port *port,
		       const uint64_t *totals, const char *unread)
{
	uint64_t errors =
		ibpm_counters_of_kind(IBPM_KIND_ERROR) | IBPM_BIT(IBPM_FEC_UNCORRECTABLE_BLOCKS);
	char bounded[1024] = "", notes[1024] = "";

	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++) {
		bool is_bound = port->lower_bound & port->valid & IBPM_BIT(id);

		if (is_bound)
			ibpm_text_append(bounded, sizeof(bounded), " %s", ibpm_counter(id)->name);
		if (is_bound || ((errors & port->valid & IBPM_BIT(id)) && totals[id]))
			ibpm_text_append(notes, sizeof(notes), " %s%s%" PRIu64,
					 ibpm_counter(id)->name, is_bound ? ">=" : "=", totals[id]);
	}
	if (unread)
		ibpm_text_append(notes, sizeof(notes), " (stale: %s)", unread);
	ibpm_table_integer(table, *bounded != '\0');
	ibpm_table_text(table, ibpm_text_trim(bounded));
	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
		ibpm_table_integer_if(table, port->valid & IBPM_BIT(id),
				      port->valid & IBPM_BIT(id) ? (int64_t)totals[id] : 0);
	ibpm_table_text(table, unread);
	ibpm_table_integer_if(table, port->tick, port->tick);
	ibpm_table_text(table, ibpm_text_trim(notes));
}

static void put_port(struct ibpm_table *table, const struct ibpm_snapshot *snapshot, uint32_t index)
{
	const struct ibpm_port *port = ibpm_snapshot_port(snapshot, index);
	const struct ibpm_port *peer = ibpm_port_peer(snapshot, port);

	ibpm_table_guid(table, port->guid);
	ibpm_table_port(table, port->guid, port->number);
	ibpm_table_text(table, ibpm_port_name(snapshot, port));
	ibpm_table_guid(table, port->port_guid);
	ibpm_table_text(table, ibpm_node_type_name(ibpm_snapshot_node(snapshot, port->node)->type));
	ibpm_table_integer_if(table, port->lid, port->lid);
	put_link(table, &port->link);
	ibpm_table_guid(table, port->peer_guid);
	ibpm_table_port(table, port->peer_guid, port->peer_number);
	ibpm_table_text(table, peer ? ibpm_port_name(snapshot, peer) : NULL);
	ibpm_table_integer_if(table, port->time_ns, port->time_ns);
	ibpm_table_integer_if(table, port->epoch, (int64_t)port->epoch);
	ibpm_table_integer(table, port->stale);
	put_totals(table, port, ibpm_port_totals(snapshot, port),
		   ibpm_unread_name(ibpm_port_unread(snapshot, index)));
}

static struct ibpm_snapshot *stored_snapshot(const struct ibpm_cli *cli)
{
	struct ibpm_error error;
	struct ibpm_db *db = ibpm_try_database(cli, &error);
	struct ibpm_snapshot *snapshot = db ? ibpm_query_totals(db, &error) : NULL;

	ibpm_db_close(db);
	if (!snapshot)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	else if (!snapshot->time_ns)
		ibpm_die(IBPM_EXIT_FAILED, "%s has no sweep", ibpm_flag(cli, "db"));
	else
		ibpm_warn("these are the totals of the database's last sweep, at %s",
			  ibpm_format_time(snapshot->time_ns).text);
	return snapshot;
}

static int run(const struct ibpm_cli *cli)
{
	struct ibpm_snapshot *stored = ibpm_reads_a_copy(cli) ? stored_snapshot(cli) : NULL;
	const struct ibpm_snapshot *snapshot = stored ? stored : ibpm_live_snapshot(cli);
	struct ibpm_error error;
	bool *chosen = ibpm_selection_with_port0(snapshot, cli->count,
						 (const char *const *)cli->arguments, &error);
	struct ibpm_table *table;

	if (!chosen)
		ibpm_refuse(&error);
	table = ibpm_table_create(stdout, cli->format);
	add_columns(table);
	for (uint32_t i = 0; i < snapshot->node_count; i++) {
		const struct ibpm_node *node = ibpm_snapshot_node(snapshot, i);
		uint32_t port0 = ibpm_port0_find(snapshot, node->guid);

		if (port0 != IBPM_NO_PORT && chosen[port0])
			put_port(table, snapshot, port0);
		for (uint32_t at = node->first_port; at < node->first_port + node->port_count; at++)
			if (chosen[at])
				put_port(table, snapshot, at);
	}
	ibpm_table_finish(table);
	free(chosen);
	free(stored);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_dump_command = {
	.name = "dump",
	.usage = "[NODE[:PORT]...]",
	.summary = "show the totals of each port that has or had a link",
	.help = "Shows the totals of the last sweep, and sends no MAD. NODE is a name, a host, a GUID,\n"
		"a LID or a host list. \">=\" marks a total that lacks counts because its counter stuck.\n"
		"With --db, shows the last sweep that the file has.\n\n"
		"Example: ibpm dump 'n[01-04]' leaf01:7 --format csv\n",
	.most_arguments = -1,
	.run = run,
};
