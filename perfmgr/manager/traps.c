/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "common/snapshot/selection.h"
#include "perfmgr/manager/traps.h"

#define MOST_WAITING 1024
#define WAIT_NS (10 * IBPM_SECOND)

struct ibpm_waiting_trap {
	struct ibpm_waiting_trap *next;
	struct ibpm_trap trap;
	int64_t deadline_ns;
	uint64_t topology; /* in which it was last looked for */
	bool was_tried;
};

void ibpm_traps_init(struct ibpm_traps *traps)
{
	*traps = (struct ibpm_traps){ .last = &traps->first };
	pthread_mutex_init(&traps->lock, NULL);
}

static void free_all(struct ibpm_waiting_trap *waiting)
{
	for (struct ibpm_waiting_trap *next; waiting; waiting = next) {
		next = waiting->next;
		free(waiting);
	}
}

void ibpm_traps_release(struct ibpm_traps *traps)
{
	free_all(traps->first);
	free_all(traps->unknown);
}

void ibpm_traps_add(struct ibpm_traps *traps, const struct ibpm_trap *trap,
		    const struct ibpm_event_sink *sink)
{
	struct ibpm_waiting_trap *waiting;

	pthread_mutex_lock(&traps->lock);
	waiting = traps->count < MOST_WAITING ? malloc(sizeof(*waiting)) : NULL;
	if (waiting) {
		*waiting = (struct ibpm_waiting_trap){ .trap = *trap,
						       .deadline_ns = ibpm_mono_ns() + WAIT_NS };
		waiting->trap.event.time_ns = ibpm_wall_ns();
		*traps->last = waiting;
		traps->last = &waiting->next;
		traps->count++;
	}
	pthread_mutex_unlock(&traps->lock);
	if (!waiting)
		sink->post(sink->context, &trap->event);
}

/* A switch may have sent it just before it left, but a LID's present owner comes first. */
static const struct ibpm_port *find_port(const struct ibpm_snapshot *fabric,
					 const struct ibpm_trap *trap)
{
	const struct ibpm_port *found = NULL;

	for (uint32_t i = 0; i < fabric->node_count; i++) {
		const struct ibpm_node *node = ibpm_snapshot_node(fabric, i);
		/* All ports of a switch have one LID and one GUID. */
		unsigned ports =
			node->type == IBPM_NODE_SWITCH ? !!node->port_count : node->port_count;

		for (unsigned at = 0; at < ports; at++) {
			const struct ibpm_port *port =
				ibpm_snapshot_port(fabric, node->first_port + at);

			if (trap->port_guid ? port->port_guid != trap->port_guid
					    : !ibpm_port_has_lid(port, trap->lid))
				continue;
			if (node->present)
				return port;
			found = port;
		}
	}
	return found;
}

static bool name_node(struct ibpm_trap *trap, const struct ibpm_snapshot *fabric)
{
	const struct ibpm_port *port = find_port(fabric, trap);
	const struct ibpm_node *node;
	uint32_t index;

	if (!port)
		return false;
	node = ibpm_snapshot_node(fabric, port->node);
	index = ibpm_snapshot_find(fabric, node->guid,
				   node->type == IBPM_NODE_SWITCH ? trap->port : port->number);
	ibpm_event_say(&trap->event, trap->only_sent_it ? "; sent by " : ": ");
	if (index != IBPM_NO_PORT && !trap->only_sent_it) {
		ibpm_event_set_link(&trap->event, fabric, ibpm_snapshot_port(fabric, index));
	} else {
		trap->event.guid = node->guid;
		ibpm_event_say_node(&trap->event, node);
	}
	return true;
}

static bool is_ready(struct ibpm_waiting_trap *waiting, const struct ibpm_snapshot *fabric)
{
	bool is_new = !waiting->was_tried || waiting->topology != fabric->topology;

	waiting->was_tried = true;
	waiting->topology = fabric->topology;
	return (is_new && name_node(&waiting->trap, fabric)) ||
	       ibpm_mono_ns() >= waiting->deadline_ns;
}

void ibpm_traps_post(struct ibpm_traps *traps, const struct ibpm_snapshot *fabric, bool all,
		     const struct ibpm_event_sink *sink)
{
	struct ibpm_waiting_trap **link = &traps->unknown;
	unsigned posted = 0;

	while (*link)
		link = &(*link)->next;
	pthread_mutex_lock(&traps->lock);
	*link = traps->first;
	traps->first = NULL;
	traps->last = &traps->first;
	pthread_mutex_unlock(&traps->lock);

	for (link = &traps->unknown; *link;) {
		struct ibpm_waiting_trap *waiting = *link;

		if (!is_ready(waiting, fabric) && !all) {
			link = &waiting->next;
			continue;
		}
		sink->post(sink->context, &waiting->trap.event);
		*link = waiting->next;
		free(waiting);
		posted++;
	}
	pthread_mutex_lock(&traps->lock);
	traps->count -= posted;
	pthread_mutex_unlock(&traps->lock);
}
