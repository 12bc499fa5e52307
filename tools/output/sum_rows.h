/* SPDX-License-Identifier: BSD-2-Clause */
/* The figures of `ibpm history --by`, which follow the columns that name a row's ports. */
#ifndef IBPM_OUTPUT_SUM_ROWS_H
#define IBPM_OUTPUT_SUM_ROWS_H

#include "tools/output/table.h"
#include "tools/query/sums.h"

void ibpm_add_sum_columns(struct ibpm_table *table);
void ibpm_put_sum(struct ibpm_table *table, const struct ibpm_sum *sum);

#endif
