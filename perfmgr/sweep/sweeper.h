/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Decides what to ask, when and how much at once, and puts the replies into the store. It touches
 * no file, plugin or subnet manager except through its hooks. One thread uses it.
 */
#ifndef IBPM_SWEEPER_H
#define IBPM_SWEEPER_H

#include "perfmgr/mad/smps.h"
#include "perfmgr/store/store.h"
#include "perfmgr/sweep/pma.h"

/* Each port is read in full at least once in this many sweeps. */
#define IBPM_ROTATION_SWEEPS 32

struct ibpm_sweeper;

enum ibpm_lid_owner {
	IBPM_LID_SAME,
	IBPM_LID_MOVED,
	IBPM_LID_UNKNOWN, /* ask again in a moment */
};

struct ibpm_sweeper_hooks {
	struct ibpm_event_sink sink; /* its context is passed to the other hooks too */
	/* Replies carry no GUID, so each counts only if its LID is still that port's. */
	enum ibpm_lid_owner (*check_lid)(void *context, uint64_t port_guid, uint16_t lid);
	/* Before a Set: saves the port's totals. False forbids the Set. */
	bool (*prepare_clear)(void *context, uint32_t index);
	void (*cleared)(void *context, uint32_t index);
	struct ibpm_smps *smps; /* optional: without it, no FEC counter is read */
};

struct ibpm_sweep_settings {
	struct ibpm_channel_limits limits;
	int64_t interval_ns;
	unsigned poll_budget; /* MADs a second for ports that cannot wait for the next sweep */
	bool clear;
	bool ignore_hcas;
	bool switch_sums;
};

struct ibpm_sweep_result {
	int64_t store_ns; /* spent on adding readings; estimated from a sample of them */
	uint32_t mads;
	uint32_t ports_linked;
	uint32_t ports_missed;
	uint32_t silent_nodes;
	uint32_t unsent; /* MADs that this host refused; the collector fills this in */
	unsigned window;
	bool overrun;
};

/* Where the sweeper's thread spent a sweep's time. */
struct ibpm_phases {
	int64_t topology_ns; /* since the sweep before */
	int64_t mads_ns;
	int64_t store_ns;
	int64_t publishing_ns;
	int64_t preparing_ns; /* in idle time before it */
};

/* The note_size to pass to ibpm_store_init(). */
size_t ibpm_sweeper_note_size(void);

/*
 * Adds a channel to the engine, which then owns the transport. Close the engine after destroying
 * the sweeper.
 */
struct ibpm_sweeper *ibpm_sweeper_create(struct ibpm_store *store, struct ibpm_engine *engine,
					 struct ibpm_transport *transport,
					 const struct ibpm_sweeper_hooks *hooks);
void ibpm_sweeper_destroy(struct ibpm_sweeper *sweeper);

/* Drops all work, and waits for the MADs in flight. Needed before the store's ports change. */
void ibpm_sweeper_drain(struct ibpm_sweeper *sweeper);

/* After a drain: applies the settings and the store's ports. On failure no port is swept. */
int ibpm_sweeper_configure(struct ibpm_sweeper *sweeper, const struct ibpm_sweep_settings *settings,
			   struct ibpm_error *error);

/*
 * A `thorough` sweep asks every silent node too, and waits for it. With `wanted`, a flag for each
 * port, it reads only those, and must be drained before the flags are freed.
 */
void ibpm_sweeper_begin(struct ibpm_sweeper *sweeper, bool thorough, const bool *wanted);
/* Goes on with a sweep that was drained for a change of topology. */
void ibpm_sweeper_continue(struct ibpm_sweeper *sweeper, bool thorough, const bool *wanted);
bool ibpm_sweeper_is_done(const struct ibpm_sweeper *sweeper);
struct ibpm_sweep_result ibpm_sweeper_end(struct ibpm_sweeper *sweeper);

/* Works until until_ns, or until the sweep is done. Between sweeps it runs probes and polls. */
void ibpm_sweeper_work(struct ibpm_sweeper *sweeper, int64_t until_ns);
/* The time of the next work; 0 if there is some now. */
int64_t ibpm_sweeper_next_work(const struct ibpm_sweeper *sweeper);

#endif
