/* SPDX-License-Identifier: BSD-2-Clause */
/* Follows the recent rises of counters, and raises and clears alerts. It does no I/O. */
#ifndef IBPM_CONSUMERS_ALERTS_WATCH_H
#define IBPM_CONSUMERS_ALERTS_WATCH_H

#include "perfmgr/consumers/alerts/rules.h"

#define IBPM_WATCH_SLOTS 12

/* One counter of one port that has risen within its rule's window. */
struct ibpm_watched {
	uint64_t guid;
	uint8_t number;
	uint8_t counter;
	bool raised;
	bool announced; /* set by the `report` callback */
	bool rose;	/* in this sweep */
	float seconds;	/* the time over which the rule was last judged */
	float interval; /* the shortest time between two readings, in seconds */
	int64_t raised_time_ns;
	int64_t over_ns; /* monotonic: when a rise last left it over its limit */
	uint64_t count;	 /* the count and the limit at over_ns */
	double limit;
	int64_t slot; /* the current slot; each is a twelfth of the window */
	uint64_t rises[IBPM_WATCH_SLOTS];
};

struct ibpm_watch {
	struct ibpm_rules rules;
	int64_t quiet_ns;
	/* Called when an alert is cleared, and for each rise that ends over the limit. */
	void (*report)(void *context, struct ibpm_watched *watched, const struct ibpm_port *port);
	void *context;

	struct ibpm_watched *entries; /* in the snapshot's order */
	size_t count;
	bool overflowed; /* some rises were not followed in the last sweep */
};

/* `before` may be NULL. */
void ibpm_watch_update(struct ibpm_watch *watch, const struct ibpm_snapshot *before,
		       const struct ibpm_snapshot *now);

#endif
