/* SPDX-License-Identifier: BSD-2-Clause */
/* Where other threads leave requests for the sweeper's thread, and read its status. */
#ifndef IBPM_CONTROL_REQUESTS_H
#define IBPM_CONTROL_REQUESTS_H

#include <stdatomic.h>

#include "common/config/option_notes.h"
#include "perfmgr/events/hub.h"
#include "perfmgr/sweep/sweeper.h"
#include "perfmgr/topology/queue.h"
#include "perfmgr/util/operator.h"

/* Why the options are read. */
enum ibpm_occasion {
	IBPM_START,
	IBPM_RELOAD,
	IBPM_RELOAD_LOSSLESS, /* the command has found that it deletes no history */
	IBPM_RELOAD_AGREED,   /* it may delete history */
};

/* The caller increments `asked`, and waits until `served` has reached that number. */
struct ibpm_request {
	uint64_t asked;
	uint64_t served;
	struct ibpm_error error; /* empty if the last one went well */
};

struct ibpm_status {
	const char *state; /* sweeping, paused or idle */
	struct ibpm_error reason;
	struct ibpm_error faults[8];
	struct ibpm_option_notes notes;
	char database[2048]; /* empty without the sqlite plugin */
	char baseline[2048]; /* the copy of the one in use; empty without that option */
	bool clears;
	uint64_t sweeps;
	int64_t interval_ns;
	struct ibpm_snapshot snapshot; /* only the header */
	struct ibpm_sweep_result last;
	struct ibpm_phases phases;
};

/* Between the incidents and the copier of shared_dir. Times say when a state was saved. */
struct ibpm_sharing {
	_Atomic int64_t known_ns;   /* the master needs none up to this one; 0 on a standby */
	_Atomic int64_t fetched_ns; /* the local copy of shared_dir */
	atomic_bool has_looked;	    /* at shared_dir, whatever came of it */
};

struct ibpm_requests {
	struct ibpm_hub *hub;
	const char *adapter_name;
	atomic_bool stopping;
	atomic_bool paused;
	atomic_bool lost_fabric; /* another subnet manager has been master */
	/* The totals that this run began with, until the incidents take them. For free(). */
	_Atomic(struct ibpm_snapshot *) restored;
	struct ibpm_sharing sharing;

	pthread_mutex_t lock; /* for all below */
	pthread_cond_t wake;
	bool woken;
	struct ibpm_topology_queue topologies;
	struct ibpm_request sweep;
	uint64_t sweep_ticket; /* the hub's ticket for the last sweep */
	struct ibpm_request reload;
	enum ibpm_occasion reload_kind; /* by the last to ask, as is the next */
	struct ibpm_event reload_event; /* has who it was, to be completed */
	struct ibpm_request pause;	/* only to know that a change of `paused` has been seen */
	struct ibpm_request read;
	const struct ibpm_snapshot *ports_to_read;
	struct ibpm_snapshot *reading;
	pthread_cond_t has_read;
	bool ended; /* the sweeper's thread serves nothing more */
	struct ibpm_status status;
};

/*
 * Asks the sweeper's thread to read these ports now, and waits. Returns a snapshot of them, which
 * the caller frees. One caller at a time.
 */
struct ibpm_snapshot *ibpm_requests_read_ports(struct ibpm_requests *requests,
					       const struct ibpm_snapshot *ports,
					       struct ibpm_error *error);

/* With the lock held. */
static inline void ibpm_requests_wake(struct ibpm_requests *requests)
{
	requests->woken = true;
	pthread_cond_signal(&requests->wake);
}

#endif
