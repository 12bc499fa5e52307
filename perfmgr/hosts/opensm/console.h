/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Feeds the database behind OpenSM's `perfmgr` console commands, and disconnects a console that
 * holds that database's lock for so long that it would freeze the SM.
 */
#ifndef IBPM_HOSTS_OPENSM_CONSOLE_H
#define IBPM_HOSTS_OPENSM_CONSOLE_H

#include <stdatomic.h>

#include <ibpm/plugin.h>

#include "perfmgr/hosts/opensm/osm.h"

struct ibpm_console {
	osm_opensm_t *osm;
	atomic_bool feeding;
	atomic_uint locks_taken; /* by the feed; while this rises, nobody is stuck */
	unsigned locks_seen;
	int64_t held_since_ns;
};

/* Its context is a struct ibpm_console. */
extern const struct ibpm_plugin ibpm_console_feed;

/* Call several times a second from one thread. True if it has just cut a console off. */
bool ibpm_console_watch(struct ibpm_console *console);

#endif
