/* SPDX-License-Identifier: BSD-2-Clause */
/* OpenSM's notices as events. */
#ifndef IBPM_TRAPS_H
#define IBPM_TRAPS_H

#include "perfmgr/event.h"
#include "perfmgr/opensm/osm.h"

#define IBPM_TRAP_LOCAL_CHANGE 144

struct ibpm_event ibpm_trap_event(const ib_mad_notice_attr_t *notice);

#endif
