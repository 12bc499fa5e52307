/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm congestion */
#include <math.h>
#include <stdlib.h>

#include "tools/analysis/congestion.h"
#include "tools/analysis/rates.h"
#include "tools/cli/live.h"

#define TABLE_VICTIMS 10

struct row {
	uint32_t index;
	const struct ibpm_port_congestion *congestion, *root;
	double wait, root_wait;
};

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
	{ NULL, "NOTE", IBPM_AS_TEXT },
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

static struct ibpm_port_load *measure(const struct ibpm_snapshot *snapshot)
{
	struct ibpm_port_load *loads = ibpm_need(calloc(snapshot->port_count + 1, sizeof(*loads)));
	uint32_t linked = 0, unread = 0;

	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, i);
		struct ibpm_rates rates = ibpm_rates_latest(snapshot, port);
		bool is_linked = port->link.state != IBPM_PORT_DOWN;

		loads[i] = ibpm_port_load_of(snapshot, port, rates.xmit_bytes, rates.xmit_wait);
		linked += is_linked;
		unread += is_linked && isnan(loads[i].wait);
	}
	if (unread)
		ibpm_warn(
			"%u of %u linked ports gave no rate of waiting between the last two sweeps",
			unread, linked);
	return loads;
}

/* Sorts the largest tree first. Within a tree the root is first, then its victims by distance. */
static int by_tree(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->root->victims != b->root->victims)
		return a->root->victims > b->root->victims ? -1 : 1;
	if (a->root_wait != b->root_wait)
		return a->root_wait > b->root_wait ? -1 : 1;
	if (a->root != b->root)
		return a->root < b->root ? -1 : 1;
	if (a->congestion->hops != b->congestion->hops)
		return a->congestion->hops < b->congestion->hops ? -1 : 1;
	if (a->wait != b->wait)
		return a->wait > b->wait ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

/* Fills `rows` with all ports of each tree that touches a chosen port. Returns the row count. */
static size_t list_trees(struct row *rows, const struct ibpm_port_load *loads,
			 const struct ibpm_port_congestion *congestion, const bool *chosen,
			 uint32_t ports)
{
	bool *wanted = ibpm_need(calloc(ports + 1, sizeof(*wanted)));
	size_t count = 0;

	for (uint32_t i = 0; i < ports; i++)
		if (congestion[i].root != IBPM_NO_PORT && (chosen[i] || chosen[loads[i].peer]))
			wanted[congestion[i].root] = true;
	for (uint32_t i = 0; i < ports; i++) {
		uint32_t root = congestion[i].root;

		if (root != IBPM_NO_PORT && wanted[root])
			rows[count++] =
				(struct row){ i, &congestion[i], &congestion[root], loads[i].wait,
					      isnan(loads[root].wait) ? 0 : loads[root].wait };
	}
	qsort(rows, count, sizeof(*rows), by_tree);
	free(wanted);
	return count;
}

static void put_row(struct ibpm_table *table, const struct ibpm_snapshot *snapshot,
		    const struct row *row, int64_t tree)
{
	const struct ibpm_port *port = ibpm_snapshot_port(snapshot, row->index);
	const struct ibpm_port *root = ibpm_snapshot_port(snapshot, row->congestion->root);
	struct ibpm_rates rates = ibpm_rates_latest(snapshot, port);

	ibpm_table_integer(table, tree);
	ibpm_table_text(table, port == root ? "root" : "victim");
	ibpm_table_text(table, port == root ? ibpm_cause_name(row->congestion->cause) : NULL);
	ibpm_table_integer_if(table, port == root, row->congestion->victims);
	ibpm_table_integer(table, row->congestion->hops);
	ibpm_table_real(table, row->wait);
	ibpm_table_real(table, ibpm_link_share(port, rates.xmit_bytes));
	ibpm_table_real(table, rates.xmit_wait);
	ibpm_table_integer(table, rates.lower_bound);
	ibpm_table_guid(table, port->guid);
	ibpm_table_text(table, ibpm_port_name(snapshot, port));
	ibpm_table_integer(table, port->number);
	ibpm_table_guid(table, port->peer_guid);
	ibpm_table_text(table, ibpm_port_name(snapshot, ibpm_snapshot_port(snapshot, port->peer)));
	ibpm_table_integer(table, port->peer_number);
	ibpm_table_guid(table, root->guid);
	ibpm_table_integer(table, root->number);
	ibpm_table_text(table, rates.lower_bound ? "at least" : "");
}

static void print_rows(const struct ibpm_cli *cli, const struct ibpm_snapshot *snapshot,
		       const struct row *rows, size_t count)
{
	bool all = cli->format != IBPM_FORMAT_TABLE || ibpm_flag(cli, "all");
	struct ibpm_table *table = ibpm_table_create(stdout, cli->format);
	size_t root_row = 0;
	int64_t tree = 0;

	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
	for (size_t i = 0; i < count; i++) {
		if (rows[i].congestion == rows[i].root) {
			root_row = i;
			tree++;
		}
		if (all || i - root_row <= TABLE_VICTIMS)
			put_row(table, snapshot, &rows[i], tree);
	}
	ibpm_table_finish(table);
}

static int run(const struct ibpm_cli *cli)
{
	double min_wait = parse_min_wait(cli);
	const struct ibpm_snapshot *snapshot = ibpm_live_snapshot(cli);
	bool *chosen = ibpm_select(snapshot, cli->count, cli->arguments);
	struct ibpm_port_load *loads = measure(snapshot);
	struct ibpm_port_congestion *congestion =
		ibpm_need(ibpm_find_congestion(loads, snapshot->port_count, min_wait));
	struct row *rows = ibpm_need(calloc(snapshot->port_count + 1, sizeof(*rows)));
	size_t count = list_trees(rows, loads, congestion, chosen, snapshot->port_count);

	if (count || cli->format != IBPM_FORMAT_TABLE)
		print_rows(cli, snapshot, rows, count);
	else
		printf("No port was seen to wait for %g %% of the time or more.\n", 100 * min_wait);
	free(rows);
	free(congestion);
	free(loads);
	free(chosen);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_congestion_command = {
	.name = "congestion",
	.usage = "[NODE[:PORT]...]",
	.summary = "find where congestion starts",
	.help = "Follows the ports that waited between the last two sweeps along their links. Each tree\n"
		"has one root, where it starts, and victims that only suffer. A slow receiver is the\n"
		"node under TO. ~WAIT is an estimate. With NODE, shows the trees that touch it.\n\n"
		"Example: ibpm congestion --min-wait 5\n",
	.flags =
		(const struct ibpm_flag[]){
			{ "min-wait", 0, "PERCENT", "ignore ports that wait less (default: 0.1)" },
			{ "all", 0, NULL, "every victim in a table, not the nearest 10 of a tree" },
			{ 0 },
		},
	.most_arguments = -1,
	.run = run,
};
