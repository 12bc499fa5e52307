/* SPDX-License-Identifier: BSD-2-Clause */
/* Keeps a reload from deleting history that nobody has agreed to lose. */
#ifndef IBPM_MANAGER_RETENTION_GUARD_H
#define IBPM_MANAGER_RETENTION_GUARD_H

#include "perfmgr/control/requests.h"

/*
 * Fails if going from `before` to `after` may delete history. If a limit is lowered, it asks the
 * sqlite plugin how much, and waits a few seconds for the answer. `before` and `run_dir` are NULL
 * if the manager has none.
 */
int ibpm_guard_retention(struct ibpm_requests *requests, const json_t *before, const json_t *after,
			 const char *run_dir, struct ibpm_error *error);

#endif
