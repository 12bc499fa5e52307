/* SPDX-License-Identifier: BSD-2-Clause */
#include "tools/output/sum_rows.h"

static const struct ibpm_column columns[] = {
	{ "ports", NULL, IBPM_AS_NUMBER },
	{ "seconds", NULL, IBPM_AS_NUMBER },
	{ "xmit_bytes", "SENT", IBPM_AS_BYTES },
	{ "rcv_bytes", "RECEIVED", IBPM_AS_BYTES },
	{ "xmit_bytes_per_s", "SENT/s", IBPM_AS_BYTES },
	{ "rcv_bytes_per_s", "RECEIVED/s", IBPM_AS_BYTES },
	{ "peak_xmit_bytes_per_s", NULL, IBPM_AS_BYTES },
	{ "peak_rcv_bytes_per_s", NULL, IBPM_AS_BYTES },
	{ NULL, "PEAK/s", IBPM_AS_BYTES },
	{ "xmit_utilisation", NULL, IBPM_AS_SHARE },
	{ "rcv_utilisation", NULL, IBPM_AS_SHARE },
	{ "utilisation", "UTIL", IBPM_AS_SHARE },
	{ "xmit_wait_per_s", "WAIT/s", IBPM_AS_QUANTITY },
	{ "errors", "ERRORS", IBPM_AS_QUANTITY },
	{ "peer_errors", "PEER ERRORS", IBPM_AS_QUANTITY },
	{ "lower_bound", NULL, IBPM_AS_FLAG },
	{ NULL, "", IBPM_AS_TEXT },
};

void ibpm_add_sum_columns(struct ibpm_table *table)
{
	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
}

/* Both directions, and then the busier. */
static void put_both_ways(struct ibpm_table *table, double sent, double received)
{
	ibpm_table_real(table, sent);
	ibpm_table_real(table, received);
	ibpm_table_real(table, fmax(sent, received));
}

static double peak(const struct ibpm_sum *sum, enum ibpm_direction way)
{
	return sum->bytes_per_s[way].seconds > 0 ? sum->peak[way] : NAN;
}

void ibpm_put_sum(struct ibpm_table *table, const struct ibpm_sum *sum)
{
	ibpm_table_integer(table, sum->ports);
	ibpm_table_real(table, sum->bytes_per_s[IBPM_SENT].seconds);
	for (int way = 0; way < IBPM_DIRECTIONS; way++)
		ibpm_table_integer_if(table, sum->bytes[way] || sum->bytes_per_s[way].seconds > 0,
				      sum->bytes[way]);
	for (int way = 0; way < IBPM_DIRECTIONS; way++)
		ibpm_table_real(table, ibpm_mean_of(sum->bytes_per_s[way]));
	put_both_ways(table, peak(sum, IBPM_SENT), peak(sum, IBPM_RECEIVED));
	put_both_ways(table, ibpm_mean_of(sum->share[IBPM_SENT]),
		      ibpm_mean_of(sum->share[IBPM_RECEIVED]));
	ibpm_table_real(table, ibpm_mean_of(sum->wait_per_s));
	ibpm_table_integer(table, sum->errors);
	ibpm_table_integer(table, sum->peer_errors);
	ibpm_table_integer(table, sum->lower_bound);
	ibpm_table_text(table, sum->lower_bound ? "(at least)" : "");
}
