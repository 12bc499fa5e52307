/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>

#include "common/util/text.h"
#include "tools/output/path_rows.h"
#include "tools/output/rows.h"

/* Leaves room for what else there is to warn of. */
#define MOST_WARNINGS_SIZE (IBPM_WARNINGS_SIZE / 2)

void ibpm_add_hop_columns(struct ibpm_table *table, const struct ibpm_path_report *report)
{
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
		{ "destination_lid", report->ways.has_rails ? "TO LID" : NULL, IBPM_AS_NUMBER },
		IBPM_LABEL_COLUMNS,
	};

	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
}

static void put_count(struct ibpm_table *table, double count)
{
	ibpm_table_integer_if(table, !isnan(count), count < 0x1p63 ? (int64_t)count : INT64_MAX);
}

static double total_errors(const struct ibpm_path_report *report, const struct ibpm_port *port)
{
	return report->has_totals && port->valid & ibpm_counters_of_kind(IBPM_KIND_ERROR)
		       ? (double)ibpm_port_sample(report->ways.fabric, port).errors
		       : NAN;
}

void ibpm_put_hop(struct ibpm_table *table, const struct ibpm_path_report *report,
		  const struct ibpm_way *way, const struct ibpm_hop *hop)
{
	const struct ibpm_snapshot *fabric = report->ways.fabric;
	const struct ibpm_port *port = ibpm_snapshot_port(fabric, hop->port);
	const struct ibpm_rates *rates = &report->rates[hop->port];

	ibpm_table_text(table, way->is_back ? "back" : "forward");
	ibpm_table_integer(table, hop->number);
	ibpm_put_end(table, ibpm_end_at(fabric, hop->port));
	ibpm_put_end(table, ibpm_end_at(fabric, port->peer));
	ibpm_table_text(table, ibpm_certainty_name(hop->certainty));
	ibpm_table_real(table, rates->xmit_bytes);
	ibpm_table_real(table, ibpm_link_share(port, rates->xmit_bytes));
	ibpm_table_real(table, ibpm_wait_share(fabric, port, rates->xmit_wait));
	ibpm_table_real(table, rates->xmit_wait);
	put_count(table, rates->errors);
	put_count(table, report->rates[port->peer].errors);
	put_count(table,
		  total_errors(report, port) + total_errors(report, ibpm_port_peer(fabric, port)));
	ibpm_table_integer(table, rates->lower_bound);
	ibpm_table_integer(table, way->source_lid);
	ibpm_table_integer(table, way->destination_lid);
}

static void describe_way(struct ibpm_warnings *warnings, const struct ibpm_snapshot *fabric,
			 const struct ibpm_way *way)
{
	if (way->path.count)
		ibpm_text_append(warnings->text, sizeof(warnings->text),
				 "%s has no working route to LID %u\n",
				 ibpm_snapshot_node(fabric, way->path.broken_at)->name,
				 way->destination_lid);
	else
		ibpm_text_append(
			warnings->text, sizeof(warnings->text), "no way leads from %s to %s\n",
			ibpm_end_at(fabric, way->from).name, ibpm_end_at(fabric, way->to).name);
}

void ibpm_describe_ways(struct ibpm_warnings *warnings, const struct ibpm_ways *ways)
{
	size_t more = 0;

	for (const struct ibpm_way *way = ways->items; way < ways->items + ways->count; way++) {
		if (way->path.count && way->path.broken_at == IBPM_NO_NODE)
			continue;
		if (strlen(warnings->text) < MOST_WARNINGS_SIZE)
			describe_way(warnings, ways->fabric, way);
		else
			more++;
	}
	if (more)
		ibpm_text_append(warnings->text, sizeof(warnings->text),
				 "further ways that are broken: %zu\n", more);
}
