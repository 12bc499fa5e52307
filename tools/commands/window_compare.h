/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm mark compare */
#ifndef IBPM_COMMANDS_WINDOW_COMPARE_H
#define IBPM_COMMANDS_WINDOW_COMPARE_H

#include "tools/cli/cli.h"

/* Prints the rates of the two windows side by side. Exits on failure. */
void ibpm_window_compare(const struct ibpm_cli *cli, const char *before, const char *after);

#endif
