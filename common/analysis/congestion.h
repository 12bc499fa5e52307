/* SPDX-License-Identifier: BSD-2-Clause */
/* Follows waiting ports along the links to where the congestion starts. Does no I/O. */
#ifndef IBPM_ANALYSIS_CONGESTION_H
#define IBPM_ANALYSIS_CONGESTION_H

#include "common/analysis/rates.h"

/* Some of a switch's ports, by their numbers. */
struct ibpm_port_set {
	uint64_t bits[4];
};

static inline void ibpm_port_set_add(struct ibpm_port_set *set, unsigned number)
{
	set->bits[number / 64] |= IBPM_BIT(number % 64);
}

/* The sending side of a port. `wait` and `utilisation` run from 0 to 1, and are NAN if unknown. */
struct ibpm_port_load {
	uint32_t node; /* the ports of a node must be adjacent in the array */
	uint32_t peer; /* index in the same array; IBPM_NO_PORT without a working link */
	enum ibpm_node_type node_type;
	uint8_t number;
	/* The ports by which routes take its packets on from the next switch; NULL if not known. */
	const struct ibpm_port_set *feeds;
	double wait;
	double utilisation;
};

/* The share of its time that a port must wait to count as waiting; the default of --min-wait. */
#define IBPM_DEFAULT_MIN_WAIT 0.001

/* Returns the load of each port, which the caller frees, or NULL if out of memory. */
struct ibpm_port_load *ibpm_port_loads(const struct ibpm_snapshot *snapshot,
				       const struct ibpm_rates *rates);

enum ibpm_cause {
	IBPM_SLOW_RECEIVER,   /* the host at the other end takes less than the link could carry */
	IBPM_OVERLOADED_LINK, /* the link is full, or nothing downstream explains the wait */
	IBPM_UNREAD_SWITCH,   /* the next switch has ports whose rates are unknown */
	IBPM_CYCLE,	      /* this is one of a loop of ports that wait for each other */
};

struct ibpm_port_congestion {
	uint32_t root;	       /* its own index for a root; IBPM_NO_PORT if it is in no tree */
	uint32_t next;	       /* the port that it waits for; IBPM_NO_PORT for a root */
	uint32_t hops;	       /* to the root */
	uint32_t victims;      /* set only for a root */
	enum ibpm_cause cause; /* set only for a root */
};

/*
 * Returns an array with a result for each of the `count` ports, which the caller frees, or NULL if
 * out of memory. min_wait must be above 0.
 */
struct ibpm_port_congestion *ibpm_find_congestion(const struct ibpm_port_load *loads,
						  uint32_t count, double min_wait);

enum ibpm_side {
	IBPM_SENDS = 1,
	IBPM_RECEIVES = 2,
};

/*
 * Returns a mask of sides for each port, which the caller frees: whether its packets can pass the
 * port `root`, and whether it can get those that did. NULL if out of memory.
 */
uint8_t *ibpm_find_sides(const struct ibpm_port_load *loads, uint32_t count, uint32_t root);

const char *ibpm_cause_name(enum ibpm_cause cause);

#endif
