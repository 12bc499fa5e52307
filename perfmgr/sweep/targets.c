/* SPDX-License-Identifier: BSD-2-Clause */
/* Lists the agents to ask, and tracks which of them have stopped answering. */
#include <stdlib.h>

#include "perfmgr/sweep/internal.h"

#define DEFAULT_PKEY 0xffff
#define GENERAL_SERVICES_QP 1
#define MAX_PROBE_WAIT_NS (30 * IBPM_SECOND)

bool ibpm_port_is_swept(const struct ibpm_sweeper *sweeper, const struct ibpm_port *port)
{
	return !sweeper->settings.ignore_hcas ||
	       sweeper->store->nodes[port->node].type == IBPM_NODE_SWITCH;
}

void ibpm_targets_release(struct ibpm_sweeper *sweeper)
{
	free(sweeper->targets);
	free(sweeper->node_load);
	free(sweeper->queue.items);
	free(sweeper->probes.items);
	free(sweeper->polls.items);
	sweeper->targets = NULL;
	sweeper->node_load = NULL;
	sweeper->target_count = 0;
	sweeper->queue = sweeper->probes = sweeper->polls = (struct ibpm_queue){ 0 };
}

static bool make_queue(struct ibpm_queue *queue, uint32_t capacity)
{
	*queue = (struct ibpm_queue){ .items = calloc((size_t)capacity + 1, sizeof(uint32_t)),
				      .capacity = capacity + 1 };
	return queue->items;
}

/* A switch is also asked about its ports that are down, since their counters show why. */
static uint32_t list_targets(const struct ibpm_sweeper *sweeper, struct ibpm_target *targets)
{
	const struct ibpm_store *store = sweeper->store;
	uint32_t count = 0;

	for (uint32_t i = 0; i < store->now->port_count; i++) {
		const struct ibpm_port *port = &store->records[i].port;
		const struct ibpm_node *node = &store->nodes[port->node];
		bool is_switch = node->type == IBPM_NODE_SWITCH;

		if (!node->present || !port->lid || !ibpm_port_is_swept(sweeper, port) ||
		    (is_switch ? i != node->first_port : !ibpm_port_is_up(port)))
			continue;
		if (targets)
			targets[count] = (struct ibpm_target){
				.guid = port->guid,
				.number = is_switch ? 0 : port->number,
				.node = port->node,
				.first_port = i,
				.port_count = is_switch ? node->port_count : 1,
				.home = { GENERAL_SERVICES_QP, port->lid, 0, port->sl },
			};
		count++;
	}
	return count;
}

static void inherit(struct ibpm_target *targets, uint32_t count, const struct ibpm_target *old,
		    uint32_t old_count)
{
	for (uint32_t i = 0, j = 0; i < count && j < old_count;) {
		struct ibpm_target *target = &targets[i];
		int order = target->guid == old[j].guid	 ? target->number - old[j].number
			    : target->guid < old[j].guid ? -1
							 : 1;

		if (order == 0 && target->home.lid == old[j].home.lid) {
			target->state = old[j].state;
			target->state.via.lid = 0; /* that LID may have moved */
			target->state.cursor %= target->port_count;
		}
		i += order <= 0;
		j += order >= 0;
	}
}

static void link_ports(struct ibpm_sweeper *sweeper)
{
	struct ibpm_transport *transport = sweeper->channel->transport;
	int pkey_index;

	transport->refresh(transport);
	pkey_index = transport->pkey_index(transport, DEFAULT_PKEY);
	for (uint32_t i = 0; i < sweeper->target_count; i++) {
		struct ibpm_target *target = &sweeper->targets[i];

		target->home.pkey_index = (uint16_t)IBPM_MAX(pkey_index, 0);
		for (uint32_t port = target->first_port;
		     port < target->first_port + target->port_count; port++) {
			struct ibpm_port_notes *notes = ibpm_notes(sweeper, port);

			notes->target = i;
			notes->listed_for_polls = notes->poll_ns;
			if (notes->listed_for_polls)
				ibpm_queue_push_back(&sweeper->polls, port);
		}
	}
	sweeper->next_poll_ns = sweeper->polls.count ? 0 : IBPM_NEVER;
}

int ibpm_targets_build(struct ibpm_sweeper *sweeper)
{
	const struct ibpm_snapshot *now = sweeper->store->now;
	uint32_t count = list_targets(sweeper, NULL);
	struct ibpm_target *targets = calloc((size_t)count + 1, sizeof(*targets));

	if (targets) {
		list_targets(sweeper, targets);
		inherit(targets, count, sweeper->targets, sweeper->target_count);
	}
	ibpm_targets_release(sweeper);
	sweeper->targets = targets;
	sweeper->node_load = calloc((size_t)now->node_count + 1, 1);
	sweeper->next_poll_ns = IBPM_NEVER;
	if (!targets || !sweeper->node_load || !make_queue(&sweeper->queue, count) ||
	    !make_queue(&sweeper->probes, count) || !make_queue(&sweeper->polls, now->port_count)) {
		ibpm_targets_release(sweeper);
		return -1;
	}
	sweeper->target_count = count;
	link_ports(sweeper);
	return 0;
}

static void note_timeout(struct ibpm_sweeper *sweeper, const struct ibpm_visit *visit, int64_t now)
{
	struct ibpm_target *target = &sweeper->targets[visit->target];
	struct ibpm_target_state *state = &target->state;

	state->timeouts += state->timeouts < UINT8_MAX;
	if (visit->purpose == IBPM_FOR_PROBE) {
		int64_t wait_ns = sweeper->settings.interval_ns
				  << IBPM_MIN(state->failed_probes, 9);
		struct ibpm_notice_context context =
			ibpm_notice_context_of(sweeper, target->first_port, now);

		/* Report the silence only now that a probe has failed too. */
		if (!state->failed_probes)
			ibpm_notice_silence(&context, true);
		state->failed_probes += state->failed_probes < UINT8_MAX;
		state->probe_ns = now + IBPM_MIN(wait_ns, MAX_PROBE_WAIT_NS);
	} else if (state->timeouts > 1 || state->answered_ns < sweeper->began_ns) {
		state->silent = true;
		state->probe_ns = now;
	}
}

void ibpm_target_explain(struct ibpm_sweeper *sweeper, uint32_t port)
{
	const struct ibpm_store *store = sweeper->store;
	const struct ibpm_port *record = &store->records[port].port;
	const struct ibpm_node *node = &store->nodes[record->node];

	if (!node->present || (node->type != IBPM_NODE_SWITCH && !ibpm_port_is_up(record)))
		store->unread[port] = IBPM_UNREAD_DOWN;
	else if (!ibpm_port_is_swept(sweeper, record))
		store->unread[port] = IBPM_UNREAD_IGNORED;
	else if (!record->lid)
		store->unread[port] = IBPM_UNREAD_NO_LID;
	else if (sweeper->targets[ibpm_notes(sweeper, port)->target].state.silent)
		store->unread[port] = IBPM_UNREAD_NO_ANSWER;
}

/* The reason matters only if the port is still stale when the sweep ends. */
static void note_why_unread(struct ibpm_sweeper *sweeper, const struct ibpm_visit *visit)
{
	uint8_t *reason = &sweeper->store->unread[visit->port];

	if (visit->lid_moved)
		*reason = IBPM_UNREAD_LID_MOVED;
	else if (visit->timed_out)
		*reason = IBPM_UNREAD_NO_ANSWER;
	else if (visit->answered && !sweeper->channel->give_up &&
		 sweeper->store->records[visit->port].port.stale)
		*reason = IBPM_UNREAD_BAD_ANSWER;
}

void ibpm_target_note_visit(struct ibpm_sweeper *sweeper, const struct ibpm_visit *visit)
{
	struct ibpm_target *target = &sweeper->targets[visit->target];
	struct ibpm_target_state *state = &target->state;

	note_why_unread(sweeper, visit);
	if (!visit->answered) {
		if (visit->timed_out)
			note_timeout(sweeper, visit, ibpm_channel_now(sweeper->channel));
		return;
	}
	if (state->failed_probes) {
		struct ibpm_notice_context context =
			ibpm_notice_context_of(sweeper, target->first_port, visit->answered_ns);

		ibpm_notice_silence(&context, false);
	}
	state->answered_ns = visit->answered_ns;
	state->timeouts = state->failed_probes = 0;
	state->silent = false;
}
