/* SPDX-License-Identifier: BSD-2-Clause */
/* The newest snapshot, from its file. No lock is taken, and the manager is not asked. */
#ifndef IBPM_CLI_LIVE_H
#define IBPM_CLI_LIVE_H

#include <ibpm/reader.h>

#include "tools/cli/cli.h"

/*
 * The snapshot is valid until the next call. Exits if there is none, and warns if the manager has
 * stopped.
 */
const struct ibpm_snapshot *ibpm_live_snapshot(const struct ibpm_cli *cli);
/* The same without the warning. Returns the reader, for commands that load later snapshots. */
struct ibpm_reader *ibpm_live_reader(const struct ibpm_cli *cli,
				     const struct ibpm_snapshot **snapshot);

/* Like ibpm_selection(), but prints the error and exits on failure. */
bool *ibpm_select(const struct ibpm_snapshot *snapshot, int count, char *const *arguments);

#endif
