/* SPDX-License-Identifier: BSD-2-Clause */
#include "perfmgr/topology/queue.h"

/* At about 70 bytes a port, this holds some 40 topologies of 11,664 ports. */
#define MAX_SIZE (32 << 20)
/* This many are kept whatever their size: enough for a cable to drop and return twice. */
#define ALWAYS_KEPT 4

struct ibpm_topology *ibpm_topology_queue_pop(struct ibpm_topology_queue *queue)
{
	struct ibpm_topology *topology = queue->first;

	if (!topology)
		return NULL;
	queue->first = topology->next;
	queue->count--;
	queue->size -= topology->size;
	return topology;
}

void ibpm_topology_queue_push(struct ibpm_topology_queue *queue, struct ibpm_topology *topology)
{
	topology->next = NULL;
	*(queue->first ? &queue->last->next : &queue->first) = topology;
	queue->last = topology;
	queue->count++;
	queue->size += topology->size;

	while (queue->count > ALWAYS_KEPT && queue->size > MAX_SIZE && queue->first->next) {
		queue->first->next->skipped += queue->first->skipped + 1;
		ibpm_topology_destroy(ibpm_topology_queue_pop(queue));
	}
}

void ibpm_topology_queue_clear(struct ibpm_topology_queue *queue)
{
	while (queue->first)
		ibpm_topology_destroy(ibpm_topology_queue_pop(queue));
}
