/* SPDX-License-Identifier: BSD-2-Clause */
/* Prints a measuring window, as the options --by and --group ask. */
#ifndef IBPM_COMMANDS_WINDOW_REPORT_H
#define IBPM_COMMANDS_WINDOW_REPORT_H

#include "common/window/window.h"
#include "tools/cli/cli.h"

/* Exits if the options are wrong, or name a node that is not among a window's ports. */
void ibpm_window_check_options(const struct ibpm_cli *cli, const struct ibpm_snapshot *ports);

void ibpm_window_report(const struct ibpm_cli *cli, const char *name,
			const struct ibpm_window *window);

#endif
