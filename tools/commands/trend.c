/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm trend */
#include "tools/cli/subject.h"
#include "tools/output/trend_rows.h"

static void print(const struct ibpm_cli *cli, const struct ibpm_trends *trends)
{
	size_t count = ibpm_flag(cli, "all") ? trends->link_count : trends->sure_count;
	bool is_table = cli->format == IBPM_FORMAT_TABLE;

	if (count || !is_table) {
		struct ibpm_table *table = ibpm_table_create(stdout, cli->format);

		ibpm_put_trends(table, trends, count);
		ibpm_table_finish(table);
	}
	if (is_table)
		printf("%s%s\n", count ? "\n" : "", ibpm_sum_up_trends(trends).text);
	else if (count < trends->link_count || !trends->judged[IBPM_SIGNAL_ERRORS])
		ibpm_warn("%s", ibpm_sum_up_trends(trends).text);
}

static int run(const struct ibpm_cli *cli)
{
	struct ibpm_time_range range =
		ibpm_time_range_of(cli, ibpm_flag_span(cli, IBPM_TREND_SPAN));
	struct ibpm_unknown unknown = { 0 };
	struct ibpm_trends trends;
	struct ibpm_error error;
	struct ibpm_past past;

	range.scope = ibpm_time_range_find(&range, cli->count, cli->arguments, &unknown);
	ibpm_skip_or_exit(&range.scope, &unknown);
	ibpm_db_begin(range.db);
	if (ibpm_past_load(&past, range.db, range.span, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	if (ibpm_query_trends(range.db, &past, range.span, &range.scope, &trends, &error) < 0 ||
	    ibpm_db_end(range.db, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	ibpm_time_range_check(&range, IBPM_FROM_SAMPLES | IBPM_FROM_LINKS);
	print(cli, &trends);
	ibpm_trends_release(&trends);
	ibpm_past_release(&past);
	ibpm_time_range_close(&range);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_trend_command = {
	.name = "trend",
	.usage = "[NODE[:PORT]...]",
	.summary = "rank the links that are getting worse",
	.help = "Compares the end of the time with its first half. A link is listed if its errors, drops or\n"
		"corrected blocks have at least doubled, or its light has fallen by over 1 dB, by far more\n"
		"than they vary, and for longer than one burst. A steady or idle link is not. Light needs\n"
		"the option diagnostics=on.\n\n"
		"Example: ibpm trend --since 14d\n",
	.flags =
		(const struct ibpm_flag[]){
			IBPM_SPAN_FLAGS("7d"),
			{ "all", 0, NULL,
			  "also links that are idle, or whose load rose with their errors" },
			{ 0 },
		},
	.most_arguments = -1,
	.run = run,
	.reports_unknown = true,
};
