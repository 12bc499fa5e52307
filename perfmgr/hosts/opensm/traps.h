/* SPDX-License-Identifier: BSD-2-Clause */
/* OpenSM's notices as events. */
#ifndef IBPM_HOSTS_OPENSM_TRAPS_H
#define IBPM_HOSTS_OPENSM_TRAPS_H

#include "perfmgr/hosts/opensm/osm.h"
#include "perfmgr/manager/traps.h"

#define IBPM_TRAP_LOCAL_CHANGE 144

struct ibpm_trap ibpm_trap_of(const ib_mad_notice_attr_t *notice);

#endif
