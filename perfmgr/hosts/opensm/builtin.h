/* SPDX-License-Identifier: BSD-2-Clause */
/* Replaces OpenSM's own PerfMgr: its sweeps stop, and its options and controls apply to ibpm. */
#ifndef IBPM_HOSTS_OPENSM_BUILTIN_H
#define IBPM_HOSTS_OPENSM_BUILTIN_H

#include <stdatomic.h>

#include "perfmgr/hosts/opensm/osm.h"
#include "perfmgr/manager/manager.h"

struct ibpm_builtin {
	osm_perfmgr_t *perfmgr;
	atomic_bool stopped;
	osm_perfmgr_state_t shown_state;
	uint16_t shown_seconds;
};

struct ibpm_opensm_settings ibpm_builtin_settings(const osm_subn_opt_t *options);

/* Stops PerfMgr's sweeps for good. False while one of them is still under way. */
bool ibpm_builtin_stop_sweeps(struct ibpm_builtin *builtin);

/* Applies the console's `perfmgr` commands to `controls`, and shows ibpm's state on the console. */
void ibpm_builtin_sync(struct ibpm_builtin *builtin, struct ibpm_controls *controls);

#endif
