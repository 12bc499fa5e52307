/* SPDX-License-Identifier: BSD-2-Clause */
/* The hops between two hosts as rows, the same on the command line and in the dashboard's API. */
#ifndef IBPM_OUTPUT_PATH_ROWS_H
#define IBPM_OUTPUT_PATH_ROWS_H

#include "common/analysis/rates.h"
#include "tools/analysis/ways.h"
#include "tools/output/table.h"
#include "tools/output/unread.h"

struct ibpm_path_report {
	struct ibpm_ways ways;
	const struct ibpm_rates *rates; /* for each port */
	bool has_totals;		/* the fabric is a live snapshot */
};

void ibpm_add_hop_columns(struct ibpm_table *table, const struct ibpm_path_report *report);
void ibpm_put_hop(struct ibpm_table *table, const struct ibpm_path_report *report,
		  const struct ibpm_way *way, const struct ibpm_hop *hop);
/* Adds a line for each way that leads nowhere, or whose route is broken. */
void ibpm_describe_ways(struct ibpm_warnings *warnings, const struct ibpm_ways *ways);

#endif
