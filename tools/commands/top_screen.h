/* SPDX-License-Identifier: BSD-2-Clause */
/* The live view of `ibpm top`. */
#ifndef IBPM_COMMANDS_TOP_SCREEN_H
#define IBPM_COMMANDS_TOP_SCREEN_H

#include "tools/cli/cli.h"
#include "tools/output/ranking.h"

/* Runs until the user quits. Returns false at once if the terminal cannot show the view. */
bool ibpm_top_screen(const struct ibpm_cli *cli, const struct ibpm_ranking *ranking);

#endif
