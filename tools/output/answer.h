/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A consumer's answer: plain text, or tables. A table is a line "[name]", a line of column names,
 * then rows, with tabs between cells. Before a column's name, '#' marks integers, '@' a time in
 * nanoseconds and '?' 0 or 1.
 */
#ifndef IBPM_OUTPUT_ANSWER_H
#define IBPM_OUTPUT_ANSWER_H

#include "tools/output/table.h"

/* Both functions modify `answer`. In JSON, tables become the members of one object. */
void ibpm_answer_print(char *answer, enum ibpm_format format);
/*
 * Prints an answer that is one table, without the table's name. `titles` is NULL, or ends with a
 * column that has no name. A column that `titles` does not list uses its name as its title.
 * With `titles`, ports get their labels.
 */
void ibpm_answer_print_rows(char *answer, FILE *out, enum ibpm_format format,
			    const struct ibpm_column *titles);

#endif
