/* SPDX-License-Identifier: BSD-2-Clause */
/* Follows the recent rises of counters, and raises and clears alerts. It does no I/O. */
#ifndef IBPM_CONSUMERS_ALERTS_WATCH_H
#define IBPM_CONSUMERS_ALERTS_WATCH_H

#include "common/analysis/rules.h"

#define IBPM_WATCH_SLOTS 12

/* Where the congestion starts that a port waits for. */
struct ibpm_wait_root {
	uint64_t guid;
	uint32_t victims;
	uint8_t number;
	uint8_t cause; /* enum ibpm_cause */
};

/* What the watch cannot tell from two snapshots. The callbacks may be NULL. */
struct ibpm_watch_hints {
	/* Gives a copy of a port that is down the speed and rate that its link last had. */
	void (*recall_link)(void *context, struct ibpm_port *port);
	/* Whether a rise of link_downed at this port comes from a restart of the host beyond it. */
	bool (*is_restart)(void *context, const struct ibpm_snapshot *before,
			   const struct ibpm_snapshot *now, const struct ibpm_port *port);
	void *context;
};

/* One counter of one port that has risen within its rule's window. */
struct ibpm_watched {
	uint64_t guid;
	uint8_t number;
	uint8_t counter;
	bool raised;
	bool announced;	 /* set by the `report` callback */
	bool rose;	 /* in this sweep */
	bool while_down; /* it was raised on a dead link, and has not risen on a live one since */
	uint8_t times_over; /* readings that left it over its limit since it was raised; saturates
			     */
	float seconds;	    /* the time over which the rule was last judged */
	float interval;	    /* the shortest time between two readings, in seconds */
	int64_t raised_time_ns;
	int64_t over_ns; /* monotonic: when a rise last left it over its limit */
	uint64_t count;	 /* the count and the limit at over_ns */
	double limit;
	int64_t slot; /* the current slot; each is a twelfth of the window */
	uint64_t rises[IBPM_WATCH_SLOTS];
	struct ibpm_wait_root root; /* for xmit_wait; the watch's owner fills it in */
};

struct ibpm_watch {
	struct ibpm_rules rules;
	int64_t quiet_ns;
	/* Called when an alert is cleared, and for each rise that ends over the limit. */
	void (*report)(void *context, struct ibpm_watched *watched, const struct ibpm_port *port);
	void *context;
	struct ibpm_watch_hints hints;

	struct ibpm_watched *entries; /* in the snapshot's order */
	size_t count;
	bool overflowed; /* some rises were not followed in the last sweep */
	bool unsaved; /* an alert was raised or cleared, or a link dropped; the owner resets it */
};

/* `before` may be NULL. */
void ibpm_watch_update(struct ibpm_watch *watch, const struct ibpm_snapshot *before,
		       const struct ibpm_snapshot *now);

/* NULL if that counter has not risen lately. */
struct ibpm_watched *ibpm_watch_find(const struct ibpm_watch *watch, uint64_t guid, unsigned number,
				     unsigned counter);

/* Copies the rises, oldest first, for saving. */
void ibpm_watched_rises(const struct ibpm_watched *watched, uint64_t rises[IBPM_WATCH_SLOTS]);
/*
 * Adds an entry that was saved age_ns ago, with its rises in that order. Its quiet period begins
 * anew. Entries must come in their order; one that does not is left out.
 */
int ibpm_watch_restore(struct ibpm_watch *watch, const struct ibpm_watched *saved, int64_t mono_ns,
		       int64_t age_ns);

#endif
