/* SPDX-License-Identifier: BSD-2-Clause */
/* Spreads the visits over the interval, and publishes what they find. */
#include <stdlib.h>

#include "perfmgr/diagnostics/internal.h"

#define REOPEN_NS IBPM_MINUTE
/* Turns that were missed, as in a sweep, are made up for only this far back. */
#define CATCH_UP_NS (10 * IBPM_SECOND)
/* At most 20 visits a second are out of turn, however many links have an incident. */
#define SOON_GAP_NS (50 * IBPM_MS)
#define SOON_SEARCH_NS (500 * IBPM_MS)
#define HELD_POLL_NS (2 * IBPM_MS)
#define SHORTEST_SLEEP_NS (10 * IBPM_MS)

struct ibpm_diagnostics *ibpm_diagnostics_create(const struct ibpm_store *store,
						 struct ibpm_engine *engine,
						 const struct ibpm_diagnostics_hooks *hooks)
{
	struct ibpm_diagnostics *diagnostics = calloc(1, sizeof(*diagnostics));

	if (!diagnostics)
		return NULL;
	diagnostics->store = store;
	diagnostics->engine = engine;
	diagnostics->hooks = *hooks;
	diagnostics->publish_ns = IBPM_NEVER;
	return diagnostics;
}

static void forget_ports(struct ibpm_diagnostics *diagnostics)
{
	free(diagnostics->ports);
	free(diagnostics->nodes);
	diagnostics->ports = NULL;
	diagnostics->nodes = NULL;
	diagnostics->port_count = diagnostics->node_count = 0;
}

void ibpm_diagnostics_destroy(struct ibpm_diagnostics *diagnostics)
{
	if (diagnostics)
		forget_ports(diagnostics);
	free(diagnostics);
}

static bool has_row(const struct port_state *port)
{
	return port->row.time_ns || port->row.status;
}

static void fill_rows(const struct ibpm_table_rows *rows, void *to)
{
	const struct ibpm_diagnostics *diagnostics = rows->rows;
	struct ibpm_diagnostics_row *row = to;

	for (uint32_t i = 0; i < diagnostics->port_count; i++) {
		if (!has_row(&diagnostics->ports[i]))
			continue;
		*row = diagnostics->ports[i].row;
		row++->interval_ns = diagnostics->interval_ns;
	}
}

/* A table of version 0 says that the option is off. */
static int publish(struct ibpm_diagnostics *diagnostics)
{
	struct ibpm_table_rows rows = {
		.name = IBPM_DIAGNOSTICS_TABLE,
		.version = diagnostics->interval_ns ? IBPM_DIAGNOSTICS_VERSION : 0,
		.rows = diagnostics,
		.stride = sizeof(struct ibpm_diagnostics_row),
		.fill = fill_rows,
	};

	for (uint32_t i = 0; i < diagnostics->port_count; i++)
		rows.count += has_row(&diagnostics->ports[i]);
	return diagnostics->hooks.publish(diagnostics->hooks.context, &rows);
}

void ibpm_diagnostics_configure(struct ibpm_diagnostics *diagnostics, int64_t interval_ns,
				const struct ibpm_channel_limits *sweep)
{
	bool is_switched = !interval_ns != !diagnostics->interval_ns;

	if (interval_ns != diagnostics->interval_ns)
		diagnostics->next_turn_ns = 0;
	diagnostics->interval_ns = interval_ns;
	diagnostics->limits = (struct ibpm_channel_limits){ .timeout_ns = sweep->timeout_ns,
							    .max_reply_ns = sweep->max_reply_ns,
							    .retries = IBPM_MIN(sweep->retries, 1),
							    .max_outstanding = MAX_VISITS,
							    .max_per_node = 1 };
	if (diagnostics->channel) {
		ibpm_channel_set_limits(diagnostics->channel, &diagnostics->limits);
		diagnostics->channel->give_up = diagnostics->channel->is_off = !interval_ns;
	}
	if (!is_switched)
		return;
	forget_ports(diagnostics);
	diagnostics->fault.text[0] = '\0';
	diagnostics->retry_ns = 0;
	publish(diagnostics);
}

void ibpm_diagnostics_closed(struct ibpm_diagnostics *diagnostics)
{
	diagnostics->channel = NULL;
	diagnostics->retry_ns = 0;
	memset(diagnostics->visits, 0, sizeof(diagnostics->visits));
}

const struct ibpm_error *ibpm_diagnostics_fault(const struct ibpm_diagnostics *diagnostics)
{
	return &diagnostics->fault;
}

static int open_channel(struct ibpm_diagnostics *diagnostics, struct ibpm_error *error)
{
	const struct ibpm_channel_spec spec = { &ibpm_register_codec, IBPM_PRIORITY_BACKGROUND,
						ibpm_diagnostics_take_answer, diagnostics };
	struct ibpm_transport *transport =
		diagnostics->hooks.open(diagnostics->hooks.context, IBPM_VENDOR_CLASS, error);

	if (!transport)
		return -1;
	diagnostics->channel = ibpm_engine_add(diagnostics->engine, transport, &spec);
	if (!diagnostics->channel)
		return ibpm_fail(error, "out of memory");
	ibpm_channel_set_limits(diagnostics->channel, &diagnostics->limits);
	return 0;
}

static bool is_ready(struct ibpm_diagnostics *diagnostics, int64_t now)
{
	struct ibpm_error error = { "out of memory" };

	if (now < diagnostics->retry_ns)
		return false;
	diagnostics->fault.text[0] = '\0';
	if ((diagnostics->channel || open_channel(diagnostics, &error) == 0) &&
	    ibpm_diagnostics_align(diagnostics))
		return true;
	ibpm_fail(&diagnostics->fault, "no diagnostics can be read: %s", error.text);
	diagnostics->retry_ns = now + REOPEN_NS;
	return false;
}

/* A switch also answers for its ports that are down. What a sweep does not reach is left alone. */
static bool can_be_reached(const struct ibpm_store *store, uint32_t index)
{
	const struct ibpm_port *port = &store->records[index].port;
	const struct ibpm_node *node = &store->nodes[port->node];

	if (!node->present || !port->lid)
		return false;
	return ibpm_port_is_up(port) ? !port->stale : node->type == IBPM_NODE_SWITCH;
}

static bool has_cable(const struct ibpm_store *store, const struct ibpm_port *port)
{
	const struct ibpm_port *peer = ibpm_port_peer(store->now, port);

	return store->nodes[port->node].type != IBPM_NODE_AGGREGATION &&
	       (!peer || store->nodes[peer->node].type != IBPM_NODE_AGGREGATION);
}

static void add_waiting(struct ibpm_diagnostics *diagnostics, uint32_t index)
{
	if (diagnostics->ports[index].is_waiting || !can_be_reached(diagnostics->store, index))
		return;
	diagnostics->ports[index].is_waiting = true;
	diagnostics->waiting[diagnostics->waiting_count++] = index;
}

/* Half of the room is left for the ports that are due out of turn. */
static void take_turns(struct ibpm_diagnostics *diagnostics, int64_t now)
{
	int64_t behind_ns = IBPM_MIN(CATCH_UP_NS, diagnostics->interval_ns);

	diagnostics->next_turn_ns = diagnostics->next_turn_ns
					    ? IBPM_MAX(diagnostics->next_turn_ns, now - behind_ns)
					    : now;
	while (diagnostics->next_turn_ns <= now && diagnostics->waiting_count < MAX_WAITING / 2) {
		diagnostics->cursor =
			(diagnostics->cursor + diagnostics->stride) % diagnostics->port_count;
		diagnostics->next_turn_ns += diagnostics->interval_ns / diagnostics->port_count;
		add_waiting(diagnostics, diagnostics->cursor);
	}
}

static void take_one_out_of_turn(struct ibpm_diagnostics *diagnostics, int64_t now)
{
	if (now < diagnostics->next_soon_ns)
		return;
	diagnostics->next_soon_ns = now + SOON_SEARCH_NS;
	for (uint32_t left = diagnostics->port_count;
	     left && diagnostics->waiting_count < MAX_WAITING; left--) {
		uint32_t index = diagnostics->soon_cursor + 1;
		const struct port_state *port;

		diagnostics->soon_cursor = index = index < diagnostics->port_count ? index : 0;
		port = &diagnostics->ports[index];
		if (!port->soon_ns || port->soon_ns > now || port->is_waiting ||
		    !can_be_reached(diagnostics->store, index))
			continue;
		add_waiting(diagnostics, index);
		diagnostics->next_soon_ns = now + SOON_GAP_NS;
		return;
	}
}

/* NULL if all are busy, or one is at that node. */
static struct visit *free_visit(struct ibpm_diagnostics *diagnostics, uint64_t guid)
{
	struct visit *found = NULL;

	for (struct visit *visit = diagnostics->visits; visit < diagnostics->visits + MAX_VISITS;
	     visit++) {
		if (visit->state == VISIT_FREE)
			found = visit;
		else if (visit->guid == guid)
			return NULL;
	}
	return found;
}

/* False if the port must go on waiting. */
static bool serve(struct ibpm_diagnostics *diagnostics, uint32_t index, int64_t now)
{
	const struct ibpm_store *store = diagnostics->store;
	const struct ibpm_port *port = &store->records[index].port;
	const struct node_state *node = &diagnostics->nodes[port->node];
	struct port_state *state = &diagnostics->ports[index];
	struct visit *visit = free_visit(diagnostics, port->guid);

	if (!visit)
		return false;
	state->is_waiting = false;
	if (!can_be_reached(store, index))
		return true;
	if (store->nodes[port->node].vendor_id != IBPM_NVIDIA)
		ibpm_diagnostics_set_status(diagnostics, state, IBPM_DIAGNOSTICS_UNSUPPORTED);
	else if (now < node->rest_until_ns)
		ibpm_diagnostics_set_status(diagnostics, state, node->status);
	else if (has_cable(store, port))
		ibpm_diagnostics_visit(diagnostics, visit, index);
	state->visited_ns = now;
	state->soon_ns = state->has_incident ? now + ibpm_short_interval(diagnostics) : 0;
	return true;
}

/* Returns whether any visit is still held. */
static bool resume_held(struct ibpm_diagnostics *diagnostics)
{
	bool any = false;

	for (struct visit *visit = diagnostics->visits; visit < diagnostics->visits + MAX_VISITS;
	     visit++) {
		if (visit->state == VISIT_HELD)
			ibpm_diagnostics_resume(diagnostics, visit);
		any |= visit->state == VISIT_HELD;
	}
	return any;
}

int64_t ibpm_diagnostics_work(struct ibpm_diagnostics *diagnostics, int64_t now)
{
	unsigned kept = 0;
	bool is_held;

	if (!diagnostics->interval_ns || !diagnostics->store->now->port_count ||
	    !is_ready(diagnostics, now))
		return IBPM_NEVER;
	is_held = resume_held(diagnostics);
	take_one_out_of_turn(diagnostics, now);
	take_turns(diagnostics, now);
	for (unsigned i = 0; i < diagnostics->waiting_count; i++)
		if (!serve(diagnostics, diagnostics->waiting[i], now))
			diagnostics->waiting[kept++] = diagnostics->waiting[i];
	diagnostics->waiting_count = kept;
	if (now >= diagnostics->publish_ns)
		diagnostics->publish_ns = publish(diagnostics) < 0 ? now + IBPM_SECOND : IBPM_NEVER;
	if (is_held)
		return now + HELD_POLL_NS;
	return IBPM_MAX(IBPM_MIN(IBPM_MIN(diagnostics->next_turn_ns, diagnostics->next_soon_ns),
				 diagnostics->publish_ns),
			now + SHORTEST_SLEEP_NS);
}
