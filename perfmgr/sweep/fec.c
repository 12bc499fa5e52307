/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The FEC counters. Their layout depends on the port's FEC mode, which only an SMP can tell. So a
 * port whose mode is not known is queued, the queue is worked off one SMP at a time, and a later
 * visit reads the counters. No visit waits for it.
 */
#include "perfmgr/sweep/internal.h"

#define PERIOD_NS IBPM_MINUTE
/* Totals that have not been read for this long are withdrawn, or they would look error-free. */
#define MAX_AGE_NS (5 * IBPM_MINUTE)
#define FEC ibpm_counters_of_kind(IBPM_KIND_FEC)

static struct ibpm_target_state *state_of(const struct ibpm_sweeper *sweeper, uint32_t port)
{
	return &sweeper->targets[ibpm_notes(sweeper, port)->target].state;
}

static void add(struct ibpm_sweeper *sweeper, uint32_t port, const struct ibpm_reading *reading)
{
	struct ibpm_outcome outcome = ibpm_store_add(sweeper->store, port, reading);

	ibpm_report_outcome(sweeper, port, reading->mono_ns, &outcome);
}

static void ask_next_mode(struct ibpm_sweeper *sweeper);

static void take_mode(void *context, const struct ibpm_smp *smp, const struct ibpm_answer *answer)
{
	struct ibpm_sweeper *sweeper = context;
	uint32_t port = sweeper->fec_asked;

	sweeper->asks_fec_mode = false;
	sweeper->fec_asked = IBPM_NO_PORT;
	if (port != IBPM_NO_PORT) {
		struct ibpm_port_notes *notes = ibpm_notes(sweeper, port);

		notes->fec_queued = false;
		if (!ibpm_smp_was_dropped(sweeper->hooks.smps, answer))
			ibpm_note_result(&state_of(sweeper, port)->fec_mode_failures,
					 answer->result);
		if (answer->result == IBPM_ANSWERED) {
			notes->fec_layout = ibpm_pma_fec_layout(ibpm_smp_fec_mode(answer->data));
			notes->fec_speed = sweeper->store->records[port].port.link.speed;
		}
	} else if (answer->result == IBPM_TIMED_OUT) {
		/* Or a silent node would be first again after each drain, and starve the rest. */
		for (uint32_t i = 0; i < sweeper->target_count; i++)
			if (sweeper->targets[i].home.lid == smp->lid)
				ibpm_note_result(&sweeper->targets[i].state.fec_mode_failures,
						 answer->result);
	}
	ask_next_mode(sweeper);
}

static void ask_next_mode(struct ibpm_sweeper *sweeper)
{
	while (!sweeper->asks_fec_mode && sweeper->fec_modes.count) {
		uint32_t index = ibpm_queue_pop(&sweeper->fec_modes);
		const struct ibpm_port *port = &sweeper->store->records[index].port;
		const struct ibpm_smp smp = { .lid = port->lid,
					      .attribute = IBPM_PORT_INFO_EXTENDED,
					      .modifier = port->number,
					      .answered = take_mode,
					      .context = sweeper };

		sweeper->asks_fec_mode =
			state_of(sweeper, index)->fec_mode_failures < IBPM_MAX_FAILURES &&
			ibpm_smps_ask(sweeper->hooks.smps, &smp);
		ibpm_notes(sweeper, index)->fec_queued = sweeper->asks_fec_mode;
		if (sweeper->asks_fec_mode)
			sweeper->fec_asked = index;
	}
}

void ibpm_fec_drop_queue(struct ibpm_sweeper *sweeper)
{
	while (sweeper->fec_modes.count)
		ibpm_notes(sweeper, ibpm_queue_pop(&sweeper->fec_modes))->fec_queued = false;
	if (sweeper->fec_asked != IBPM_NO_PORT)
		ibpm_notes(sweeper, sweeper->fec_asked)->fec_queued = false;
	sweeper->fec_asked = IBPM_NO_PORT;
}

static void withdraw_totals(struct ibpm_sweeper *sweeper, const struct ibpm_visit *visit)
{
	add(sweeper, visit->port,
	    &(struct ibpm_reading){ .complete = FEC, .mono_ns = visit->answered_ns });
}

/* Only Reed-Solomon counts symbols, so the saved readings tell this even after a restart. */
static enum ibpm_fec_layout last_layout(uint64_t narrow_seen)
{
	if (narrow_seen & IBPM_BIT(IBPM_FEC_CORRECTED_SYMBOLS))
		return IBPM_FEC_REED_SOLOMON;
	return narrow_seen & FEC ? IBPM_FEC_FIRE_CODE : IBPM_FEC_UNREADABLE;
}

/* A link that is down counts nothing, so its totals stay true. */
static void check_age(struct ibpm_sweeper *sweeper, const struct ibpm_visit *visit)
{
	const struct ibpm_port *port = &sweeper->store->records[visit->port].port;
	struct ibpm_port_notes *notes = ibpm_notes(sweeper, visit->port);

	if (!(port->valid & FEC))
		return;
	if (!notes->fec_read_ns || !ibpm_port_is_up(port))
		notes->fec_read_ns = visit->answered_ns;
	if (visit->answered_ns - notes->fec_read_ns >
	    MAX_AGE_NS + 3 * sweeper->settings.interval_ns)
		withdraw_totals(sweeper, visit);
}

bool ibpm_fec_is_due(struct ibpm_sweeper *sweeper, const struct ibpm_visit *visit)
{
	const struct ibpm_target_state *state = state_of(sweeper, visit->port);
	const struct ibpm_link *link = &sweeper->store->records[visit->port].port.link;
	struct ibpm_port_notes *notes = ibpm_notes(sweeper, visit->port);

	check_age(sweeper, visit);
	if (!state->abilities.rs_fec || !ibpm_may_ask_optional(state, state->fec_failures) ||
	    !sweeper->hooks.smps)
		return false;
	if (link->speed < IBPM_SPEED_FDR || link->speed != notes->fec_speed)
		notes->fec_layout = IBPM_FEC_UNKNOWN;
	if (link->speed < IBPM_SPEED_FDR)
		return false;
	if (visit->answered_ns < notes->fec_ns)
		return false;
	if (notes->fec_layout == IBPM_FEC_UNKNOWN) {
		if (!notes->fec_queued)
			ibpm_queue_push_back(&sweeper->fec_modes, visit->port);
		notes->fec_queued = true;
		ask_next_mode(sweeper);
		return false;
	}
	/* Another mode has other counters, which cannot be compared with the last values. */
	if (notes->fec_layout !=
	    last_layout(ibpm_store_raw(sweeper->store, visit->port).narrow_seen))
		withdraw_totals(sweeper, visit);
	/* Each port has its own moment in the period, so that no one sweep carries them all. */
	notes->fec_ns = visit->answered_ns + PERIOD_NS -
			(visit->answered_ns + visit->port % 60 * (PERIOD_NS / 60)) % PERIOD_NS;
	return notes->fec_layout != IBPM_FEC_UNREADABLE;
}

void ibpm_fec_add(struct ibpm_sweeper *sweeper, uint32_t port, const struct ibpm_answer *answer)
{
	struct ibpm_reading reading = { .complete = FEC, .mono_ns = answer->mono_ns };

	ibpm_pma_read_fec(answer->data, ibpm_notes(sweeper, port)->fec_layout, &reading);
	ibpm_notes(sweeper, port)->fec_read_ns = answer->mono_ns;
	add(sweeper, port, &reading);
}
