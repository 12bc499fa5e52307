/* SPDX-License-Identifier: BSD-2-Clause */
/* Why a stale port was not read, in words. */
#ifndef IBPM_SNAPSHOT_UNREAD_H
#define IBPM_SNAPSHOT_UNREAD_H

#include <ibpm/sections.h>

const char *ibpm_format_unread(enum ibpm_unread reason);

#endif
