/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "tools/query/points.h"
#include "tools/query/rises.h"
#include "tools/query/sums.h"

/* A set within one period. Unknown rates are NAN. */
struct moment {
	uint32_t ports, linked_ports_read, linked_ports;
	double bytes_per_s[IBPM_DIRECTIONS], capacity, wait_per_s;
};

struct summing {
	struct ibpm_sums *sums;
	struct ibpm_db *db;
	struct ibpm_past *past;
	struct ibpm_periods periods;
	size_t *step_of;	       /* by period */
	size_t *first_member;	       /* by port, and one more */
	struct ibpm_port_ids own;      /* the members */
	bool *is_counted;	       /* by port: a member, or at some time a member's peer */
	struct moment *moments;	       /* by set */
	struct ibpm_cabling *cablings; /* by port */
	struct ibpm_sum *step;	       /* the sums of the step at hand */
};

#define FOR_EACH_SET(member, summing, index)                                             \
	for (const struct ibpm_membership *(member) =                                    \
		     (summing)->sums->members + (summing)->first_member[index];          \
	     (member) < (summing)->sums->members + (summing)->first_member[(index) + 1]; \
	     (member)++)

/* Steps are round on the local clock, so that a day ends at midnight. */
static int64_t end_of_step(int64_t time_ns, int64_t step_ns)
{
	time_t seconds = (time_t)((time_ns - 1) / IBPM_SECOND);
	int64_t offset_ns, end_ns;
	struct tm fields;

	if (!step_ns || !localtime_r(&seconds, &fields))
		return time_ns;
	offset_ns = fields.tm_gmtoff * IBPM_SECOND;
	end_ns = ((time_ns - 1 + offset_ns) / step_ns + 1) * step_ns;
	if (step_ns <= IBPM_HOUR || step_ns % IBPM_SECOND)
		return end_ns - offset_ns;
	/* Summer time may begin or end within a long step. */
	seconds = (time_t)(end_ns / IBPM_SECOND);
	gmtime_r(&seconds, &fields);
	fields.tm_isdst = -1;
	return mktime(&fields) * IBPM_SECOND;
}

static void list_steps(struct summing *summing)
{
	struct ibpm_sums *sums = summing->sums;

	for (size_t i = 0; i < summing->periods.count; i++) {
		int64_t end_ns = end_of_step(summing->periods.items[i].time_ns, sums->step_ns);

		if (!sums->step_count || end_ns != sums->ends_ns[sums->step_count - 1])
			sums->ends_ns[sums->step_count++] = end_ns;
		summing->step_of[i] = sums->step_count - 1;
	}
}

static bool is_member(const struct summing *summing, uint32_t index)
{
	return index != IBPM_NO_PORT &&
	       summing->first_member[index] < summing->first_member[index + 1];
}

static void index_members(struct summing *summing)
{
	const struct ibpm_past *past = summing->past;
	size_t at = 0;

	for (uint32_t port = 0; port <= past->fabric->port_count; port++) {
		while (at < summing->sums->member_count && summing->sums->members[at].port < port)
			at++;
		summing->first_member[port] = at;
	}
	for (int64_t id = 1; id <= past->last_id; id++)
		if (is_member(summing, past->index[id]))
			summing->own.ids[summing->own.count++] = id;
}

static void add_sample(void *context, int64_t id, const struct ibpm_sql_sample *sample)
{
	static const unsigned counters[] = { IBPM_XMIT_BYTES, IBPM_RCV_BYTES };
	const struct summing *summing = context;
	uint32_t index = summing->past->index[id];
	const struct ibpm_link *link = &ibpm_snapshot_port(summing->past->fabric, index)->link;

	FOR_EACH_SET(member, summing, index) {
		struct moment *moment = &summing->moments[member->set];
		struct ibpm_sum *sum = &summing->step[member->set];

		moment->ports++;
		moment->linked_ports_read += link->state > IBPM_PORT_DOWN;
		moment->capacity += (double)link->bytes_per_s;
		ibpm_add_known(&moment->wait_per_s, ibpm_sql_rate(sample, IBPM_XMIT_WAIT));
		sum->lower_bound |= sample->lower_bound;
		for (int way = 0; way < IBPM_DIRECTIONS; way++) {
			if (!(sample->valid & IBPM_BIT(counters[way]))) {
				sum->lower_bound = true;
				continue;
			}
			sum->bytes[way] = ibpm_add_counts(sum->bytes[way],
							  (int64_t)sample->counts[counters[way]]);
			ibpm_add_known(&moment->bytes_per_s[way],
				       ibpm_sql_rate(sample, counters[way]));
			/* The ports' own peaks in a merged period may not have come together. */
			sum->peak[way] = fmax(sum->peak[way], (double)sample->peaks[counters[way]]);
		}
	}
}

static void note_links(const struct summing *summing)
{
	for (size_t i = 0; i < summing->sums->member_count; i++) {
		const struct ibpm_membership *member = &summing->sums->members[i];
		const struct ibpm_port *port =
			ibpm_snapshot_port(summing->past->fabric, member->port);

		summing->moments[member->set].linked_ports += port->link.state > IBPM_PORT_DOWN;
		summing->is_counted[member->port] = true;
		if (port->peer != IBPM_NO_PORT)
			summing->is_counted[port->peer] = true;
	}
}

static void add_moment(struct ibpm_sum *sum, const struct moment *moment, double seconds)
{
	sum->ports = IBPM_MAX(sum->ports, moment->ports);
	sum->lower_bound |= seconds > 0 && moment->linked_ports_read < moment->linked_ports;
	ibpm_mean_add(&sum->wait_per_s, moment->wait_per_s, seconds);
	for (int way = 0; way < IBPM_DIRECTIONS; way++) {
		double rate = moment->bytes_per_s[way];

		ibpm_mean_add(&sum->bytes_per_s[way], rate, seconds);
		if (moment->capacity > 0 && !isnan(rate))
			ibpm_mean_add(&sum->share[way], fmin(rate / moment->capacity, 1), seconds);
		sum->peak[way] = fmax(sum->peak[way], rate);
	}
}

static void add_period(struct summing *summing, size_t index)
{
	const struct ibpm_period *period = &summing->periods.items[index];
	uint32_t sets = summing->sums->set_count;

	summing->step = summing->sums->items + summing->step_of[index] * sets;
	for (uint32_t set = 0; set < sets; set++)
		summing->moments[set] =
			(struct moment){ .bytes_per_s = { NAN, NAN }, .wait_per_s = NAN };
	ibpm_past_advance(summing->past, period->time_ns);
	note_links(summing);
	ibpm_sql_read_samples_of(&summing->db->samples, &period->stored, summing->own.ids,
				 summing->own.count, add_sample, summing);
	for (uint32_t set = 0; set < sets; set++)
		add_moment(&summing->step[set], &summing->moments[set],
			   (double)period->stored.ns / 1e9);
}

static void add_rise(void *context, const struct ibpm_stored_rise *rise)
{
	const struct summing *summing = context;
	const struct ibpm_sums *sums = summing->sums;
	struct ibpm_sum *step =
		sums->items +
		summing->step_of[ibpm_period_of(summing->periods, rise->period)] * sums->set_count;
	uint32_t index = summing->past->index[rise->port], peer;

	FOR_EACH_SET(member, summing, index)
		step[member->set].errors =
			ibpm_add_counts(step[member->set].errors, rise->increase);
	ibpm_find_cabling(summing->db, rise->port, rise->period, &summing->cablings[index]);
	peer = ibpm_past_index(summing->past, summing->cablings[index].peer_id);
	if (peer == IBPM_NO_PORT)
		return;
	FOR_EACH_SET(member, summing, peer) {
		bool is_within = false;

		FOR_EACH_SET(own, summing, index)
			is_within |= own->set == member->set;
		if (!is_within)
			step[member->set].peer_errors =
				ibpm_add_counts(step[member->set].peer_errors, rise->increase);
	}
}

static void add_errors(struct summing *summing, struct ibpm_span span)
{
	const struct ibpm_past *past = summing->past;
	struct ibpm_port_ids *ids = &summing->own;

	ids->count = 0;
	for (int64_t id = 1; id <= past->last_id; id++)
		if (past->index[id] != IBPM_NO_PORT && summing->is_counted[past->index[id]])
			ids->ids[ids->count++] = id;
	ibpm_find_rises(summing->db, &(struct ibpm_rise_search){
					     .span = ibpm_span_as_read(summing->db, span, false),
					     .ports = ids,
					     .counters = ibpm_counters_of_kind(IBPM_KIND_ERROR),
					     .each = add_rise,
					     .context = summing });
}

static void add_all(struct summing *summing, struct ibpm_span span)
{
	struct ibpm_sums *sums = summing->sums;
	struct ibpm_db *db = summing->db;
	uint32_t ports = summing->past->fabric->port_count;

	sums->items = ibpm_db_calloc(db, sums->step_count * sums->set_count, sizeof(*sums->items));
	summing->first_member = ibpm_db_calloc(db, ports, sizeof(size_t));
	summing->own.ids = ibpm_db_calloc(db, ports, sizeof(int64_t));
	summing->is_counted = ibpm_db_calloc(db, ports, sizeof(bool));
	summing->moments = ibpm_db_calloc(db, sums->set_count, sizeof(*summing->moments));
	summing->cablings = ibpm_db_calloc(db, ports, sizeof(*summing->cablings));
	if (sums->items && summing->first_member && summing->own.ids && summing->is_counted &&
	    summing->moments && summing->cablings) {
		index_members(summing);
		for (size_t i = 0; i < summing->periods.count; i++)
			add_period(summing, i);
		add_errors(summing, span);
	}
	free(summing->first_member);
	free(summing->own.ids);
	free(summing->is_counted);
	free(summing->moments);
	free(summing->cablings);
}

bool ibpm_find_sums(struct ibpm_sums *sums, struct ibpm_db *db, struct ibpm_past *past,
		    struct ibpm_span span)
{
	struct summing summing = { .sums = sums,
				   .db = db,
				   .past = past,
				   .periods = ibpm_find_periods(
					   db, ibpm_span_as_read(db, span, true)) };
	bool fits;

	sums->ends_ns = ibpm_db_calloc(db, summing.periods.count, sizeof(*sums->ends_ns));
	summing.step_of = ibpm_db_calloc(db, summing.periods.count, sizeof(*summing.step_of));
	if (sums->ends_ns && summing.step_of)
		list_steps(&summing);
	fits = sums->step_count * sums->set_count <= IBPM_MOST_SUMS;
	if (fits && sums->step_count)
		add_all(&summing, span);
	free(summing.step_of);
	free(summing.periods.items);
	return fits;
}

void ibpm_sums_release(struct ibpm_sums *sums)
{
	free(sums->ends_ns);
	free(sums->items);
}
