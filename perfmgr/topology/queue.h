/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The topologies that wait for the sweeper's thread. Each is kept, and not just the newest: a cable
 * that drops and returns shows only in the one between.
 */
#ifndef IBPM_TOPOLOGY_QUEUE_H
#define IBPM_TOPOLOGY_QUEUE_H

#include "perfmgr/topology/topology.h"

/* Starts as zeros. */
struct ibpm_topology_queue {
	struct ibpm_topology *first;
	struct ibpm_topology *last;
	unsigned count;
	size_t size;
};

/*
 * Adds a topology, which the queue then owns. If the queue is full, the oldest topologies are
 * dropped, and counted in `skipped` of the oldest that stays.
 */
void ibpm_topology_queue_push(struct ibpm_topology_queue *queue, struct ibpm_topology *topology);
/* The oldest, or NULL. */
struct ibpm_topology *ibpm_topology_queue_pop(struct ibpm_topology_queue *queue);
void ibpm_topology_queue_clear(struct ibpm_topology_queue *queue);

#endif
