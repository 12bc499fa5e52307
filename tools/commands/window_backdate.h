/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm mark start --since */
#ifndef IBPM_COMMANDS_WINDOW_BACKDATE_H
#define IBPM_COMMANDS_WINDOW_BACKDATE_H

#include "tools/cli/cli.h"

/* With --until, the window is also stopped at that time. Exits on failure. */
void ibpm_window_start_earlier(const struct ibpm_cli *cli, const char *name, int node_count,
			       char *const *nodes);

#endif
