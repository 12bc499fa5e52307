/* SPDX-License-Identifier: BSD-2-Clause */
/* The newest snapshot, from its file. No lock is taken, and a manager that hangs does not hold it
 * up. */
#ifndef IBPM_CLI_LIVE_H
#define IBPM_CLI_LIVE_H

#include <ibpm/reader.h>

#include "common/config/baseline.h"
#include "tools/analysis/routes.h"
#include "tools/cli/cli.h"
#include "tools/output/format.h"

/*
 * The snapshot is valid until the next call. Exits if there is none, and warns if it is stale or
 * the manager does not sweep.
 */
const struct ibpm_snapshot *ibpm_live_snapshot(const struct ibpm_cli *cli);
/* The same without the warning. Returns the reader, for commands that load later snapshots. */
struct ibpm_reader *ibpm_live_reader(const struct ibpm_cli *cli,
				     const struct ibpm_snapshot **snapshot);
/* For a command that shows ports and needs no snapshot otherwise. Does nothing without one. */
void ibpm_live_labels(const struct ibpm_cli *cli);
/* A state table that goes with ibpm_live_snapshot(), or NULL. It is valid until the next. */
const struct ibpm_state_table *ibpm_live_table(const char *name);
/* Likewise the routes. The caller releases them. */
struct ibpm_routes ibpm_live_routes(const struct ibpm_snapshot *snapshot);

/* The last good one of a manager that has the option `baseline`, or NULL. The caller destroys it.
 */
struct ibpm_baseline *ibpm_live_baseline(const struct ibpm_cli *cli);

/* Why the manager does not sweep. Empty if it does, or does not say so at once. */
struct ibpm_long_text ibpm_live_idleness(const struct ibpm_cli *cli);

/* Like ibpm_selection(), but prints the error and exits on failure. */
bool *ibpm_select(const struct ibpm_snapshot *snapshot, int count, char *const *arguments);

#endif
