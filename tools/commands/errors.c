/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm errors */
#include <math.h>

#include "tools/cli/time_range.h"
#include "tools/output/rows.h"

struct report {
	struct ibpm_table *table;
	bool has_rate;
};

static void put_rise(void *context, const struct ibpm_rise *rise)
{
	struct report *report = context;

	ibpm_put_rise(report->table, rise);
	report->has_rate |= !isnan(rise->bit_error_rate);
}

static int run(const struct ibpm_cli *cli)
{
	struct ibpm_time_range range = ibpm_time_range_open(cli, 15 * IBPM_MINUTE);
	struct report report = { .table = ibpm_table_create(stdout, cli->format) };
	struct ibpm_error error;

	ibpm_add_rise_columns(report.table);
	if (ibpm_query_errors(range.db, range.span, &range.scope, put_rise, &report, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	ibpm_time_range_check(&range, IBPM_FROM_ERRORS | IBPM_FROM_LINKS);
	ibpm_table_finish(report.table);
	if (report.has_rate && cli->format == IBPM_FORMAT_TABLE)
		puts("\nBER is an estimate, after FEC: symbol errors over the bits that the link can carry.");

	ibpm_time_range_close(&range);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_errors_command = {
	.name = "errors",
	.usage = "[NODE[:PORT]...]",
	.summary = "show which error counters rose, worst first",
	.help = "Shows each error counter that rose, with both ends of its cable. The port with the\n"
		"most errors comes first. A NODE selects both ends of its cables. BER is an estimate\n"
		"of the bit error rate after forward error correction (FEC).\n\n"
		"Example: ibpm errors --since 2h 'n[01-16]'\n",
	.flags = (const struct ibpm_flag[]){ IBPM_SPAN_FLAGS("15m"), { 0 } },
	.most_arguments = -1,
	.run = run,
};
