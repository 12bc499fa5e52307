/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm history */
#include "tools/past.h"
#include "tools/query/history.h"

static const struct ibpm_column columns[] = {
	{ "time", "TIME", IBPM_AS_TIME },
	{ "seconds", NULL, IBPM_AS_NUMBER },
	IBPM_END_COLUMNS,
	IBPM_PEER_COLUMNS(NULL, NULL),
	{ "xmit_bytes_per_s", "SENT/S", IBPM_AS_BYTES },
	{ "rcv_bytes_per_s", "RECEIVED/S", IBPM_AS_BYTES },
	{ "xmit_packets_per_s", NULL, IBPM_AS_QUANTITY },
	{ "rcv_packets_per_s", NULL, IBPM_AS_QUANTITY },
	{ "xmit_wait_per_s", "WAIT/S", IBPM_AS_QUANTITY },
	{ "errors", "ERRORS", IBPM_AS_QUANTITY },
	{ "peer_xmit_wait_per_s", "PEER WAIT/S", IBPM_AS_QUANTITY },
	{ "peer_errors", "PEER ERRORS", IBPM_AS_QUANTITY },
	{ "lower_bound", NULL, IBPM_AS_FLAG },
	{ NULL, "", IBPM_AS_TEXT },
};

static void put_point(void *table, const struct ibpm_point *point)
{
	ibpm_table_integer(table, point->time_ns);
	ibpm_table_real(table, point->seconds);
	ibpm_put_end(table, point->end);
	ibpm_put_end(table, point->peer);
	ibpm_table_real(table, point->xmit_bytes_per_s);
	ibpm_table_real(table, point->rcv_bytes_per_s);
	ibpm_table_real(table, point->xmit_packets_per_s);
	ibpm_table_real(table, point->rcv_packets_per_s);
	ibpm_table_real(table, point->xmit_wait_per_s);
	ibpm_table_integer(table, point->errors);
	ibpm_table_real(table, point->peer_xmit_wait_per_s);
	ibpm_table_integer_if(table, point->peer.guid, point->peer_errors);
	ibpm_table_integer(table, point->lower_bound);
	ibpm_table_text(table, point->lower_bound ? "(at least)" : "");
}

static int run(const struct ibpm_cli *cli)
{
	int64_t step_ns = ibpm_flag_duration(cli, "step", 0);
	struct ibpm_past past = ibpm_past_open(cli, IBPM_HOUR);
	struct ibpm_table *table = ibpm_table_create(stdout, cli->format);
	struct ibpm_error error;

	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
	for (uint32_t i = 0; i < past.scope.fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(past.scope.fabric, i);
		const struct ibpm_end end = { .guid = port->guid, .port = port->number };

		if (past.scope.chosen[i] && ibpm_query_history(past.db, past.span, end, step_ns,
							       put_point, table, &error) < 0)
			ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	}
	ibpm_table_finish(table);
	ibpm_past_warn_if_empty(&past);
	ibpm_past_close(&past);
	return IBPM_EXIT_DONE;
}

static const struct ibpm_flag flags[] = {
	IBPM_SPAN_FLAGS("1h"),
	{ "step", 0, "DURATION", "one row for each such time (each stored sample)" },
	{ 0 },
};

const struct ibpm_command ibpm_history_command = {
	.name = "history",
	.usage = "NODE[:PORT]...",
	.summary = "show ports' traffic, wait and errors over time",
	.help = "Shows each port's rates and errors, oldest first, with the wait and errors at the\n"
		"other end of its cable. A row's time is its end. A time in which the port was not\n"
		"read has no row.\n\n"
		"Example: ibpm history 'n[01-04]' --since 03:10 --until 03:20 --step 1m\n",
	.flags = flags,
	.least_arguments = 1,
	.most_arguments = -1,
	.run = run,
};
