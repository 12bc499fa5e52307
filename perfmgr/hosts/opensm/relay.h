/* SPDX-License-Identifier: BSD-2-Clause */
/* Gives one of OpenSM's other event plugins the counter events that its PerfMgr would have. */
#ifndef IBPM_HOSTS_OPENSM_RELAY_H
#define IBPM_HOSTS_OPENSM_RELAY_H

#include <stdatomic.h>

#include <ibpm/plugin.h>

#include "perfmgr/hosts/opensm/osm.h"

struct ibpm_relay {
	osm_epi_plugin_t *plugin;
	const struct ibpm_snapshot *before;
	atomic_bool inside; /* a call is under way, so the plugin must not be unloaded */
};

/* Its context is a struct ibpm_relay. */
extern const struct ibpm_plugin ibpm_relay_feed;

#endif
