/* SPDX-License-Identifier: BSD-2-Clause */
/* A measuring window as rows, the same on the command line and in the dashboard's API. */
#ifndef IBPM_OUTPUT_WINDOW_ROWS_H
#define IBPM_OUTPUT_WINDOW_ROWS_H

#include "common/window/usage.h"
#include "tools/output/table.h"

enum ibpm_window_by {
	IBPM_WINDOW_BY_NODE,
	IBPM_WINDOW_BY_PORT,
	IBPM_WINDOW_BY_GROUP,
	IBPM_WINDOW_BY_HOST,
	IBPM_WINDOW_BY_RAIL,
};

struct ibpm_window_rows {
	const struct ibpm_window *window;
	struct ibpm_evenness evenness;
	struct ibpm_table *table;
};

/* Adds the columns, and a row for each node, port, host or rail. The caller adds the rows of
 * groups. */
struct ibpm_window_rows ibpm_window_rows_begin(struct ibpm_table *table,
					       const struct ibpm_window *window,
					       enum ibpm_window_by by);
/* `members` has a flag for each port of window->start. NULL selects all. */
void ibpm_window_put_group(const struct ibpm_window_rows *rows, const char *name,
			   const bool *members);

#endif
