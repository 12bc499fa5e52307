/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm congestion */
#include <math.h>
#include <stdlib.h>

#include "tools/analysis/network.h"
#include "tools/cli/live.h"
#include "tools/cli/time_range.h"
#include "tools/commands/tree_sides.h"

#define TABLE_VICTIMS 10
#define LIST_WIDTH 120

static const struct ibpm_column columns[] = {
	{ "tree", "TREE", IBPM_AS_NUMBER },
	{ "role", "ROLE", IBPM_AS_TEXT },
	{ "cause", "CAUSE", IBPM_AS_TEXT },
	{ "victims", "VICTIMS", IBPM_AS_NUMBER },
	{ "hops", "HOPS", IBPM_AS_NUMBER },
	{ "wait_share", "~WAIT", IBPM_AS_SHARE },
	{ "xmit_utilisation", "UTIL", IBPM_AS_SHARE },
	{ "xmit_wait_per_s", NULL, IBPM_AS_QUANTITY },
	{ "lower_bound", NULL, IBPM_AS_FLAG },
	{ "guid", NULL, IBPM_AS_TEXT },
	{ "node_name", "FROM", IBPM_AS_TEXT },
	{ "port", "PORT", IBPM_AS_NUMBER },
	{ "peer_guid", NULL, IBPM_AS_TEXT },
	{ "peer_name", "TO", IBPM_AS_TEXT },
	{ "peer_port", "PORT", IBPM_AS_NUMBER },
	{ "root_guid", NULL, IBPM_AS_TEXT },
	{ "root_port", NULL, IBPM_AS_NUMBER },
};

static double parse_min_wait(const struct ibpm_cli *cli)
{
	const char *text = ibpm_flag(cli, "min-wait");
	char *end = NULL;
	double percent = text ? strtod(text, &end) : 100 * IBPM_DEFAULT_MIN_WAIT;

	if (text && (end[*end == '%'] || !(percent / 100 > 0 && percent <= 100)))
		ibpm_die(IBPM_EXIT_USAGE, "--min-wait %s: expected a percentage above 0, up to 100",
			 text);
	return percent / 100;
}

static void put_row(struct ibpm_table *table, const struct ibpm_snapshot *fabric,
		    const struct ibpm_tree *tree, const struct ibpm_tree_port *row)
{
	const struct ibpm_port *port = ibpm_snapshot_port(fabric, row->index);
	const struct ibpm_port *peer = ibpm_snapshot_port(fabric, row->peer);
	const struct ibpm_port *root = ibpm_snapshot_port(fabric, tree->ports[0].index);

	ibpm_table_text(table, port == root ? "root" : "victim");
	ibpm_table_text(table, port == root ? ibpm_cause_name(tree->cause) : NULL);
	ibpm_table_integer_if(table, port == root, tree->count - 1);
	ibpm_table_integer(table, row->hops);
	ibpm_table_real(table, row->wait);
	ibpm_table_real(table, row->utilisation);
	ibpm_table_real(table, row->xmit_wait_per_s);
	ibpm_table_integer(table, row->lower_bound);
	ibpm_table_guid(table, port->guid);
	ibpm_table_text(table, ibpm_port_name(fabric, port));
	ibpm_table_port(table, port->guid, port->number);
	ibpm_table_guid(table, peer->guid);
	ibpm_table_text(table, ibpm_port_name(fabric, peer));
	ibpm_table_port(table, peer->guid, peer->number);
	ibpm_table_guid(table, root->guid);
	ibpm_table_port(table, root->guid, root->number);
	ibpm_table_integer(table, tree->time_ns);
	ibpm_table_text(table, row->lower_bound ? "at least" : "");
	ibpm_table_integer(table, !port->tick);
	ibpm_table_text(table, ibpm_certainty_name(tree->is_routed ? IBPM_ROUTED : IBPM_POSSIBLE));
}

static void put_sides(struct ibpm_table *table, const struct ibpm_tree_sides *sides)
{
	for (int side = 0; side < 2; side++)
		ibpm_table_text(table, sides ? sides->hosts[side] : NULL);
	for (int side = 0; side < 2; side++)
		ibpm_table_text(table, sides ? sides->windows[side] : NULL);
}

static void print_list(const char *list)
{
	size_t length = strlen(list), shown = IBPM_MIN(length, LIST_WIDTH);

	while (shown && shown < length && list[shown] != ',')
		shown--;
	printf("%.*s%s", (int)shown, list, shown < length ? ",..." : "");
}

static void print_sides(const struct ibpm_tree_sides *sides, size_t number)
{
	printf("%sTree %zu:", number == 1 ? "\n" : "", number);
	for (int side = 0; side < 2; side++) {
		fputs(side ? " to " : " from ", stdout);
		print_list(sides->hosts[side] ? sides->hosts[side] : "no host");
		if (!sides->windows[side])
			continue;
		fputs(" (in window ", stdout);
		print_list(sides->windows[side]);
		putchar(')');
	}
	putchar('\n');
}

static void print_trees(const struct ibpm_cli *cli, const struct ibpm_trees *trees)
{
	const struct ibpm_column last_columns[] = {
		{ "time", ibpm_has_span_flag(cli) ? "WORST AT" : NULL, IBPM_AS_TIME },
		{ NULL, "NOTE", IBPM_AS_TEXT },
		{ "wait_estimated", NULL, IBPM_AS_FLAG },
		{ "certainty", NULL, IBPM_AS_TEXT },
		{ "senders", NULL, IBPM_AS_TEXT },
		{ "receivers", NULL, IBPM_AS_TEXT },
		{ "sender_windows", NULL, IBPM_AS_TEXT },
		{ "receiver_windows", NULL, IBPM_AS_TEXT },
		IBPM_LABEL_COLUMNS,
		{ "root_label", NULL, IBPM_AS_LABEL },
	};
	struct ibpm_tree_sides sides[IBPM_TREES_WITH_SIDES];
	size_t named = ibpm_name_sides(cli, trees, sides);
	bool all = cli->format != IBPM_FORMAT_TABLE || ibpm_flag(cli, "all");
	struct ibpm_table *table;

	if (!trees->count && cli->format == IBPM_FORMAT_TABLE) {
		printf("No port was seen to wait for %g %% of the time or more.\n",
		       100 * trees->min_wait);
		return;
	}
	table = ibpm_table_create(stdout, cli->format);
	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
	ibpm_table_add_columns(table, last_columns, IBPM_COUNT(last_columns));
	for (size_t number = 1; number <= trees->count; number++) {
		const struct ibpm_tree *tree = &trees->items[number - 1];

		for (uint32_t i = 0; i < tree->count && (all || i <= TABLE_VICTIMS); i++) {
			ibpm_table_integer(table, (int64_t)number);
			put_row(table, trees->fabric, tree, &tree->ports[i]);
			put_sides(table, !i && number <= named ? &sides[number - 1] : NULL);
		}
	}
	ibpm_table_finish(table);
	for (size_t i = 0; i < named; i++) {
		if (cli->format == IBPM_FORMAT_TABLE)
			print_sides(&sides[i], i + 1);
		ibpm_tree_sides_release(&sides[i]);
	}
}

static struct ibpm_rates *measure(const struct ibpm_snapshot *snapshot)
{
	struct ibpm_rates *rates = ibpm_need(calloc(snapshot->port_count + 1, sizeof(*rates)));
	uint32_t linked = 0, unread = 0;

	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, i);
		bool is_linked = port->link.state != IBPM_PORT_DOWN;

		rates[i] = ibpm_rates_latest(snapshot, port);
		linked += is_linked;
		unread += is_linked && isnan(ibpm_wait_share(snapshot, port, rates[i].xmit_wait));
	}
	if (unread)
		ibpm_warn(
			"%u of %u linked ports gave no rate of waiting between the last two sweeps",
			unread, linked);
	return rates;
}

static void report_present(const struct ibpm_cli *cli, double min_wait)
{
	const struct ibpm_snapshot *snapshot = ibpm_live_snapshot(cli);
	bool *chosen = ibpm_select(snapshot, cli->count, cli->arguments);
	struct ibpm_routes routes = ibpm_live_routes(snapshot);
	struct ibpm_trees trees = { .fabric = snapshot,
				    .chosen = chosen,
				    .min_wait = min_wait,
				    .routes = &routes,
				    .wants_sides = true };
	struct ibpm_rates *rates = measure(snapshot);

	if (ibpm_trees_add(&trees, rates, snapshot->time_ns) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "out of memory");
	ibpm_trees_sort(&trees);
	print_trees(cli, &trees);
	ibpm_trees_release(&trees);
	ibpm_routes_release(&routes);
	free(rates);
	free(chosen);
}

static void report_past(const struct ibpm_cli *cli, double min_wait)
{
	struct ibpm_time_range range = ibpm_time_range_open(cli, 15 * IBPM_MINUTE);
	struct ibpm_past_congestion found = { .trees.wants_sides = true };
	struct ibpm_error error;

	if (ibpm_query_congestion(range.db, range.span, &range.scope, min_wait, &found, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	ibpm_time_range_check(&range, IBPM_FROM_SAMPLES | IBPM_FROM_LINKS);
	ibpm_describe_search(&range.warnings, &found);
	print_trees(cli, &found.trees);
	ibpm_past_congestion_release(&found);
	ibpm_time_range_close(&range);
}

static int run(const struct ibpm_cli *cli)
{
	(ibpm_has_span_flag(cli) || ibpm_reads_a_copy(cli) ? report_past : report_present)(
		cli, parse_min_wait(cli));
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_congestion_command = {
	.name = "congestion",
	.usage = "[NODE[:PORT]...]",
	.summary = "find where congestion starts",
	.help = "Follows the ports that waited between the last two sweeps along their routes. Each tree\n"
		"has one root, where it starts, and victims that only suffer. A slow receiver is the\n"
		"node under TO. ~WAIT is an estimate. The hosts and windows on each side of a root follow.\n"
		"With NODE, shows the trees that touch it. With --since or --until, shows each tree of that\n"
		"time as it was at its worst.\n\n"
		"Example: ibpm congestion --min-wait 5\n",
	.flags =
		(const struct ibpm_flag[]){
			IBPM_SPAN_FLAGS("15m"),
			{ "min-wait", 0, "PERCENT", "ignore ports that wait less (default: 0.1)" },
			{ "all", 0, NULL, "every victim in a table, not the nearest 10 of a tree" },
			{ 0 },
		},
	.most_arguments = -1,
	.run = run,
};
