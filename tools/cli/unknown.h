/* SPDX-License-Identifier: BSD-2-Clause */
/* Going on without the names that select nothing. */
#ifndef IBPM_CLI_UNKNOWN_H
#define IBPM_CLI_UNKNOWN_H

#include "common/snapshot/selection.h"
#include "tools/cli/cli.h"

/*
 * Takes them out of the arguments, so that the command and even an older manager see only known
 * ones. Exits if none is left, since no NODE would mean every node.
 */
void ibpm_skip_unknown(struct ibpm_cli *cli, const struct ibpm_command *command);

/* Sorts the names. */
void ibpm_warn_of_unknown(struct ibpm_unknown *unknown);

#endif
