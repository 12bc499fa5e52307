/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * One visit to one port. The steps are enum ibpm_step; those in brackets happen only when due.
 *
 *   [SUM] ------ wide-only visit ------+
 *     |                                v
 *     +--> NARROW --> [ABILITIES] --> [WIDE] --> [HELD] --> store the reading
 *            ^                                                |    |    |
 *            +------------------ read again ------------------+    |    |
 *            +-------------------- CLEAR <-------------------------+    |
 *                                                                       |
 *                           end <-- [FEC] <-- [TICK] <-- [DETAILS] <----+
 *
 *   SUM        PortCounters for all ports, on a switch's first visit in a sweep; see sums.c
 *   NARROW     PortCounters; the visit ends if this fails
 *   ABILITIES  ClassPortInfo, at first and then hourly; sooner if it got no clear answer
 *   WIDE       PortCountersExtended, if the agent has it
 *   HELD       waits until the adapter can say whether the LID is still this port's
 *   CLEAR      a Set of the narrow counters that are nearly full and have no working wide twin
 *   DETAILS    the causes of new receive errors or discards
 *   TICK       the unit of xmit_wait, once for each link speed
 *   FEC        the FEC counters, once a minute; see fec.c
 *
 * A Set's reply is never taken as a reading, and no Set is assumed to have worked. A Get follows
 * it, and the store sees whether the counter fell.
 */
#include <string.h>

#include "perfmgr/sweep/internal.h"

#define ABILITIES_LIFE_NS IBPM_HOUR
#define FIRST_GUESS_LIFE_NS IBPM_MINUTE
#define FAILED_CLEAR_REST_NS (10 * IBPM_MINUTE)
/* What a counter counts between its reading and the Set is lost, so the reading must be fresh. */
#define FRESH_NS (10 * IBPM_MS)
#define HOLD_NS (5 * IBPM_MS)
/* Only one reading in this many is timed, because reading the clock is costly. */
#define READINGS_PER_TIMING 17

#define TRAFFIC ibpm_counters_of_kind(IBPM_KIND_TRAFFIC)
#define FEC ibpm_counters_of_kind(IBPM_KIND_FEC)

static struct ibpm_target_state *target_state(const struct ibpm_sweeper *sweeper,
					      const struct ibpm_visit *visit)
{
	return &sweeper->targets[visit->target].state;
}

/*
 * With a short interval, waiting for each silent node would overrun the sweep. A slow node is then
 * missed once, and found by its probe, for which no sweep waits.
 */
static bool is_hurried(const struct ibpm_sweeper *sweeper, const struct ibpm_visit *visit)
{
	return visit->purpose != IBPM_FOR_PROBE && !sweeper->thorough &&
	       sweeper->settings.interval_ns < 4 * sweeper->settings.limits.max_reply_ns;
}

/* Like the steps below, returns true if the visit is over. */
static bool ask(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit, enum ibpm_step step,
		uint16_t attribute, uint64_t clear)
{
	const struct ibpm_target *target = &sweeper->targets[visit->target];
	uint8_t number = sweeper->store->records[visit->port].port.number;
	/* The question that follows a lost sum serves as its retry. */
	const struct ibpm_question question = { .attribute = attribute,
						.port = step == IBPM_STEP_SUM ? IBPM_PMA_ALL_PORTS
									      : number,
						.no_retry = step == IBPM_STEP_SUM,
						.hurried = is_hurried(sweeper, visit),
						.set = clear };

	if (sweeper->channel->give_up)
		return true;
	visit->step = step;
	ibpm_channel_ask(sweeper->channel, (unsigned)(visit - sweeper->visits),
			 target->state.via.lid ? &target->state.via : &target->home, &question);
	return false;
}

static bool ask_narrow(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit)
{
	visit->wide_only = false;
	return ask(sweeper, visit, IBPM_STEP_NARROW, IBPM_PORT_COUNTERS, 0);
}

static enum ibpm_lid_owner check_lid(const struct ibpm_sweeper *sweeper,
				     const struct ibpm_visit *visit)
{
	const struct ibpm_port *port = &sweeper->store->records[visit->port].port;

	return sweeper->hooks.check_lid(sweeper->hooks.sink.context, port->port_guid, port->lid);
}

static bool ask_fec(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit)
{
	return !ibpm_fec_is_due(sweeper, visit) ||
	       ask(sweeper, visit, IBPM_STEP_FEC, IBPM_EXTENDED_SPEEDS_COUNTERS, 0);
}

static bool take_fec(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit,
		     const struct ibpm_answer *answer)
{
	ibpm_note_result(&target_state(sweeper, visit)->fec_failures, answer->result);
	if (answer->result == IBPM_ANSWERED && check_lid(sweeper, visit) == IBPM_LID_SAME)
		ibpm_fec_add(sweeper, visit->port, answer);
	return true;
}

/* Only a port that waits needs its tick, and only once for each speed. */
static bool ask_tick(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit)
{
	const struct ibpm_target_state *state = target_state(sweeper, visit);
	struct ibpm_port *port = &sweeper->store->records[visit->port].port;
	struct ibpm_port_notes *notes = ibpm_notes(sweeper, visit->port);

	if (!visit->waited || notes->tick_speed == port->link.speed + 1)
		return ask_fec(sweeper, visit);
	port->tick = 0;
	if (!ibpm_may_ask_optional(state, state->tick_failures))
		return ask_fec(sweeper, visit);
	return ask(sweeper, visit, IBPM_STEP_TICK, IBPM_PORT_SAMPLES_CONTROL, 0);
}

static bool take_tick(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit,
		      const struct ibpm_answer *answer)
{
	struct ibpm_port *port = &sweeper->store->records[visit->port].port;

	ibpm_note_result(&target_state(sweeper, visit)->tick_failures, answer->result);
	if (answer->result == IBPM_ANSWERED && check_lid(sweeper, visit) == IBPM_LID_SAME) {
		port->tick = ibpm_pma_read_tick(answer->data);
		ibpm_notes(sweeper, visit->port)->tick_speed = port->link.speed + 1;
	}
	return ask_fec(sweeper, visit);
}

static void report_error(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit,
			 const uint8_t *data)
{
	const struct ibpm_details *details = &ibpm_details[visit->details];
	struct ibpm_notice_context context =
		ibpm_notice_context_of(sweeper, visit->port, visit->answered_ns);
	struct ibpm_trouble_notes *notes = ibpm_trouble_notes(sweeper, visit->port);
	uint64_t rise = visit->rises[visit->details];
	bool first_ever = sweeper->store->records[visit->port].totals[details->counter] == rise;
	bool has_baseline = notes->has_causes[visit->details];
	uint16_t *last = notes->causes[visit->details];
	uint16_t causes[IBPM_PMA_MAX_CAUSES] = { 0 };

	for (unsigned i = 0; data && details->causes[i]; i++) {
		uint16_t value = ibpm_pma_read_cause(data, i);

		causes[i] = has_baseline && value >= last[i] ? value - last[i] : value;
		last[i] = value;
	}
	notes->has_causes[visit->details] = data;
	ibpm_notice_error(&context, details, rise, data ? causes : NULL,
			  !has_baseline && !first_ever);
	visit->rises[visit->details] = 0;
}

static bool ask_details(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit)
{
	const struct ibpm_target_state *state = target_state(sweeper, visit);

	for (visit->details = 0; visit->details < IBPM_DETAILS_COUNT; visit->details++) {
		if (!visit->rises[visit->details])
			continue;
		if (ibpm_may_ask_optional(state, state->details_failures[visit->details]) &&
		    !ask(sweeper, visit, IBPM_STEP_DETAILS, ibpm_details[visit->details].attribute,
			 0))
			return false;
		report_error(sweeper, visit, NULL);
	}
	return ask_tick(sweeper, visit);
}

static bool take_details(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit,
			 const struct ibpm_answer *answer)
{
	bool usable = answer->result == IBPM_ANSWERED && check_lid(sweeper, visit) == IBPM_LID_SAME;

	ibpm_note_result(&target_state(sweeper, visit)->details_failures[visit->details],
			 answer->result);
	report_error(sweeper, visit, usable ? answer->data : NULL);
	return ask_details(sweeper, visit);
}

static bool prepare_clear(struct ibpm_sweeper *sweeper, const struct ibpm_visit *visit,
			  uint64_t counters)
{
	struct ibpm_raws *raws = &sweeper->store->raws;
	const struct ibpm_raw before = ibpm_store_raw(sweeper->store, visit->port);
	struct ibpm_raw raw = before;

	if (ibpm_raws_reserve(raws) < 0)
		return false;
	raw.clearing |= counters;
	ibpm_raws_set(raws, visit->port, &raw);
	if (sweeper->hooks.prepare_clear(sweeper->hooks.sink.context, visit->port))
		return true;
	ibpm_raws_set(raws, visit->port, &before);
	return false;
}

static bool follow_up(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit,
		      const struct ibpm_outcome *outcome)
{
	bool clear = outcome->needs_clear && sweeper->settings.clear && !visit->sent_clear &&
		     !sweeper->channel->give_up &&
		     visit->answered_ns >= ibpm_notes(sweeper, visit->port)->clear_ns;
	bool too_old =
		clear && (visit->was_repeated ||
			  ibpm_channel_now(sweeper->channel) - visit->answered_ns > FRESH_NS);

	if ((outcome->read_again || too_old) && !visit->rereads++ && !ask_narrow(sweeper, visit))
		return false;
	if (clear && prepare_clear(sweeper, visit, outcome->needs_clear)) {
		visit->sent_clear = true;
		return ask(sweeper, visit, IBPM_STEP_CLEAR, IBPM_PORT_COUNTERS,
			   outcome->needs_clear);
	}
	return ask_details(sweeper, visit);
}

/* Some agents answer a Set and ignore it. */
static void note_clear(struct ibpm_sweeper *sweeper, const struct ibpm_visit *visit,
		       const struct ibpm_outcome *outcome)
{
	struct ibpm_port_notes *notes = ibpm_notes(sweeper, visit->port);

	if (outcome->cleared | outcome->not_cleared)
		sweeper->hooks.cleared(sweeper->hooks.sink.context, visit->port);
	if (outcome->cleared) {
		notes->clear_failures = 0;
	} else if (outcome->not_cleared && ++notes->clear_failures >= IBPM_MAX_FAILURES) {
		notes->clear_failures = 0;
		notes->clear_ns = visit->answered_ns + FAILED_CLEAR_REST_NS;
	}
}

static struct ibpm_outcome store_reading(struct ibpm_sweeper *sweeper,
					 const struct ibpm_visit *visit)
{
	int64_t began_ns = sweeper->readings++ % READINGS_PER_TIMING ? 0 : ibpm_mono_ns();
	struct ibpm_outcome outcome = ibpm_store_add(sweeper->store, visit->port, &visit->reading);

	if (began_ns)
		sweeper->store_ns += READINGS_PER_TIMING * (ibpm_mono_ns() - began_ns);
	return outcome;
}

static bool add_reading(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit)
{
	const struct ibpm_record *record = &sweeper->store->records[visit->port];
	const struct ibpm_record before = *record;
	struct ibpm_port_notes *notes = ibpm_notes(sweeper, visit->port);
	struct ibpm_outcome outcome = store_reading(sweeper, visit);

	for (unsigned i = 0; i < IBPM_DETAILS_COUNT; i++) {
		unsigned id = ibpm_details[i].counter;

		if (outcome.rose & IBPM_BIT(id))
			visit->rises[i] += record->totals[id] - before.totals[id];
	}
	visit->waited |= (outcome.rose & IBPM_BIT(IBPM_XMIT_WAIT)) != 0;
	/* A link that comes up again may agree on another kind of FEC. */
	if ((outcome.rose | outcome.reset) & IBPM_BIT(IBPM_LINK_DOWNED))
		notes->fec_layout = IBPM_FEC_UNKNOWN;
	/* Wide traffic counters that fell suggest a reboot, perhaps into new firmware. */
	if (outcome.reset & visit->reading.has_wide & TRAFFIC)
		target_state(sweeper, visit)->abilities_until_ns = 1;
	note_clear(sweeper, visit, &outcome);
	ibpm_sum_note_outcome(target_state(sweeper, visit), &outcome);
	ibpm_report_outcome(sweeper, visit->port, visit->answered_ns, &outcome);
	/* The narrow counters may hold what the wide ones have lost. */
	if (visit->wide_only && outcome.reset && !ask_narrow(sweeper, visit))
		return false;
	notes->wide_only_visits = visit->wide_only ? notes->wide_only_visits + 1 : 0;
	notes->settled = visit->reading.has_wide && !outcome.needs_clear;
	/* A second reading comes too soon after the first to say anything of the rate. */
	if (!visit->sent_clear && !visit->rereads)
		ibpm_polls_plan(sweeper, visit->port, &before, outcome.narrow_only);
	return follow_up(sweeper, visit, &outcome);
}

bool ibpm_visit_resume(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit)
{
	enum ibpm_lid_owner owner = check_lid(sweeper, visit);

	if (owner == IBPM_LID_SAME)
		return add_reading(sweeper, visit);
	if (owner == IBPM_LID_MOVED || sweeper->channel->give_up) {
		visit->lid_moved = owner == IBPM_LID_MOVED;
		target_state(sweeper, visit)->abilities_until_ns = 0;
		return true;
	}
	visit->step = IBPM_STEP_HELD;
	sweeper->held_until_ns =
		IBPM_MIN(sweeper->held_until_ns, ibpm_channel_now(sweeper->channel) + HOLD_NS);
	return false;
}

/*
 * Builds the reading from the replies. `wide` is NULL if there is no wide reply, and `complete`
 * then says that the port has no wide counters. If it has some but the reply was lost, only errors
 * are taken: a port has one time, which must be right for every counter that has a rate.
 */
static bool assemble(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit,
		     const struct ibpm_answer *wide, bool complete)
{
	const struct ibpm_abilities *abilities = &target_state(sweeper, visit)->abilities;
	struct ibpm_reading *reading = &visit->reading;
	uint64_t narrow = abilities->narrow;

	reading->has_wide = 0;
	reading->complete = complete ? (IBPM_BIT(IBPM_COUNTER_COUNT) - 1) & ~FEC : 0;
	reading->follows_clear = visit->sent_clear;
	reading->mono_ns = wide ? wide->mono_ns : visit->answered_ns;
	reading->time_ns = reading->mono_ns + sweeper->wall_offset_ns;
	if (wide) {
		ibpm_pma_read_wide(wide->data, abilities->wide, reading);
		narrow &= ~TRAFFIC; /* they stuck long ago, and a clear may hit the wide ones */
		if (visit->wide_only) {
			narrow = 0;
			reading->complete = TRAFFIC;
		}
	} else if (!complete) {
		narrow &= ibpm_counters_of_kind(IBPM_KIND_ERROR);
		if (target_state(sweeper, visit)->abilities_until_ns)
			reading->complete = narrow & ~abilities->wide;
	}
	ibpm_pma_read_narrow(visit->narrow, narrow, reading);
	return ibpm_visit_resume(sweeper, visit);
}

static bool gave_up_on_wide(const struct ibpm_sweeper *sweeper, const struct ibpm_visit *visit)
{
	return ibpm_notes(sweeper, visit->port)->wide_failures >= IBPM_MAX_FAILURES &&
	       !ibpm_store_raw(sweeper->store, visit->port).wide_seen;
}

static bool ask_wide(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit)
{
	if (!target_state(sweeper, visit)->abilities.wide || gave_up_on_wide(sweeper, visit))
		return assemble(sweeper, visit, NULL, true);
	return ask(sweeper, visit, IBPM_STEP_WIDE, IBPM_PORT_COUNTERS_EXTENDED, 0);
}

static void note_answer(struct ibpm_visit *visit, const struct ibpm_answer *answer)
{
	visit->answered = true;
	visit->answered_ns = answer->mono_ns;
}

static bool take_wide(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit,
		      const struct ibpm_answer *answer)
{
	if (visit->wide_only) {
		if (answer->result != IBPM_ANSWERED)
			return ask_narrow(sweeper, visit);
		note_answer(visit, answer);
	}
	ibpm_note_result(&ibpm_notes(sweeper, visit->port)->wide_failures, answer->result);
	if (answer->result == IBPM_ANSWERED)
		return assemble(sweeper, visit, answer, true);
	/* Wide counters that have worked are given up only if ClassPortInfo withdraws them too. */
	if (answer->result == IBPM_UNSUPPORTED &&
	    ibpm_store_raw(sweeper->store, visit->port).wide_seen)
		target_state(sweeper, visit)->abilities_until_ns = 1;
	return assemble(sweeper, visit, NULL, gave_up_on_wide(sweeper, visit));
}

/* Lost replies say nothing of an agent, so it keeps the counters that it has had. */
static struct ibpm_abilities guess_abilities(const struct ibpm_store *store,
					     const struct ibpm_target *target)
{
	struct ibpm_abilities abilities = ibpm_pma_abilities(NULL);

	for (unsigned i = 0; i < target->port_count; i++) {
		const struct ibpm_raw raw = ibpm_store_raw(store, target->first_port + i);

		abilities.narrow |= raw.narrow_seen & ~FEC;
		abilities.wide |= raw.wide_seen;
	}
	return abilities;
}

static void learn(struct ibpm_sweeper *sweeper, const struct ibpm_visit *visit,
		  const struct ibpm_answer *answer)
{
	struct ibpm_target *target = &sweeper->targets[visit->target];
	struct ibpm_target_state *state = &target->state;
	bool is_clear = answer->result == IBPM_ANSWERED || answer->result == IBPM_UNSUPPORTED;
	bool periodic = state->abilities_until_ns > 1;
	int64_t life_ns = is_clear ? ABILITIES_LIFE_NS : FIRST_GUESS_LIFE_NS << state->guesses;

	if (answer->result == IBPM_ANSWERED)
		state->abilities = ibpm_pma_abilities(answer->data);
	else if (!state->abilities_until_ns)
		state->abilities = is_clear ? ibpm_pma_abilities(NULL)
					    : guess_abilities(sweeper->store, target);
	state->abilities_until_ns = visit->answered_ns + IBPM_MIN(life_ns, ABILITIES_LIFE_NS);
	state->guesses = is_clear ? 0 : state->guesses + (life_ns < ABILITIES_LIFE_NS);
	state->ability_failures = 0;
	target->unchanged_until_ns = 0;
	for (unsigned i = 0; i < target->port_count; i++)
		ibpm_notes(sweeper, target->first_port + i)->fec_layout = IBPM_FEC_UNKNOWN;
	if (!periodic)
		return;
	state->fec_failures = state->fec_mode_failures = state->tick_failures =
		state->sum_failures = 0;
	memset(state->details_failures, 0, sizeof(state->details_failures));
	for (unsigned i = 0; i < target->port_count; i++)
		ibpm_notes(sweeper, target->first_port + i)->wide_failures = 0;
}

static bool take_abilities(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit,
			   const struct ibpm_answer *answer)
{
	struct ibpm_target_state *state = target_state(sweeper, visit);

	ibpm_note_result(&state->ability_failures, answer->result);
	if (answer->result == IBPM_ANSWERED || state->ability_failures >= IBPM_MAX_FAILURES)
		learn(sweeper, visit, answer);
	if (state->abilities_until_ns)
		return ask_wide(sweeper, visit);
	state->abilities = ibpm_pma_abilities(NULL);
	return assemble(sweeper, visit, NULL, false);
}

static bool take_narrow(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit,
			const struct ibpm_answer *answer)
{
	visit->timed_out = answer->result == IBPM_TIMED_OUT && !sweeper->channel->give_up;
	if (answer->result != IBPM_TIMED_OUT && answer->result != IBPM_NOT_SENT)
		note_answer(visit, answer);
	if (answer->result != IBPM_ANSWERED) {
		for (visit->details = 0; visit->details < IBPM_DETAILS_COUNT; visit->details++)
			if (visit->rises[visit->details])
				report_error(sweeper, visit, NULL);
		return true;
	}
	visit->was_repeated = answer->was_repeated;
	memcpy(visit->narrow, answer->data, sizeof(visit->narrow));
	if (answer->mono_ns >= target_state(sweeper, visit)->abilities_until_ns)
		return ask(sweeper, visit, IBPM_STEP_ABILITIES, IBPM_CLASS_PORT_INFO, 0);
	return ask_wide(sweeper, visit);
}

static bool ask_counters(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit)
{
	const struct ibpm_target *target = &sweeper->targets[visit->target];

	visit->wide_only = visit->purpose == IBPM_FOR_SWEEP &&
			   sweeper->channel->last_ns < IBPM_MIN(target->unchanged_until_ns,
								target->state.abilities_until_ns) &&
			   ibpm_port_needs_only_wide(sweeper, visit->port);
	ibpm_notes(sweeper, visit->port)->settled = false;
	return visit->wide_only ? ask_wide(sweeper, visit) : ask_narrow(sweeper, visit);
}

static bool take_sum(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit,
		     const struct ibpm_answer *answer)
{
	struct ibpm_target *target = &sweeper->targets[visit->target];

	ibpm_note_result(&target->state.sum_failures, answer->result);
	/*
	 * Trust the sum for only a tenth of the interval, or xmit_wait would be counted in the
	 * wrong one. A sum asked for in an earlier sweep is not used.
	 */
	if (target->sum == IBPM_SUM_ASKED && answer->result == IBPM_ANSWERED &&
	    check_lid(sweeper, visit) == IBPM_LID_SAME &&
	    ibpm_sum_shows_no_change(sweeper, target, answer->data))
		target->unchanged_until_ns = answer->mono_ns + sweeper->settings.interval_ns / 10;
	target->sum = IBPM_SUM_NONE;
	return ask_counters(sweeper, visit);
}

void ibpm_visit_begin(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit)
{
	struct ibpm_target *target = &sweeper->targets[visit->target];
	bool asks_sum = target->sum == IBPM_SUM_DUE && visit->purpose == IBPM_FOR_SWEEP &&
			sweeper->node_load[target->node] == 1;

	visit->answered = visit->timed_out = visit->sent_clear = visit->waited = false;
	visit->lid_moved = visit->not_sent = false;
	visit->rereads = 0;
	memset(visit->rises, 0, sizeof(visit->rises));
	target->sum = asks_sum ? IBPM_SUM_ASKED : IBPM_SUM_NONE;
	if (asks_sum)
		ask(sweeper, visit, IBPM_STEP_SUM, IBPM_PORT_COUNTERS, 0);
	else
		ask_counters(sweeper, visit);
}

static void remember_route(struct ibpm_target *target, const struct ibpm_answer *answer)
{
	const struct ibpm_address *from = &answer->from, *home = &target->home;

	if (answer->result != IBPM_ANSWERED)
		target->state.via.lid = 0;
	else if (from->lid != home->lid || from->qp != home->qp || from->sl != home->sl ||
		 from->pkey_index != home->pkey_index)
		target->state.via = *from;
}

bool ibpm_visit_take(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit,
		     const struct ibpm_answer *answer)
{
	remember_route(&sweeper->targets[visit->target], answer);
	visit->not_sent |= answer->result == IBPM_NOT_SENT;
	switch (visit->step) {
	case IBPM_STEP_SUM:
		return take_sum(sweeper, visit, answer);
	case IBPM_STEP_NARROW:
		return take_narrow(sweeper, visit, answer);
	case IBPM_STEP_ABILITIES:
		return take_abilities(sweeper, visit, answer);
	case IBPM_STEP_WIDE:
		return take_wide(sweeper, visit, answer);
	case IBPM_STEP_CLEAR:
		return ask_narrow(sweeper, visit);
	case IBPM_STEP_DETAILS:
		return take_details(sweeper, visit, answer);
	case IBPM_STEP_TICK:
		return take_tick(sweeper, visit, answer);
	default:
		return take_fec(sweeper, visit, answer);
	}
}
