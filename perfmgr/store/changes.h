/* SPDX-License-Identifier: BSD-2-Clause */
/* The events that lead from one topology to the next. */
#ifndef IBPM_CHANGES_H
#define IBPM_CHANGES_H

#include "perfmgr/util/event.h"

/* Each has the time at which `after` was seen. The first topology of all makes no events. */
void ibpm_post_changes(const struct ibpm_snapshot *before, const struct ibpm_snapshot *after,
		       const struct ibpm_event_sink *sink);

#endif
