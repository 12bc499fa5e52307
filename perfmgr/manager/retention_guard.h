/* SPDX-License-Identifier: BSD-2-Clause */
/* Keeps a reload from deleting history that nobody has agreed to lose. */
#ifndef IBPM_MANAGER_RETENTION_GUARD_H
#define IBPM_MANAGER_RETENTION_GUARD_H

#include "perfmgr/control/requests.h"

/*
 * Fails if going from `before` to `after` would delete history, and says how much. Only if a limit
 * is lowered does it ask the sqlite plugin, and wait a few seconds for the answer.
 */
int ibpm_guard_retention(struct ibpm_requests *requests, const json_t *before, const json_t *after,
			 struct ibpm_error *error);

#endif
