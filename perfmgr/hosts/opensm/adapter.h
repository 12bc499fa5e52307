/* SPDX-License-Identifier: BSD-2-Clause */
/* The adapter that joins the core to OpenSM. */
#ifndef IBPM_HOSTS_OPENSM_ADAPTER_H
#define IBPM_HOSTS_OPENSM_ADAPTER_H

#include "common/config/opensm_conf.h"
#include "perfmgr/hosts/opensm/builtin.h"
#include "perfmgr/hosts/opensm/console.h"
#include "perfmgr/hosts/opensm/relay.h"
#include "perfmgr/hosts/opensm/routes.h"
#include "perfmgr/util/throttle.h"

#define IBPM_MAX_RELAYS (IBPM_MAX_ADAPTER_CONSUMERS - 1)

struct ibpm_opensm {
	osm_opensm_t *osm;
	struct ibpm_manager *manager;
	struct ibpm_builtin builtin;
	struct ibpm_console console;
	struct ibpm_relay relays[IBPM_MAX_RELAYS];
	size_t relay_count;
	struct ibpm_opensm_routes routes;
	int64_t discovered_ns; /* the SM's thread only: when its last discovery ended */
	bool has_console;      /* OpenSM opens one only at its start */
	bool started;	       /* the SM's thread only */

	/* Rises when OpenSM begins a heavy sweep, which may move LIDs. */
	atomic_uint_fast64_t generation;
	/* A topology has been handed over since this SM last became master. */
	atomic_bool subnet_is_up;
	atomic_int_fast64_t names_in_doubt_until_ns;

	pthread_mutex_t trap_lock;
	struct ibpm_throttle traps;

	/* The sweeper's thread only. */
	struct ibpm_opensm_conf conf;	      /* the options file as last read */
	struct ibpm_opensm_settings settings; /* from that file and OpenSM's command line */
	int64_t names_read_ns;
	bool lock_is_busy;
	uint8_t announced_state;
};

extern const struct ibpm_adapter_ops ibpm_opensm_ops;

/* Returns the SM's state, and records it if the SM is not master. Any thread may call this. */
uint8_t ibpm_opensm_observe(struct ibpm_opensm *adapter);

#endif
