/* SPDX-License-Identifier: BSD-2-Clause */
/* One visit to a port: the questions of enum ibpm_register in their order, less those not needed.
 */
#include "perfmgr/diagnostics/internal.h"

#define FIRST_REST_NS IBPM_HOUR
#define LONGEST_REST_NS IBPM_DAY
/* New firmware may have more registers. The map of ports is read again then too. */
#define ABILITIES_LAST_NS IBPM_DAY
#define LONGEST_HOLD_NS (3 * IBPM_SECOND)
/* A visit stands still in a sweep or a pause. What it read before a long one is out of date. */
#define LONGEST_VISIT_NS IBPM_MINUTE
/* The table can have 15 MB, so news in their turn are gathered for up to this long. */
#define PUBLISH_AFTER_NS IBPM_MINUTE
#define PUBLISH_SOON_NS (2 * IBPM_SECOND)

/* A visit's port and node, as they are now. */
struct place {
	const struct ibpm_node *node;
	struct node_state *state;
	struct port_state *port;
};

static bool find_place(struct ibpm_diagnostics *diagnostics, const struct visit *visit,
		       struct place *place)
{
	const struct ibpm_store *store = diagnostics->store;
	uint32_t index = ibpm_snapshot_find(store->now, visit->guid, visit->number), node;

	if (!diagnostics->interval_ns || index == IBPM_NO_PORT ||
	    !ibpm_diagnostics_align(diagnostics))
		return false;
	node = store->records[index].port.node;
	*place = (struct place){ &store->nodes[node], &diagnostics->nodes[node],
				 &diagnostics->ports[index] };
	return true;
}

static void note_news(struct ibpm_diagnostics *diagnostics, bool is_urgent)
{
	int64_t wait_ns = IBPM_MIN(ibpm_short_interval(diagnostics) / 2,
				   is_urgent ? PUBLISH_SOON_NS : PUBLISH_AFTER_NS);

	diagnostics->publish_ns =
		IBPM_MIN(diagnostics->publish_ns, ibpm_diagnostics_now(diagnostics) + wait_ns);
}

void ibpm_diagnostics_set_status(struct ibpm_diagnostics *diagnostics, struct port_state *port,
				 enum ibpm_diagnostics_status status)
{
	if (port->row.status != status)
		note_news(diagnostics, false);
	port->row.status = status;
}

static void rest(struct ibpm_diagnostics *diagnostics, const struct place *place,
		 enum ibpm_diagnostics_status status, int64_t ns)
{
	place->state->rest_until_ns = ibpm_diagnostics_now(diagnostics) + ns;
	place->state->status = status;
	ibpm_diagnostics_set_status(diagnostics, place->port, status);
}

/* A node that has answered before gets a second chance in its next turn. */
static void back_off(struct ibpm_diagnostics *diagnostics, const struct place *place,
		     enum ibpm_diagnostics_status status)
{
	struct node_state *state = place->state;
	int64_t ns = IBPM_MIN(FIRST_REST_NS << IBPM_MIN(state->silences, 5), LONGEST_REST_NS);

	if (state->has_answered && !state->silences)
		ns = diagnostics->interval_ns;
	state->silences += state->silences < UINT8_MAX;
	rest(diagnostics, place, status, ns);
}

static void keep_reading(struct ibpm_diagnostics *diagnostics, struct visit *visit,
			 const struct place *place)
{
	struct ibpm_transport *transport = diagnostics->engine->channels[0]->transport;
	struct ibpm_diagnostics_row *row = &visit->port.row;

	row->time_ns = transport->wall_ns(transport);
	if (visit->has_module) {
		row->module = visit->module;
		row->module_ns = row->time_ns;
		ibpm_read_sensors(visit->module_reply, visit->port.in_microwatts, &visit->lanes,
				  row);
		place->port->power_mark = visit->port.power_mark;
		place->port->in_microwatts = visit->port.in_microwatts;
	} else {
		/* The last one that was read may be gone. */
		row->module = ibpm_diagnostics_unread(0, 0).module;
		row->module_ns = 0;
	}
	row->status = IBPM_DIAGNOSTICS_READ;
	place->port->row = *row;
	place->port->counts = visit->port.counts;
	note_news(diagnostics, visit->port.soon_ns);
}

/* Replies carry no GUID, so they count only if the LID is still that port's. */
void ibpm_diagnostics_resume(struct ibpm_diagnostics *diagnostics, struct visit *visit)
{
	enum ibpm_lid_owner owner = IBPM_LID_MOVED;
	struct place place;

	if (visit->has_reading &&
	    ibpm_diagnostics_now(diagnostics) < visit->held_ns + LONGEST_HOLD_NS)
		owner = diagnostics->hooks.check_lid(diagnostics->hooks.context, visit->port_guid,
						     visit->to.lid);
	visit->state = owner == IBPM_LID_UNKNOWN ? VISIT_HELD : VISIT_FREE;
	if (owner == IBPM_LID_SAME && find_place(diagnostics, visit, &place))
		keep_reading(diagnostics, visit, &place);
}

static void end_visit(struct ibpm_diagnostics *diagnostics, struct visit *visit)
{
	visit->held_ns = ibpm_diagnostics_now(diagnostics);
	ibpm_diagnostics_resume(diagnostics, visit);
}

/*
 * The second reading settles the unit of power, since some firmware ignores the wish for
 * microwatts. It also confirms a new serial number.
 */
static bool needs_second_reading(const struct visit *visit)
{
	return strcmp(visit->module.serial_number, visit->port.row.module.serial_number) != 0 ||
	       (ibpm_module_has_light(visit->module_reply) &&
		(!visit->port.power_mark ||
		 visit->port.power_mark != ibpm_module_power_mark(visit->module_reply)));
}

static bool is_needed(const struct visit *visit, const struct place *place, int64_t now)
{
	if (visit->step == IBPM_ASK_ABILITIES)
		return now >= place->state->abilities_until_ns;
	if (place->state->lacks >> visit->step & 1)
		return false;
	if (visit->step == IBPM_ASK_PORT_MAP)
		return place->node->type == IBPM_NODE_SWITCH && !place->port->was_mapped;
	/* The switch has a map of its ports, and this one is not on it: it has no cage. */
	if (place->state->has_port_map && !place->port->local_port)
		return false;
	if (visit->step == IBPM_ASK_MODULE_DBM)
		return visit->has_module && needs_second_reading(visit);
	if (visit->step == IBPM_ASK_LANES)
		return visit->has_module && ibpm_module_has_light(visit->module_reply) &&
		       place->port->local_port;
	return true;
}

static void ask_next(struct ibpm_diagnostics *diagnostics, struct visit *visit,
		     const struct place *place)
{
	while (visit->step < IBPM_ASK_NOTHING &&
	       !is_needed(visit, place, ibpm_diagnostics_now(diagnostics)))
		visit->step++;
	if (visit->step == IBPM_ASK_NOTHING) {
		place->state->silences = 0;
		if (!visit->has_reading)
			ibpm_diagnostics_set_status(diagnostics, place->port,
						    visit->port.row.status);
		end_visit(diagnostics, visit);
		return;
	}
	if (visit->step == IBPM_ASK_MODULE_DBM)
		visit->has_module = false; /* until the two readings agree */
	visit->question = ibpm_register_question(
		visit->step,
		visit->step == IBPM_ASK_PORT_MAP ? visit->next_local_port : place->port->local_port,
		visit->number);
	ibpm_channel_ask(diagnostics->channel, (unsigned)(visit - diagnostics->visits), &visit->to,
			 &visit->question);
}

void ibpm_diagnostics_visit(struct ibpm_diagnostics *diagnostics, struct visit *visit,
			    uint32_t index)
{
	const struct ibpm_port *port = &diagnostics->store->records[index].port;
	const struct place place = { &diagnostics->store->nodes[port->node],
				     &diagnostics->nodes[port->node], &diagnostics->ports[index] };
	int pkey_index = ibpm_find_partition(diagnostics->channel->transport, IBPM_DEFAULT_PKEY);

	/* An HCA's chip numbers its ports as InfiniBand does. */
	if (place.node->type != IBPM_NODE_SWITCH)
		place.port->local_port = port->number;
	*visit = (struct visit){
		.state = VISIT_ASKING,
		.guid = port->guid,
		.number = port->number,
		.port_guid = port->port_guid,
		.to = { 1, port->lid, (uint16_t)IBPM_MAX(pkey_index, 0), port->sl },
		.next_local_port = 1,
		.began_ns = ibpm_diagnostics_now(diagnostics),
		.port = *place.port,
	};
	ibpm_diagnostics_blank(&visit->port.row);
	visit->port.row.status = IBPM_DIAGNOSTICS_UNSUPPORTED; /* unless something is asked */
	ask_next(diagnostics, visit, &place);
}

/*
 * Notes one local port; `number` is 0 if it has no InfiniBand port. Returns true once the search is
 * over. A chip has at most two local ports for each InfiniBand port.
 */
static bool map_port(struct ibpm_diagnostics *diagnostics, struct visit *visit,
		     const struct place *place, unsigned number)
{
	struct port_state *first = &diagnostics->ports[place->node->first_port];
	const struct port_state *end = first + place->node->port_count;
	bool is_whole = true;

	if (visit->next_local_port == 1)
		place->state->has_port_map = false;
	place->state->has_port_map |= number && number <= place->node->last_port;
	for (struct port_state *port = first; port < end; port++) {
		if (visit->next_local_port == 1)
			port->local_port = port->was_mapped = 0;
		if (port->row.port == number && !port->local_port)
			port->local_port = (uint8_t)visit->next_local_port;
		is_whole = is_whole && port->local_port;
	}
	if (!is_whole &&
	    visit->next_local_port++ < IBPM_MIN(2U * place->node->last_port, UINT8_MAX))
		return false;
	for (struct port_state *port = first; port < end; port++)
		port->was_mapped = true;
	return true;
}

static bool take_second_reading(struct visit *visit, const uint8_t *reply)
{
	uint16_t mark = ibpm_module_power_mark(visit->module_reply);
	struct ibpm_module again;

	if (!ibpm_read_module(reply, &again) ||
	    strcmp(again.serial_number, visit->module.serial_number) != 0)
		return false;
	visit->port.power_mark = mark;
	visit->port.in_microwatts = mark != ibpm_module_power_mark(reply);
	if (!visit->port.in_microwatts)
		memcpy(visit->module_reply, reply, IBPM_MAD_SIZE);
	return true;
}

/* False if the reply has nothing that can be used. */
static bool take_reading(struct visit *visit, const uint8_t *reply)
{
	switch (visit->step) {
	case IBPM_ASK_MODULE:
		memcpy(visit->module_reply, reply, IBPM_MAD_SIZE);
		visit->has_module = ibpm_read_module(reply, &visit->module);
		return visit->has_module && !needs_second_reading(visit);
	case IBPM_ASK_MODULE_DBM:
		visit->has_module = take_second_reading(visit, reply);
		return visit->has_module;
	case IBPM_ASK_LANES:
		return ibpm_read_lanes(reply, &visit->lanes);
	case IBPM_ASK_PHY:
		return ibpm_read_phy(reply, &visit->port.counts, &visit->port.row);
	default:
		return ibpm_read_drop(reply, &visit->port.row);
	}
}

static bool take_abilities(struct ibpm_diagnostics *diagnostics, const struct place *place,
			   const uint8_t *reply, bool is_lacking)
{
	if (reply && ibpm_has_registers(reply)) {
		place->state->abilities_until_ns =
			ibpm_diagnostics_now(diagnostics) + ABILITIES_LAST_NS;
		place->state->lacks = 0;
		place->state->has_answered = true;
		for (uint32_t i = 0; i < place->node->port_count; i++)
			diagnostics->ports[place->node->first_port + i].was_mapped = false;
		return true;
	}
	if (reply || is_lacking)
		rest(diagnostics, place, IBPM_DIAGNOSTICS_UNSUPPORTED, ABILITIES_LAST_NS);
	else
		back_off(diagnostics, place, IBPM_DIAGNOSTICS_BAD_ANSWER);
	return false;
}

/* Moves on to the next step. Returns false if the visit ends here. */
static bool take(struct ibpm_diagnostics *diagnostics, struct visit *visit,
		 const struct place *place, const struct ibpm_answer *answer)
{
	bool is_lacking = ibpm_register_is_lacking(answer->status);
	const uint8_t *reply = answer->result == IBPM_ANSWERED &&
					       ibpm_register_matches(answer->data, &visit->question)
				       ? answer->data
				       : NULL;

	if (visit->step == IBPM_ASK_ABILITIES) {
		visit->step++;
		return take_abilities(diagnostics, place, reply, is_lacking);
	}
	/* Only a bad parameter says that there is no such local port. */
	if (answer->status & IBPM_STATUS_BUSY ||
	    (visit->step == IBPM_ASK_PORT_MAP && !reply && !answer->status)) {
		rest(diagnostics, place, IBPM_DIAGNOSTICS_BAD_ANSWER,
		     ibpm_short_interval(diagnostics));
		return false;
	}
	if (is_lacking) {
		place->state->lacks |= 1U << visit->step++;
	} else if (visit->step == IBPM_ASK_PORT_MAP) {
		visit->step +=
			map_port(diagnostics, visit, place, reply ? ibpm_read_port_map(reply) : 0);
	} else {
		visit->port.row.status = IBPM_DIAGNOSTICS_BAD_ANSWER;
		visit->has_reading |= reply && take_reading(visit, reply);
		visit->step++;
	}
	return true;
}

void ibpm_diagnostics_take_answer(void *context, const struct ibpm_answer *answer)
{
	struct ibpm_diagnostics *diagnostics = context;
	struct visit *visit = &diagnostics->visits[answer->slot];
	struct place place;

	if (!find_place(diagnostics, visit, &place)) {
		visit->state = VISIT_FREE;
	} else if (diagnostics->channel->give_up || answer->result == IBPM_NOT_SENT ||
		   (visit->has_reading &&
		    ibpm_diagnostics_now(diagnostics) > visit->began_ns + LONGEST_VISIT_NS)) {
		ibpm_diagnostics_want_soon(diagnostics, place.port);
		visit->state = VISIT_FREE;
	} else if (answer->result == IBPM_TIMED_OUT) {
		back_off(diagnostics, &place, IBPM_DIAGNOSTICS_NO_ANSWER);
		end_visit(diagnostics, visit);
	} else if (take(diagnostics, visit, &place, answer)) {
		ask_next(diagnostics, visit, &place);
	} else {
		end_visit(diagnostics, visit);
	}
}
