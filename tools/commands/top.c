/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm top */
#include <stdlib.h>
#include <unistd.h>

#include "tools/cli/live.h"
#include "tools/commands/top_screen.h"

#define TABLE_ROWS 20

static void report_once(const struct ibpm_cli *cli, struct ibpm_ranking ranking)
{
	const struct ibpm_snapshot *snapshot = ibpm_live_snapshot(cli);
	bool *chosen = ibpm_select(snapshot, cli->count, cli->arguments);

	if (cli->format == IBPM_FORMAT_TABLE && !ibpm_flag(cli, "limit"))
		ranking.limit = TABLE_ROWS;
	ibpm_ranking_print(&ranking, snapshot, chosen, stdout, cli->format);
	free(chosen);
}

static int run(const struct ibpm_cli *cli)
{
	const char *filter = ibpm_flag(cli, "filter");
	struct ibpm_ranking ranking = { .order = ibpm_flag_choice(cli, "sort", IBPM_ORDERS),
					.limit = (size_t)ibpm_flag_count(cli, "limit", INT32_MAX) };
	bool live = cli->format == IBPM_FORMAT_TABLE && !ibpm_flag(cli, "once") &&
		    isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);

	snprintf(ranking.filter, sizeof(ranking.filter), "%s", filter ? filter : "");
	if (!live || !ibpm_top_screen(cli, &ranking))
		report_once(cli, ranking);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_top_command = {
	.name = "top",
	.usage = "[NODE[:PORT]...]",
	.summary = "watch the busiest ports",
	.help = "A live view on a terminal, and one report elsewhere, of the time between the last two\n"
		"sweeps. UTIL is of the busier direction. ~WAIT estimates the share of that time in\n"
		"which the port had data and could not send.\n\n"
		"Example: ibpm top --sort wait --filter leaf\n",
	.flags =
		(const struct ibpm_flag[]){
			{ "sort", 's', IBPM_ORDERS, "the order" },
			{ "filter", 0, "TEXT", "only links with this in a name at either end" },
			{ "limit", 'n', "COUNT",
			  "rows (default: 20 in a table, all in CSV and JSON)" },
			{ "once", 0, NULL, "one report, even on a terminal" },
			{ 0 },
		},
	.most_arguments = -1,
	.run = run,
};
