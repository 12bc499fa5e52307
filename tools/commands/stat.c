/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm stat */
#include <math.h>
#include <stdlib.h>

#include "common/analysis/rates.h"
#include "tools/analysis/groups.h"
#include "tools/cli/follow.h"
#include "tools/cli/live.h"

#define GROUPINGS "group|node|port|host|rail"
enum grouping {
	BY_GROUP,
	BY_NODE,
	BY_PORT,
	BY_HOST,
	BY_RAIL,
};

/* A selected port, with the earlier sample from which its rates are computed. */
struct member {
	uint64_t guid;
	uint32_t index; /* in the newest snapshot, or IBPM_NO_PORT */
	uint8_t number;
	bool at_edge;  /* its traffic enters or leaves the group */
	uint32_t line; /* that it counts for */
	uint64_t epoch;
	uint64_t series;
	uint64_t valid;
	struct ibpm_sample before;
};

struct view {
	struct ibpm_follower follower;
	enum grouping by;
	struct ibpm_table *table;
	struct member *members; /* in the snapshot's order */
	size_t count;
	uint32_t line_count;
	uint64_t topology;
	struct ibpm_groups groups;
};

struct line {
	const struct ibpm_port *port; /* the last port added to the line */
	struct ibpm_rates sum;
	unsigned ports; /* with a link */
	unsigned missed;
};

static const struct ibpm_column time_column = { "time", "TIME               ", IBPM_AS_TIME };
/* Titles are padded to the widest figure, since lines are printed before later ones are known. */
static const struct ibpm_column rate_columns[] = {
	{ "seconds", NULL, IBPM_AS_NUMBER },
	{ "rcv_bytes_per_s", "RECEIVED/s", IBPM_AS_BYTES },
	{ "rcv_packets_per_s", "PACKETS IN/s", IBPM_AS_QUANTITY },
	{ "xmit_bytes_per_s", "   SENT/s", IBPM_AS_BYTES },
	{ "xmit_packets_per_s", "PACKETS OUT/s", IBPM_AS_QUANTITY },
	{ "xmit_wait_per_s", " WAIT/s", IBPM_AS_QUANTITY },
	{ "errors", "ERRORS", IBPM_AS_QUANTITY },
	{ "ports", NULL, IBPM_AS_NUMBER },
	{ "ports_missed", "MISSED", IBPM_AS_NUMBER },
	{ "lower_bound", "AT LEAST", IBPM_AS_FLAG },
};
static const struct ibpm_column node_columns[] = {
	{ "guid", NULL, IBPM_AS_TEXT },
	{ "node_name", "NODE", IBPM_AS_TEXT },
};
static const struct ibpm_column port_column = { "port", "PORT", IBPM_AS_NUMBER };
static const struct ibpm_column group_columns[] = {
	{ "host", "HOST", IBPM_AS_TEXT },
	{ "rail", "RAIL", IBPM_AS_TEXT },
};

static struct ibpm_table *create_table(enum ibpm_format format, enum grouping by)
{
	struct ibpm_table *table = ibpm_table_create(stdout, format);

	ibpm_table_add_columns(table, &time_column, 1);
	ibpm_table_add_columns(table, rate_columns, IBPM_COUNT(rate_columns));
	if (by == BY_PORT)
		ibpm_table_add_columns(table, &port_column, 1);
	if (by >= BY_HOST)
		ibpm_table_add_columns(table, &group_columns[by - BY_HOST], 1);
	else if (by != BY_GROUP)
		ibpm_table_add_columns(table, node_columns, IBPM_COUNT(node_columns));
	if (by == BY_PORT)
		ibpm_table_add_columns(table, &(struct ibpm_column)IBPM_LABEL_COLUMN, 1);
	return table;
}

static bool is_end_port(const struct ibpm_snapshot *snapshot, const struct ibpm_port *port)
{
	return ibpm_snapshot_node(snapshot, port->node)->type != IBPM_NODE_SWITCH;
}

/*
 * Marks the ports whose traffic counts for the group, so that a packet is not counted at each hop.
 * These are the group's end ports or, if it has only switches, the ports that lead out of it. If n1
 * sends 1 GB/s to n2 through three switches, the whole fabric shows 1 GB/s sent, not 4.
 */
static void mark_edges(struct view *view, const bool *chosen)
{
	const struct ibpm_snapshot *snapshot = view->follower.snapshot;
	bool has_end_ports = false;

	for (size_t i = 0; i < view->count; i++)
		has_end_ports |=
			is_end_port(snapshot, ibpm_snapshot_port(snapshot, view->members[i].index));
	for (size_t i = 0; i < view->count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, view->members[i].index);
		bool leads_out = port->peer == IBPM_NO_PORT || !chosen[port->peer];

		view->members[i].at_edge =
			view->by != BY_GROUP ||
			(has_end_ports ? is_end_port(snapshot, port) : leads_out);
	}
}

static void assign_groups(struct view *view)
{
	ibpm_groups_release(&view->groups);
	if (ibpm_groups_make(&view->groups, view->follower.snapshot,
			     view->by == BY_HOST ? IBPM_BY_HOST : IBPM_BY_RAIL) < 0)
		ibpm_need(NULL);
	for (size_t i = 0; i < view->count; i++)
		view->members[i].line = ibpm_group_of_port(&view->groups, view->members[i].index);
	view->line_count = view->groups.count;
}

/* The members of one line are adjacent. */
static void assign_lines(struct view *view)
{
	struct member *members = view->members;

	view->line_count = 1;
	for (size_t i = 0; i < view->count; i++) {
		view->line_count +=
			i && (view->by == BY_PORT ||
			      (view->by == BY_NODE && members[i].guid != members[i - 1].guid));
		members[i].line = view->line_count - 1;
	}
}

/* The whole snapshot must have been checked. Existing members keep their earlier samples. */
static void select_members(struct view *view)
{
	const struct ibpm_snapshot *snapshot = view->follower.snapshot;
	const struct ibpm_cli *cli = view->follower.cli;
	bool *chosen = ibpm_select(snapshot, cli->count, cli->arguments);
	struct member *old = view->members;
	size_t old_count = view->count, at = 0;

	view->members = ibpm_need(calloc(snapshot->port_count + 1, sizeof(*old)));
	view->count = 0;
	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, i);
		struct member fresh = { .guid = port->guid, .index = i, .number = port->number };

		while (at < old_count && (old[at].index == IBPM_NO_PORT || old[at].index < i))
			at++;
		/* Only those who name a switch expect it among the hosts. */
		if (view->by >= BY_HOST && !cli->count)
			chosen[i] = ibpm_snapshot_node(snapshot, port->node)->type == IBPM_NODE_HCA;
		if (chosen[i])
			view->members[view->count++] =
				at < old_count && old[at].index == i ? old[at] : fresh;
	}
	mark_edges(view, chosen);
	if (view->by >= BY_HOST)
		assign_groups(view);
	else
		assign_lines(view);
	view->topology = snapshot->topology;
	free(old);
	free(chosen);
}

/*
 * Finds the members again by GUID and port number, so a renamed node is not lost. If no nodes were
 * named, this also checks the whole snapshot and adds the new ports.
 */
static void follow_topology(struct view *view)
{
	const struct ibpm_snapshot *snapshot = view->follower.snapshot;

	view->topology = snapshot->topology;
	for (struct member *member = view->members; member < view->members + view->count; member++)
		member->index = ibpm_snapshot_find(snapshot, member->guid, member->number);
	if (!view->follower.cli->count) {
		ibpm_follow_check(&view->follower);
		select_members(view);
	}
}

/*
 * Returns the rates since the member's earlier sample, and replaces that sample. A stale port keeps
 * the old sample until it answers again.
 */
static struct ibpm_rates advance(struct member *member, const struct ibpm_snapshot *snapshot,
				 const struct ibpm_port *port)
{
	uint64_t valid = port->valid & ~ibpm_counters_of_kind(IBPM_KIND_FEC);
	struct ibpm_rates rates = ibpm_rates_unknown();

	if (port->series && member->series == port->series && member->epoch == port->epoch &&
	    member->valid == valid)
		rates = ibpm_rates_since(snapshot, port, &member->before);
	if (!port->stale) {
		member->epoch = port->epoch;
		member->series = port->series;
		member->valid = valid;
		member->before = ibpm_port_sample(snapshot, port);
	}
	return rates;
}

static void add(double *sum, double value)
{
	if (!isnan(value))
		*sum = isnan(*sum) ? value : *sum + value;
}

static void add_port(struct line *line, const struct ibpm_port *port, struct ibpm_rates rates,
		     bool at_edge)
{
	bool is_linked = port->link.state != IBPM_PORT_DOWN;

	line->port = port;
	line->ports += is_linked;
	if (isnan(rates.seconds)) {
		line->missed += is_linked;
		return;
	}
	if (isnan(line->sum.seconds) || rates.seconds < line->sum.seconds)
		line->sum.seconds = rates.seconds;
	line->sum.lower_bound |= rates.lower_bound;
	add(&line->sum.errors, rates.errors);
	add(&line->sum.xmit_wait, rates.xmit_wait);
	if (!at_edge)
		return;
	add(&line->sum.xmit_bytes, rates.xmit_bytes);
	add(&line->sum.rcv_bytes, rates.rcv_bytes);
	add(&line->sum.xmit_packets, rates.xmit_packets);
	add(&line->sum.rcv_packets, rates.rcv_packets);
}

static void put_line(const struct view *view, const struct line *line)
{
	const struct ibpm_snapshot *snapshot = view->follower.snapshot;
	struct ibpm_table *table = view->table;

	ibpm_table_integer(table, snapshot->time_ns);
	ibpm_table_real(table, line->sum.seconds);
	ibpm_table_real(table, line->sum.rcv_bytes);
	ibpm_table_real(table, line->sum.rcv_packets);
	ibpm_table_real(table, line->sum.xmit_bytes);
	ibpm_table_real(table, line->sum.xmit_packets);
	ibpm_table_real(table, line->sum.xmit_wait);
	ibpm_table_real(table, line->sum.errors);
	ibpm_table_integer(table, line->ports);
	ibpm_table_integer(table, line->missed);
	ibpm_table_integer(table, line->sum.lower_bound || line->missed);
	if (view->by == BY_PORT)
		ibpm_table_port(table, line->port->guid, line->port->number);
	if (view->by == BY_NODE || view->by == BY_PORT) {
		ibpm_table_guid(table, line->port->guid);
		ibpm_table_text(table, ibpm_port_name(snapshot, line->port));
	}
}

static void report(struct view *view)
{
	struct line *lines = ibpm_need(calloc((size_t)view->line_count + 1, sizeof(*lines)));

	for (uint32_t i = 0; i < view->line_count; i++)
		lines[i].sum = ibpm_rates_unknown();
	for (struct member *member = view->members; member < view->members + view->count;
	     member++) {
		const struct ibpm_port *port;

		if (member->index == IBPM_NO_PORT)
			continue;
		port = ibpm_follow_port(&view->follower, member->index);
		add_port(&lines[member->line], port, advance(member, view->follower.snapshot, port),
			 member->at_edge);
	}
	for (uint32_t i = 0; i < view->line_count; i++) {
		if (!lines[i].port && view->by != BY_GROUP)
			continue;
		put_line(view, &lines[i]);
		if (view->by >= BY_HOST)
			ibpm_table_text(view->table, *view->groups.items[i].name
							     ? view->groups.items[i].name
							     : NULL);
	}
	free(lines);
}

static int run(const struct ibpm_cli *cli)
{
	int64_t left = ibpm_flag_count(cli, "count", INT64_MAX);
	struct view view = {
		.follower = { .cli = cli,
			      .interval_ns = ibpm_flag_duration(cli, "interval", 0),
			      .outlives_manager = !ibpm_flag(cli, "count") },
		.by = ibpm_flag_choice(cli, "by", GROUPINGS),
	};

	ibpm_follow_start(&view.follower);
	select_members(&view);
	for (struct member *member = view.members; member < view.members + view.count; member++)
		advance(member, view.follower.snapshot,
			ibpm_follow_port(&view.follower, member->index));
	view.table = create_table(cli->format, view.by);
	ibpm_table_flush(view.table);
	for (; left && ibpm_follow_next(&view.follower); left--) {
		if (view.follower.snapshot->topology != view.topology)
			follow_topology(&view);
		report(&view);
		ibpm_table_flush(view.table);
	}
	ibpm_table_finish(view.table);
	ibpm_reader_close(view.follower.reader);
	ibpm_groups_release(&view.groups);
	free(view.members);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_stat_command = {
	.name = "stat",
	.usage = "[-i DURATION] [-c COUNT] [NODE[:PORT]...]",
	.summary = "print a line of traffic and errors for each interval",
	.help = "Shows the fabric, or the nodes given, from a baseline of its own. A group's traffic\n"
		"is that of its hosts, so that no hop counts twice; wait and errors are of all ports.\n"
		"MISSED counts the linked ports that gave no rate.\n\n"
		"Example: ibpm stat -i 10s -c 6 --by node 'n[01-04]'\n",
	.flags =
		(const struct ibpm_flag[]){
			{ "interval", 'i', "DURATION", "time between lines (default: each sweep)" },
			{ "count", 'c', "COUNT", "stop after this many intervals" },
			{ "by", 0, GROUPINGS, "what a line is about" },
			{ 0 },
		},
	.most_arguments = -1,
	.run = run,
	.is_live = true,
};
