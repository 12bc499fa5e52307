/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm path */
#include <stdlib.h>

#include "tools/cli/live.h"
#include "tools/cli/time_range.h"
#include "tools/output/path_rows.h"
#include "tools/query/path_rates.h"
#include "tools/query/routes.h"

/* Frees the ends' flags. */
static void find_ways(struct ibpm_ways *ways, const struct ibpm_routes *routes,
		      const struct ibpm_path_end ends[2])
{
	struct ibpm_warnings warnings = { "" };
	struct ibpm_error error;
	enum ibpm_ways_result result = ibpm_find_ways(ways, routes, ends, &error);

	if (result != IBPM_WAYS_FOUND)
		ibpm_die(result == IBPM_WAYS_BAD_END ? IBPM_EXIT_USAGE : IBPM_EXIT_FAILED, "%s",
			 error.text);
	ibpm_describe_ways(&warnings, ways);
	ibpm_warn_of(&warnings);
	if (!ways->has_hops)
		ibpm_die(IBPM_EXIT_FAILED, "there is no path");
	for (int i = 0; i < 2; i++)
		free((void *)ends[i].chosen);
}

static void print_report(const struct ibpm_cli *cli, const struct ibpm_path_report *report)
{
	struct ibpm_table *table = ibpm_table_create(stdout, cli->format);
	const struct ibpm_ways *ways = &report->ways;

	ibpm_add_hop_columns(table, report);
	for (const struct ibpm_way *way = ways->items; way < ways->items + ways->count; way++)
		for (size_t i = 0; i < way->path.count; i++)
			ibpm_put_hop(table, report, way, &way->path.hops[i]);
	ibpm_table_finish(table);
	if (ways->has_possible && cli->format == IBPM_FORMAT_TABLE)
		puts("\nWhere the route is not known, or is adaptive, each shortest path is `possible`.");
}

static void report_present(const struct ibpm_cli *cli)
{
	const struct ibpm_snapshot *fabric = ibpm_live_snapshot(cli);
	struct ibpm_rates *rates =
		ibpm_need(calloc((size_t)fabric->port_count + 1, sizeof(*rates)));
	struct ibpm_path_report report = { .rates = rates, .has_totals = true };
	struct ibpm_routes routes = ibpm_live_routes(fabric);
	struct ibpm_path_end ends[2];

	for (uint32_t i = 0; i < fabric->port_count; i++)
		rates[i] = ibpm_rates_latest(fabric, ibpm_snapshot_port(fabric, i));
	for (int i = 0; i < 2; i++)
		ends[i] = (struct ibpm_path_end){ cli->arguments[i],
						  ibpm_select(fabric, 1, cli->arguments + i) };
	find_ways(&report.ways, &routes, ends);
	print_report(cli, &report);
	ibpm_ways_release(&report.ways);
	ibpm_routes_release(&routes);
	free(rates);
}

static struct ibpm_path_end end_in_the_past(const struct ibpm_time_range *range,
					    const struct ibpm_snapshot *fabric, char *const *text)
{
	bool *chosen = ibpm_need(calloc((size_t)fabric->port_count + 1, sizeof(*chosen)));
	struct ibpm_scope scope = ibpm_time_range_find(range, 1, text, NULL);

	ibpm_scope_mark(&scope, fabric, chosen);
	ibpm_scope_release(&scope);
	return (struct ibpm_path_end){ *text, chosen };
}

static void report_past(const struct ibpm_cli *cli)
{
	struct ibpm_time_range range =
		ibpm_time_range_of(cli, ibpm_flag_span(cli, 15 * IBPM_MINUTE));
	const struct ibpm_span end = { range.span.until_ns, range.span.until_ns };
	struct ibpm_path_report report = { 0 };
	struct ibpm_past_routes routes = { 0 };
	struct ibpm_path_end ends[2];
	struct ibpm_rates *rates;
	struct ibpm_error error;
	struct ibpm_past past;

	ibpm_db_begin(range.db);
	if (ibpm_past_load(&past, range.db, end, &error) == 0)
		ibpm_past_routes_load(&routes, range.db, past.fabric, end.until_ns);
	if (ibpm_db_end(range.db, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	for (int i = 0; i < 2; i++)
		ends[i] = end_in_the_past(&range, past.fabric, cli->arguments + i);
	find_ways(&report.ways, &routes.routes, ends);
	report.rates = rates = ibpm_query_path_rates(range.db, range.span, &report.ways, &error);
	if (!rates)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	print_report(cli, &report);
	range.scope = (struct ibpm_scope){ past.fabric, report.ways.sends };
	ibpm_time_range_check(&range, IBPM_FROM_SAMPLES | IBPM_FROM_ERRORS | IBPM_FROM_LINKS);
	range.scope = (struct ibpm_scope){ 0 }; /* neither part is the scope's to free */
	ibpm_time_range_close(&range);
	ibpm_ways_release(&report.ways);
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
