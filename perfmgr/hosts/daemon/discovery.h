/* SPDX-License-Identifier: BSD-2-Clause */
/* Runs surveys in a child when they are due, and hands their topologies to the manager. */
#ifndef IBPM_HOSTS_DAEMON_DISCOVERY_H
#define IBPM_HOSTS_DAEMON_DISCOVERY_H

#include <stdio.h>

#include "perfmgr/hosts/daemon/adapter.h"
#include "perfmgr/isolation/spawn.h"

/* Starts as zeros, but for `daemon`. */
struct ibpm_discovery {
	struct ibpm_daemon *daemon;
	struct ibpm_process child;
	FILE *answer; /* while the child runs */
	char *bytes;
	size_t size;
	char last_output[256];

	int64_t began_ns;
	int64_t ended_ns;
	int64_t earliest_ns;
	int64_t retry_ns; /* the pause before a retry; 0 if none is needed */
	bool has_topology;
	bool unconfirmed;
	uint32_t most_ports; /* that any survey has found */
	uint32_t unanswered_links;
	struct ibpm_error complaint;
};

/* Waits for the child for at most 200 ms, and not at all once `interrupt` is readable. */
void ibpm_discovery_work(struct ibpm_discovery *discovery, int interrupt);
void ibpm_discovery_stop(struct ibpm_discovery *discovery);

#endif
