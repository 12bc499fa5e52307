/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm path */
#include <math.h>
#include <stdlib.h>

#include "common/snapshot/address.h"
#include "tools/analysis/groups.h"
#include "tools/analysis/path.h"
#include "tools/cli/live.h"
#include "tools/cli/time_range.h"
#include "tools/output/rows.h"
#include "tools/query/means.h"
#include "tools/query/routes.h"

/* One of the two arguments. */
struct side {
	const char *text;
	bool *chosen;
	uint32_t *ports; /* that have a link; only one of a switch */
	size_t count;
};

struct report {
	const struct ibpm_snapshot *fabric;
	const struct ibpm_rates *rates;
	bool has_totals;
	struct side sides[2];
	struct ibpm_network network;
	struct ibpm_groups rails;
	struct ibpm_table *table;
	bool *shown; /* for each port */
	bool has_rows, has_possible;
};

static void list_ports(struct side *side, const struct ibpm_groups *hosts)
{
	const struct ibpm_snapshot *fabric = hosts->fabric;

	side->ports = ibpm_need(calloc((size_t)fabric->port_count + 1, sizeof(*side->ports)));
	for (uint32_t i = 0; i < fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(fabric, i);

		if (!side->chosen[i] || port->link.state <= IBPM_PORT_DOWN)
			continue;
		if (side->count &&
		    ibpm_group_of_port(hosts, i) != ibpm_group_of_port(hosts, *side->ports))
			ibpm_die(IBPM_EXIT_USAGE,
				 "\"%s\" is more than one host or switch: %s and %s", side->text,
				 ibpm_group_name_of_port(hosts, *side->ports),
				 ibpm_group_name_of_port(hosts, i));
		if (!side->count ||
		    ibpm_snapshot_node(fabric, port->node)->type != IBPM_NODE_SWITCH)
			side->ports[side->count++] = i;
	}
	if (!side->count)
		ibpm_die(IBPM_EXIT_FAILED, "no link of \"%s\" is known at that time", side->text);
}

/* Under LMC each of a port's LIDs has a route of its own. */
static unsigned lid_of(const struct report *report, const struct side *side, uint32_t index)
{
	const struct ibpm_port *port = ibpm_snapshot_port(report->fabric, index);
	unsigned typed = ibpm_parse_address(side->text).lid;

	return ibpm_port_has_lid(port, typed) ? typed : port->lid;
}

static void add_columns(struct report *report, enum ibpm_format format)
{
	bool has_rails = report->sides[0].count > 1 || report->sides[1].count > 1;
	const struct ibpm_column columns[] = {
		{ "direction", "WAY", IBPM_AS_TEXT },
		{ "hop", "HOP", IBPM_AS_NUMBER },
		IBPM_END_COLUMNS,
		IBPM_PEER_COLUMNS("TO", "PORT"),
		{ "certainty", "CERTAINTY", IBPM_AS_TEXT },
		{ "xmit_bytes_per_s", "SENT/s", IBPM_AS_BYTES },
		{ "xmit_utilisation", "UTIL", IBPM_AS_SHARE },
		{ "wait_share", "~WAIT", IBPM_AS_SHARE },
		{ "xmit_wait_per_s", NULL, IBPM_AS_QUANTITY },
		{ "errors", "ERRORS", IBPM_AS_QUANTITY },
		{ "peer_errors", "THERE", IBPM_AS_QUANTITY },
		{ "total_errors", report->has_totals ? "EVER" : NULL, IBPM_AS_QUANTITY },
		{ "lower_bound", NULL, IBPM_AS_FLAG },
		{ "source_lid", NULL, IBPM_AS_NUMBER },
		{ "destination_lid", has_rails ? "TO LID" : NULL, IBPM_AS_NUMBER },
		IBPM_LABEL_COLUMNS,
	};

	report->table = ibpm_table_create(stdout, format);
	ibpm_table_add_columns(report->table, columns, IBPM_COUNT(columns));
}

static void put_count(struct ibpm_table *table, double count)
{
	ibpm_table_integer_if(table, !isnan(count), count < 0x1p63 ? (int64_t)count : INT64_MAX);
}

static double total_errors(const struct report *report, const struct ibpm_port *port)
{
	return report->has_totals && port->valid & ibpm_counters_of_kind(IBPM_KIND_ERROR)
		       ? (double)ibpm_port_sample(report->fabric, port).errors
		       : NAN;
}

static void put_hop(struct report *report, const struct ibpm_hop *hop)
{
	const struct ibpm_port *port = ibpm_snapshot_port(report->fabric, hop->port);
	const struct ibpm_rates *rates = &report->rates[hop->port];
	struct ibpm_table *table = report->table;

	ibpm_table_integer(table, hop->number);
	ibpm_put_end(table, ibpm_end_at(report->fabric, hop->port));
	ibpm_put_end(table, ibpm_end_at(report->fabric, port->peer));
	ibpm_table_text(table, ibpm_certainty_name(hop->certainty));
	ibpm_table_real(table, rates->xmit_bytes);
	ibpm_table_real(table, ibpm_link_share(port, rates->xmit_bytes));
	ibpm_table_real(table, ibpm_wait_share(report->fabric, port, rates->xmit_wait));
	ibpm_table_real(table, rates->xmit_wait);
	put_count(table, rates->errors);
	put_count(table, report->rates[port->peer].errors);
	put_count(table, total_errors(report, port) +
				 total_errors(report, ibpm_port_peer(report->fabric, port)));
	ibpm_table_integer(table, rates->lower_bound);
	report->shown[hop->port] = report->has_rows = true;
	report->has_possible |= hop->certainty == IBPM_POSSIBLE;
}

static void put_path(struct report *report, const uint32_t ends[2], bool back)
{
	const struct ibpm_snapshot *fabric = report->fabric;
	uint32_t from = ends[back], to = ends[!back];
	unsigned lid = lid_of(report, &report->sides[!back], to);
	struct ibpm_path path;

	if (ibpm_find_path(&report->network, from, to, lid, &path) < 0)
		ibpm_need(NULL);
	if (!path.count)
		ibpm_warn("no way leads from %s to %s", ibpm_end_at(fabric, from).name,
			  ibpm_end_at(fabric, to).name);
	else if (path.broken_at != IBPM_NO_NODE)
		ibpm_warn("%s has no working route to LID %u",
			  ibpm_snapshot_node(fabric, path.broken_at)->name, lid);
	for (size_t i = 0; i < path.count; i++) {
		ibpm_table_text(report->table, back ? "back" : "forward");
		put_hop(report, &path.hops[i]);
		ibpm_table_integer(report->table, lid_of(report, &report->sides[back], from));
		ibpm_table_integer(report->table, lid);
	}
	free(path.hops);
}

static bool has_rail_of(const struct report *report, const struct side *side, uint32_t index)
{
	for (size_t i = 0; i < side->count; i++)
		if (ibpm_group_of_port(&report->rails, side->ports[i]) ==
		    ibpm_group_of_port(&report->rails, index))
			return true;
	return false;
}

/* A rail talks to its fellow in the other host, or else to all. */
static bool is_pair(const struct report *report, const uint32_t ends[2])
{
	const struct ibpm_snapshot *fabric = report->fabric;

	if (ibpm_snapshot_port(fabric, ends[0])->lid == ibpm_snapshot_port(fabric, ends[1])->lid)
		return false;
	return ibpm_group_of_port(&report->rails, ends[0]) ==
		       ibpm_group_of_port(&report->rails, ends[1]) ||
	       !has_rail_of(report, &report->sides[1], ends[0]) ||
	       !has_rail_of(report, &report->sides[0], ends[1]);
}

static void put_paths(struct report *report)
{
	const struct side *sides = report->sides;
	bool has_pair = false;

	for (size_t i = 0; i < sides[0].count * sides[1].count; i++) {
		const uint32_t ends[2] = { sides[0].ports[i / sides[1].count],
					   sides[1].ports[i % sides[1].count] };

		if (!is_pair(report, ends))
			continue;
		has_pair = true;
		put_path(report, ends, false);
		put_path(report, ends, true);
	}
	if (!has_pair)
		ibpm_die(IBPM_EXIT_USAGE, "\"%s\" and \"%s\" are the same", sides[0].text,
			 sides[1].text);
	if (!report->has_rows)
		ibpm_die(IBPM_EXIT_FAILED, "there is no path");
}

/* Leaves report->shown for the caller to free. */
static void print_report(const struct ibpm_cli *cli, struct report *report,
			 const struct ibpm_routes *routes)
{
	struct ibpm_groups hosts;

	if (ibpm_groups_make(&hosts, report->fabric, IBPM_BY_HOST) < 0 ||
	    ibpm_groups_make(&report->rails, report->fabric, IBPM_BY_RAIL) < 0 ||
	    ibpm_network_init(&report->network, routes) < 0)
		ibpm_need(NULL);
	report->shown = ibpm_need(calloc((size_t)report->fabric->port_count + 1, sizeof(bool)));
	for (int i = 0; i < 2; i++)
		list_ports(&report->sides[i], &hosts);
	add_columns(report, cli->format);
	put_paths(report);
	ibpm_table_finish(report->table);
	if (report->has_possible && cli->format == IBPM_FORMAT_TABLE)
		puts("\nWhere the route is not known, or is adaptive, each shortest path is `possible`.");
	for (int i = 0; i < 2; i++) {
		free(report->sides[i].chosen);
		free(report->sides[i].ports);
	}
	ibpm_network_release(&report->network);
	ibpm_groups_release(&report->rails);
	ibpm_groups_release(&hosts);
}

static void report_present(const struct ibpm_cli *cli)
{
	const struct ibpm_snapshot *fabric = ibpm_live_snapshot(cli);
	struct ibpm_rates *rates =
		ibpm_need(calloc((size_t)fabric->port_count + 1, sizeof(*rates)));
	struct report report = { .fabric = fabric, .rates = rates, .has_totals = true };
	struct ibpm_routes routes = ibpm_live_routes(fabric);

	for (uint32_t i = 0; i < fabric->port_count; i++)
		rates[i] = ibpm_rates_latest(fabric, ibpm_snapshot_port(fabric, i));
	for (int i = 0; i < 2; i++)
		report.sides[i] =
			(struct side){ .text = cli->arguments[i],
				       .chosen = ibpm_select(fabric, 1, cli->arguments + i) };
	print_report(cli, &report, &routes);
	ibpm_routes_release(&routes);
	free(report.shown);
	free(rates);
}

static struct side side_in_the_past(const struct ibpm_time_range *range,
				    const struct ibpm_snapshot *fabric, char *const *text)
{
	bool *chosen = ibpm_need(calloc((size_t)fabric->port_count + 1, sizeof(*chosen)));
	struct ibpm_scope scope = ibpm_time_range_find(range, 1, text, NULL);

	ibpm_scope_mark(&scope, fabric, chosen);
	ibpm_scope_release(&scope);
	return (struct side){ .text = *text, .chosen = chosen };
}

/* NULL after an error, which the transaction's end reports. */
static struct ibpm_rates *read_rates(const struct ibpm_time_range *range,
				     const struct ibpm_past *past)
{
	struct ibpm_error ignored;
	struct ibpm_means means = { 0 };
	int64_t *errors = ibpm_query_rises(range->db, range->span, past->fabric,
					   ibpm_counters_of_kind(IBPM_KIND_ERROR), &ignored);

	ibpm_find_means(&means, range->db, past, range->span, range->span.until_ns);
	for (uint32_t i = 0; errors && means.rates && i < past->fabric->port_count; i++)
		if (errors[i] || means.rates[i].seconds > 0)
			means.rates[i].errors = (double)errors[i];
	free(errors);
	return means.rates;
}

static void report_past(const struct ibpm_cli *cli)
{
	struct ibpm_time_range range =
		ibpm_time_range_of(cli, ibpm_flag_span(cli, 15 * IBPM_MINUTE));
	const struct ibpm_span end = { range.span.until_ns, range.span.until_ns };
	struct ibpm_past_routes routes = { 0 };
	struct ibpm_rates *rates = NULL;
	struct ibpm_error error;
	struct ibpm_past past;
	struct report report;

	ibpm_db_begin(range.db);
	if (ibpm_past_load(&past, range.db, end, &error) == 0) {
		ibpm_past_routes_load(&routes, range.db, past.fabric, end.until_ns);
		rates = read_rates(&range, &past);
	}
	if (ibpm_db_end(range.db, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	report = (struct report){ .fabric = past.fabric, .rates = rates };
	for (int i = 0; i < 2; i++)
		report.sides[i] = side_in_the_past(&range, past.fabric, cli->arguments + i);
	print_report(cli, &report, &routes.routes);
	range.scope = (struct ibpm_scope){ past.fabric, report.shown };
	ibpm_time_range_check(&range, IBPM_FROM_SAMPLES | IBPM_FROM_ERRORS | IBPM_FROM_LINKS);
	range.scope.fabric = NULL; /* it is not the scope's to free */
	ibpm_time_range_close(&range);
	ibpm_routes_release(&routes.routes);
	ibpm_past_release(&past);
	free(rates);
}

static int run(const struct ibpm_cli *cli)
{
	(ibpm_asks_about_the_past(cli) ? report_past : report_present)(cli);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_path_command = {
	.name = "path",
	.usage = "NODE[:PORT] NODE[:PORT]",
	.summary = "show the links between two hosts, both ways",
	.help = "A row for each port that sends, along the subnet manager's routes, with its load, wait and\n"
		"errors between the last two sweeps. THERE has the errors at the link's other end, and\n"
		"EVER the totals of both. Hosts with several rails are paired rail by rail. With --since or\n"
		"--until, shows the routes at the end of that time, and the figures of all of it.\n\n"
		"Example: ibpm path n01 n16 --since 03:00 --until 04:00\n",
	.flags = (const struct ibpm_flag[]){ IBPM_SPAN_FLAGS("15m"), { 0 } },
	.least_arguments = 2,
	.most_arguments = 2,
	.run = run,
	.reports_unknown = true,
};
