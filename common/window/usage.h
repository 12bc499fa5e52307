/* SPDX-License-Identifier: BSD-2-Clause */
/* What ports counted within a measuring window. */
#ifndef IBPM_WINDOW_USAGE_H
#define IBPM_WINDOW_USAGE_H

#include "common/window/window.h"

/* The sum over some ports. All zeros is an empty one. */
struct ibpm_usage {
	uint32_t ports;
	uint64_t known; /* counters that at least one of them has */
	uint64_t rises[IBPM_COUNTER_COUNT];
	bool has_rates;
	double per_s[IBPM_XMIT_WAIT + 1]; /* each port's rise over its own time, summed */
	double seconds;			  /* the longest of those times */
	bool has_peers;
	uint64_t peer_errors;
	uint64_t peer_wait;
	bool incomplete; /* a port was not read at the start or stop, stuck, or changed epoch */
};

/* How evenly the bytes, sent and received, were spread over the nodes. */
struct ibpm_evenness {
	uint32_t nodes;
	double total;
	/* Jain's index: 1 if all are equal, 1/nodes if one has all; NAN with no bytes. */
	double fairness;
	uint64_t least;
	uint64_t most;
	const struct ibpm_node *least_node;
	const struct ibpm_node *most_node;
};

/* Adds one port and its peer. `index` is the port's index in window->start. */
void ibpm_usage_add(struct ibpm_usage *usage, const struct ibpm_window *window, uint32_t index);
/* The same without its peer. */
void ibpm_usage_add_own(struct ibpm_usage *usage, const struct ibpm_window *window, uint32_t index);
/* The sum over the node's ports that the window was asked to measure. */
struct ibpm_usage ibpm_usage_of_node(const struct ibpm_window *window,
				     const struct ibpm_node *node);
uint64_t ibpm_usage_errors(const struct ibpm_usage *usage);
uint64_t ibpm_usage_bytes(const struct ibpm_usage *usage);

struct ibpm_evenness ibpm_window_evenness(const struct ibpm_window *window);

#endif
