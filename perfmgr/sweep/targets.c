/* SPDX-License-Identifier: BSD-2-Clause */
/* Lists the agents to ask, and tracks which of them have stopped answering. */
#include <stdlib.h>

#include "perfmgr/sweep/internal.h"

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
	free(sweeper->with_room.items);
	free(sweeper->probes.items);
	free(sweeper->polls.items);
	free(sweeper->fec_modes.items);
	sweeper->targets = NULL;
	sweeper->node_load = NULL;
	sweeper->target_count = 0;
	sweeper->queue = sweeper->with_room = sweeper->probes = sweeper->polls =
		sweeper->fec_modes = (struct ibpm_queue){ 0 };
}

static bool make_queue(struct ibpm_queue *queue, uint32_t capacity)
{
	*queue = (struct ibpm_queue){ .items = calloc((size_t)capacity + 1, sizeof(uint32_t)),
				      .capacity = capacity + 1 };
	return queue->items;
}

/*
 * Only an active link carries these MADs, and until then a LID may be left over from another
 * subnet. A switch is also asked about its other ports, since their counters show what is wrong.
 */
static bool has_active_link(const struct ibpm_store *store, const struct ibpm_port *port)
{
	const struct ibpm_node *node = &store->nodes[port->node];

	if (node->type != IBPM_NODE_SWITCH)
		return port->link.state == IBPM_PORT_ACTIVE;
	for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++)
		if (store->records[i].port.link.state == IBPM_PORT_ACTIVE)
			return true;
	return false;
}

static struct ibpm_target make_target(const struct ibpm_store *store, uint32_t first_port,
				      uint16_t port_count, uint8_t number)
{
	const struct ibpm_port *port = &store->records[first_port].port;

	return (struct ibpm_target){
		.guid = port->guid,
		.number = number,
		.node = port->node,
		.first_port = first_port,
		.port_count = port_count,
		.home = { IBPM_PMA_QP, port->lid, 0, port->sl },
	};
}

/* Only counts them if `targets` is NULL. */
static uint32_t list_targets(const struct ibpm_sweeper *sweeper, struct ibpm_target *targets)
{
	const struct ibpm_store *store = sweeper->store;
	uint32_t count = 0;

	for (uint32_t i = 0; i < store->now->port_count; i++) {
		const struct ibpm_port *port = &store->records[i].port;
		const struct ibpm_node *node = &store->nodes[port->node];
		bool is_switch = node->type == IBPM_NODE_SWITCH;
		uint32_t port0;

		if (!node->present || !port->lid || !ibpm_port_is_swept(sweeper, port) ||
		    (is_switch && i != node->first_port) || !has_active_link(store, port))
			continue;
		port0 = is_switch ? ibpm_port0_find(store->now, port->guid) : IBPM_NO_PORT;
		if (targets)
			targets[count] = is_switch ? make_target(store, i, node->port_count, 0)
						   : make_target(store, i, 1, port->number);
		if (targets && port0 != IBPM_NO_PORT)
			targets[count + 1] = make_target(store, port0, 1, IBPM_PORT0_TARGET);
		count += 1 + (port0 != IBPM_NO_PORT);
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
			if (target->state.cursor >= target->port_count)
				target->state.cursor = 0;
		}
		i += order <= 0;
		j += order >= 0;
	}
}

static void link_ports(struct ibpm_sweeper *sweeper, uint16_t pkey_index)
{
	for (uint32_t i = 0; i < sweeper->target_count; i++) {
		struct ibpm_target *target = &sweeper->targets[i];

		target->home.pkey_index = pkey_index;
		for (uint32_t port = target->first_port;
		     port < target->first_port + target->port_count; port++) {
			struct ibpm_port_notes *notes = ibpm_notes(sweeper, port);

			notes->target = i;
			/* The journal has no place for a port 0, so it is never cleared. */
			if (target->number == IBPM_PORT0_TARGET)
				notes->clear_ns = IBPM_NEVER;
			notes->listed_for_polls = notes->poll_ns;
			if (notes->listed_for_polls)
				ibpm_queue_push_back(&sweeper->polls, port);
		}
	}
	sweeper->next_poll_ns = sweeper->polls.count ? 0 : IBPM_NEVER;
}

static int make_targets(struct ibpm_sweeper *sweeper)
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
	    !make_queue(&sweeper->with_room, count) || !make_queue(&sweeper->probes, count) ||
	    !make_queue(&sweeper->polls, now->port_count) ||
	    !make_queue(&sweeper->fec_modes, now->port_count)) {
		ibpm_targets_release(sweeper);
		return -1;
	}
	sweeper->target_count = count;
	return 0;
}

/* A MAD with another partition's P_Key would be dropped, and could raise a trap at each node. */
int ibpm_targets_build(struct ibpm_sweeper *sweeper, struct ibpm_error *error)
{
	struct ibpm_transport *transport = sweeper->channel->transport;
	int pkey_index;

	transport->refresh(transport);
	pkey_index = ibpm_find_partition(transport, IBPM_DEFAULT_PKEY);
	if (pkey_index < 0) {
		ibpm_targets_release(sweeper);
		sweeper->next_poll_ns = IBPM_NEVER;
		return ibpm_fail(error, IBPM_NO_DEFAULT_PKEY);
	}
	if (make_targets(sweeper) < 0)
		return ibpm_fail(error, "out of memory for a sweep");
	link_ports(sweeper, (uint16_t)pkey_index);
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
	else if (!has_active_link(store, record))
		store->unread[port] = IBPM_UNREAD_NOT_ACTIVE;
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
	else if (visit->not_sent)
		*reason = IBPM_UNREAD_NOT_SENT;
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
	if (visit->purpose == IBPM_FOR_SWEEP && target->began_ns && !sweeper->wanted)
		state->took_us =
			(uint32_t)(IBPM_MIN(visit->answered_ns - target->began_ns, IBPM_HOUR) /
				   1000);
	state->answered_ns = visit->answered_ns;
	state->timeouts = state->failed_probes = 0;
	state->silent = false;
}
