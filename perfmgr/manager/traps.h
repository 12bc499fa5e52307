/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Gives traps the names of their nodes. They arrive with OpenSM's lock held and have only a LID or
 * a GUID, so they wait here for the sweeper's thread, which has the topology.
 */
#ifndef IBPM_MANAGER_TRAPS_H
#define IBPM_MANAGER_TRAPS_H

#include <pthread.h>

#include "perfmgr/util/event.h"

struct ibpm_trap {
	struct ibpm_event event;
	uint64_t port_guid; /* of the port that it is about; if 0, `lid` is */
	uint16_t lid;
	uint8_t port;	   /* of that node, or 0 */
	bool only_sent_it; /* the trap is about something else, such as a multicast group */
};

struct ibpm_traps {
	pthread_mutex_t lock;
	struct ibpm_waiting_trap *first, **last;
	unsigned count;
	/* The sweeper's own: those whose nodes are not known yet. */
	struct ibpm_waiting_trap *unknown;
};

void ibpm_traps_init(struct ibpm_traps *traps);
void ibpm_traps_release(struct ibpm_traps *traps);
/* Any thread may call this. If too many wait, the trap goes to the sink as it is. */
void ibpm_traps_add(struct ibpm_traps *traps, const struct ibpm_trap *trap,
		    const struct ibpm_event_sink *sink);
/* A new node's trap comes before the node, so it waits a few seconds, unless `all` must go now. */
void ibpm_traps_post(struct ibpm_traps *traps, const struct ibpm_snapshot *fabric, bool all,
		     const struct ibpm_event_sink *sink);

#endif
