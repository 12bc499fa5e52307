/* SPDX-License-Identifier: BSD-2-Clause */
/* Worsening links as rows, with their evidence in words. */
#ifndef IBPM_OUTPUT_TREND_ROWS_H
#define IBPM_OUTPUT_TREND_ROWS_H

#include "tools/output/format.h"
#include "tools/output/table.h"
#include "tools/query/trends/trends.h"

/* Adds the columns, and the first `count` links. */
void ibpm_put_trends(struct ibpm_table *table, const struct ibpm_trends *trends, size_t count);
/* One sentence on what was found, and on what was looked at. */
struct ibpm_long_text ibpm_sum_up_trends(const struct ibpm_trends *trends);

/* A signal in words, and one of its values with its unit. */
const char *ibpm_signal_title(enum ibpm_signal signal);
struct ibpm_short_text ibpm_format_signal(enum ibpm_signal signal, double value);

#endif
