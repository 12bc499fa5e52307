/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Cuts the time into steps, and finds which of them say something of each port's present cable. A
 * link that was down, unread or another link at first would otherwise seem to have got worse.
 */
#include <math.h>
#include <stdlib.h>

#include "tools/query/trends/internal.h"

/* A port that was unread for more than this share of a step has no figure for it. */
#define MOST_UNREAD 0.25

unsigned ibpm_step_of(const struct study *study, int64_t period)
{
	unsigned step = 0;

	while (step + 1 < study->step_count && study->steps[step].last_period < period)
		step++;
	return step;
}

/* By the periods' own lengths, so that neither a stop nor a step of the clock leaves one empty. */
static void cut_steps(struct study *study, struct ibpm_periods periods)
{
	double total = 0, passed = 0, last_number = -1;

	for (size_t i = 0; i < periods.count; i++)
		total += (double)periods.items[i].stored.ns;
	for (const struct ibpm_period *period = periods.items;
	     period < periods.items + periods.count; period++) {
		double ns = (double)period->stored.ns;
		double number = fmin(floor((passed + ns / 2) / total * IBPM_TREND_STEPS),
				     IBPM_TREND_STEPS - 1);
		struct step *step;

		if (ns <= 0)
			continue;
		if (!study->step_count)
			study->after_period = period->after;
		if (number > last_number)
			study->steps[study->step_count++].span.since_ns =
				period->time_ns - period->stored.ns;
		step = &study->steps[study->step_count - 1];
		step->last_period = period->stored.id;
		step->span.until_ns = period->time_ns;
		step->seconds += ns / 1e9;
		passed += ns;
		last_number = number;
	}
}

/* What a port's link was when it was last active. */
struct last_link {
	uint64_t peer_guid, bytes_per_s;
	uint8_t peer_number;
	bool was_active; /* at the end of the step before */
};

/* A faster link has more errors by right. One that has fallen back keeps its past. */
static void follow_link(uint32_t *usable, struct last_link *last, const struct ibpm_port *port,
			uint32_t step_bit)
{
	bool is_active = port->link.state == IBPM_PORT_ACTIVE;

	if (is_active &&
	    (last->peer_guid != port->peer_guid || last->peer_number != port->peer_number ||
	     last->bytes_per_s < port->link.bytes_per_s))
		*usable = 0;
	else if (is_active && last->was_active)
		*usable |= step_bit;
	if (is_active)
		*last = (struct last_link){ port->peer_guid, port->link.bytes_per_s,
					    port->peer_number, true };
	last->was_active = is_active;
}

static void follow_links(struct study *study, struct ibpm_span span)
{
	const struct ibpm_snapshot *fabric = study->past->fabric;
	struct last_link *links = ibpm_db_calloc(study->db, fabric->port_count, sizeof(*links));

	for (unsigned step = 0; links && study->step_count && step <= study->step_count; step++) {
		ibpm_past_advance(study->past, step ? study->steps[step - 1].span.until_ns
						    : study->steps[0].span.since_ns + IBPM_MS);
		for (uint32_t i = 0; i < fabric->port_count; i++)
			follow_link(&study->usable[i], &links[i], ibpm_snapshot_port(fabric, i),
				    1U << step >> 1);
	}
	ibpm_past_advance(study->past, span.until_ns);
	/* A link that has been moved since the last step has no past either. */
	for (uint32_t i = 0; links && i < fabric->port_count; i++)
		follow_link(&study->usable[i], &links[i], ibpm_snapshot_port(fabric, i), 0);
	free(links);
}

/* The step after such a time is spoilt too: it has the counts of all of it. */
static void leave_out_lapses(struct study *study, struct ibpm_span span)
{
	static const char sql[] =
		"SELECT port, since, time FROM lapse WHERE time > :since AND since < :until"
		" AND time - since > :least / 1e9"
		" UNION ALL SELECT port, since, 9e9 - 1 FROM open_lapse";
	sqlite3_stmt *row = ibpm_db_query(study->db, sql, &span);

	ibpm_db_bind(row, ":least", (int64_t)(MOST_UNREAD * study->steps[0].seconds * 1e9));
	while (ibpm_db_next(study->db, row)) {
		uint32_t index = ibpm_past_index(study->past, sqlite3_column_int64(row, 0));
		int64_t since_ns = ibpm_db_time_ns(row, 1), until_ns = ibpm_db_time_ns(row, 2);

		for (unsigned i = 0; index != IBPM_NO_PORT && i < study->step_count; i++)
			if (study->steps[i].span.until_ns > since_ns + IBPM_MS &&
			    study->steps[i].span.since_ns <= until_ns + IBPM_MS)
				study->usable[index] &= ~(1U << i);
	}
}

static void leave_out_old_modules(struct study *study, struct ibpm_span span)
{
	sqlite3_stmt *row = ibpm_db_query(
		study->db,
		"SELECT port, until FROM former_module WHERE until > :since AND until <= :until",
		&span);

	while (ibpm_db_next(study->db, row)) {
		uint32_t index = ibpm_past_index(study->past, sqlite3_column_int64(row, 0));
		uint32_t before = 0, peer;

		if (index == IBPM_NO_PORT)
			continue;
		for (unsigned i = 0; i < study->step_count; i++)
			before |=
				(uint32_t)(study->steps[i].span.since_ns < ibpm_db_time_ns(row, 1))
				<< i;
		peer = ibpm_snapshot_port(study->past->fabric, index)->peer;
		study->usable[index] &= ~before;
		if (peer != IBPM_NO_PORT)
			study->usable[peer] &= ~before;
	}
}

void ibpm_study_steps(struct study *study, struct ibpm_span span)
{
	struct ibpm_periods periods = ibpm_find_periods(study->db, span);

	cut_steps(study, periods);
	free(periods.items);
	follow_links(study, span);
	leave_out_lapses(study, span);
	leave_out_old_modules(study, span);
}
