/* SPDX-License-Identifier: BSD-2-Clause */
/* Why a stale port was not read, in words. */
#ifndef IBPM_SNAPSHOT_UNREAD_H
#define IBPM_SNAPSHOT_UNREAD_H

#include <ibpm/sections.h>

const char *ibpm_format_unread(enum ibpm_unread reason);

/* True if a sweep should have read the port. The state of its link explains the other reasons. */
static inline bool ibpm_unread_is_failure(enum ibpm_unread reason)
{
	return reason == IBPM_UNREAD_UNKNOWN ||
	       (reason >= IBPM_UNREAD_NO_LID && reason != IBPM_UNREAD_NOT_ACTIVE);
}

#endif
