/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm history */
#include "tools/commands/history_by.h"
#include "tools/output/rows.h"

static void put_point(void *table, const struct ibpm_point *point)
{
	ibpm_put_point(table, point);
}

static void report_ports(const struct ibpm_cli *cli, struct ibpm_time_range *range, int64_t step_ns)
{
	struct ibpm_table *table = ibpm_table_create(stdout, cli->format);
	struct ibpm_steps steps = {
		.db = range->db, .step_ns = step_ns, .each = put_point, .context = table
	};
	struct ibpm_error error;

	ibpm_add_point_columns(table);
	for (uint32_t i = 0; i < range->scope.fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(range->scope.fabric, i);
		const struct ibpm_end end = { .guid = port->guid, .port = port->number };

		if (!range->scope.chosen[i])
			continue;
		if (ibpm_query_history(&steps, range->span, &end, 1, &error) < 0)
			ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
		/* Many ports' rows could fill the memory. Only a table must wait for its widths. */
		if (cli->format != IBPM_FORMAT_TABLE)
			ibpm_table_flush(table);
	}
	ibpm_table_finish(table);
}

static int run(const struct ibpm_cli *cli)
{
	int64_t step_ns = ibpm_flag_duration(cli, "step", 0);
	struct ibpm_time_range range = ibpm_time_range_open(cli, IBPM_HOUR);

	ibpm_time_range_check(&range, IBPM_FROM_SAMPLES | IBPM_FROM_LINKS);
	(ibpm_flag(cli, "by") ? ibpm_history_by : report_ports)(cli, &range, step_ns);
	ibpm_time_range_close(&range);
	return IBPM_EXIT_DONE;
}

static const struct ibpm_flag flags[] = {
	IBPM_SPAN_FLAGS("1h"),
	{ "step", 0, "DURATION", "one row for each such time (each stored sample)" },
	{ "by", 0, IBPM_HISTORY_BY_NAMES, "sums with bytes, peak and utilisation, on round steps" },
	{ 0 },
};

const struct ibpm_command ibpm_history_command = {
	.name = "history",
	.usage = "NODE[:PORT]...",
	.summary = "show ports' traffic, wait and errors over time",
	.help = "Shows each port's rates and errors, oldest first, with the wait and errors at the\n"
		"other end of its cable. A row's time is its end. A time in which the port was not\n"
		"read has no row. With --by group, each argument is a group.\n\n"
		"Example: ibpm history 'n[01-04]' --since 1d --step 1m --by total --format csv\n",
	.flags = flags,
	.least_arguments = 1,
	.most_arguments = -1,
	.run = run,
};
