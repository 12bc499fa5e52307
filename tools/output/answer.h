/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A consumer's answer: plain text, or tables. A table is a line "[name]", a line of column names,
 * then rows, with tabs between cells. Before a column's name, '#' marks integers, '@' a time in
 * nanoseconds and '?' 0 or 1.
 */
#ifndef IBPM_OUTPUT_ANSWER_H
#define IBPM_OUTPUT_ANSWER_H

#include "tools/output/table.h"

/* Both change the text. In JSON, tables become the members of one object. */
void ibpm_answer_print(char *answer, enum ibpm_format format);
/*
 * For an answer that is one table: only its rows. titles is NULL, or ends with a column that has no
 * name. A column that it does not list has its name for a title.
 */
void ibpm_answer_print_rows(char *answer, FILE *out, enum ibpm_format format,
			    const struct ibpm_column *titles);

#endif
