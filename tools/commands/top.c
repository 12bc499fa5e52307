/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm top */
#include <stdlib.h>
#include <unistd.h>

#include "tools/cli/live.h"
#include "tools/cli/time_range.h"
#include "tools/commands/top_screen.h"
#include "tools/query/busiest.h"

#define TABLE_ROWS 20

static void report_once(const struct ibpm_cli *cli, struct ibpm_ranking ranking)
{
	const struct ibpm_snapshot *snapshot = ibpm_live_snapshot(cli);
	bool *chosen = ibpm_select(snapshot, cli->count, cli->arguments);

	ibpm_ranking_print(&ranking, snapshot, chosen, stdout, cli->format);
	free(chosen);
}

static void report_range(const struct ibpm_cli *cli, struct ibpm_ranking ranking)
{
	struct ibpm_time_range range = ibpm_time_range_open(cli, IBPM_HOUR);
	struct ibpm_busiest busiest;
	struct ibpm_error error;

	ibpm_time_range_check(&range, IBPM_FROM_SAMPLES | IBPM_FROM_ERRORS | IBPM_FROM_LINKS);
	if (ibpm_query_busiest(&busiest, range.db, range.span, &range.scope, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	ranking.rates = busiest.means.rates;
	ranking.shares = busiest.shares;
	ibpm_ranking_print(&ranking, busiest.past.fabric, busiest.chosen, stdout, cli->format);
	if (busiest.means.periods_seen < busiest.means.periods)
		ibpm_warn(
			"rates are from %zu of the %zu readings in that time, evenly spread; errors are from all",
			busiest.means.periods_seen, busiest.means.periods);
	ibpm_busiest_release(&busiest);
	ibpm_time_range_close(&range);
}

static int run(const struct ibpm_cli *cli)
{
	const char *filter = ibpm_flag(cli, "filter");
	struct ibpm_ranking ranking = { .order = ibpm_flag_choice(cli, "sort", IBPM_ORDERS),
					.limit = (size_t)ibpm_flag_count(cli, "limit", INT32_MAX) };
	bool is_past = ibpm_has_span_flag(cli) || ibpm_reads_a_copy(cli);
	bool live = !is_past && cli->format == IBPM_FORMAT_TABLE && !ibpm_flag(cli, "once") &&
		    isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);

	snprintf(ranking.filter, sizeof(ranking.filter), "%s", filter ? filter : "");
	if (live && ibpm_top_screen(cli, &ranking))
		return IBPM_EXIT_DONE;
	if (cli->format == IBPM_FORMAT_TABLE && !ibpm_flag(cli, "limit"))
		ranking.limit = TABLE_ROWS;
	(is_past ? report_range : report_once)(cli, ranking);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_top_command = {
	.name = "top",
	.usage = "[NODE[:PORT]...]",
	.summary = "watch the busiest ports",
	.help = "A live view on a terminal, and one report elsewhere, of the time between the last two\n"
		"sweeps. UTIL is of the busier direction. ~WAIT estimates the share of that time in\n"
		"which the port had data and could not send. With a range or a copy, it is one report\n"
		"of the mean rates and all the errors in that time.\n\n"
		"Example: ibpm top --sort wait --filter leaf\n",
	.flags =
		(const struct ibpm_flag[]){
			{ "sort", 's', IBPM_ORDERS, "the order" },
			{ "filter", 0, "TEXT", "only links with this in a name at either end" },
			{ "limit", 'n', "COUNT",
			  "rows (default: 20 in a table, all in CSV and JSON)" },
			IBPM_SPAN_FLAGS("1h"),
			{ "once", 0, NULL, "one report, even on a terminal" },
			{ 0 },
		},
	.most_arguments = -1,
	.run = run,
};
