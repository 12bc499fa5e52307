/* SPDX-License-Identifier: BSD-2-Clause */
/* The newest snapshot, from its file. No lock is taken, and the manager is not asked. */
#ifndef IBPM_CLI_LIVE_H
#define IBPM_CLI_LIVE_H

#include <ibpm/reader.h>

#include "tools/cli/cli.h"

/* Stays until the next call. Exits if there is none, and warns if its manager has stopped. */
const struct ibpm_snapshot *ibpm_live_snapshot(const struct ibpm_cli *cli);
/* The same with no warning, and with its reader, for commands that go on to later snapshots. */
struct ibpm_reader *ibpm_live_reader(const struct ibpm_cli *cli,
				     const struct ibpm_snapshot **snapshot);

/* ibpm_selection, but exits with its fault. */
bool *ibpm_select(const struct ibpm_snapshot *snapshot, int count, char *const *arguments);

#endif
