/* SPDX-License-Identifier: BSD-2-Clause */
/* Prints a measuring window, as the options --by and --group ask. */
#ifndef IBPM_COMMANDS_WINDOW_REPORT_H
#define IBPM_COMMANDS_WINDOW_REPORT_H

#include "common/window/window.h"
#include "tools/cli/cli.h"

#define IBPM_WINDOW_BY_NAMES "node|port|group|host|rail"
/* clang-format off */
#define IBPM_WINDOW_REPORT_FLAGS \
	{ "by", 0, IBPM_WINDOW_BY_NAMES, "what a row of the report is" }, \
	{ "group", 0, "NAME=NODES", "a row for these nodes; may be repeated" }
/* clang-format on */

/*
 * The ports that a window of those nodes would have now; the caller frees them. Exits if the nodes
 * or options are wrong, so that it is not found out after the job has run.
 */
struct ibpm_snapshot *ibpm_window_ports(const struct ibpm_cli *cli, int node_count,
					char *const *nodes);

void ibpm_window_report(const struct ibpm_cli *cli, const char *name,
			const struct ibpm_window *window);

#endif
