/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/snapshot/unread.h"

const char *ibpm_format_unread(enum ibpm_unread reason)
{
	static const char *const reasons[IBPM_UNREAD_COUNT] = {
		[IBPM_UNREAD_NO] = "",
		[IBPM_UNREAD_UNKNOWN] = "the last sweep could not read it",
		[IBPM_UNREAD_DOWN] = "it has no link",
		[IBPM_UNREAD_IGNORED] = "ignore_hcas leaves it out",
		[IBPM_UNREAD_NEW] = "its link came up after the last sweep",
		[IBPM_UNREAD_RESTART] = "the manager has not finished its first sweep",
		[IBPM_UNREAD_NO_LID] = "it has no LID",
		[IBPM_UNREAD_NO_ANSWER] = "it does not answer",
		[IBPM_UNREAD_BAD_ANSWER] = "its agent gave no usable counters",
		[IBPM_UNREAD_LID_MOVED] = "its LID could not be confirmed as its own",
		[IBPM_UNREAD_OVERRUN] = "the last sweep ran out of time before it",
		[IBPM_UNREAD_NOT_SENT] = "this host could not send MADs to it",
		[IBPM_UNREAD_NOT_ACTIVE] = "its link is not active",
	};

	return reasons[reason];
}
