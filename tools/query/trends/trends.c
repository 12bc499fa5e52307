/* SPDX-License-Identifier: BSD-2-Clause */
/* The series of errors and drops, what the load says of each sign, and the ranking. */
#include <math.h>
#include <stdlib.h>

#include <ibpm/cable.h>

#include "tools/query/means.h"
#include "tools/query/rises.h"
#include "tools/query/trends/internal.h"

/* Management packets alone stay well below this, each way. */
#define IDLE_BYTES_PER_S 10000
/* A load that rose less than this explains nothing. */
#define LEAST_LOAD_FACTOR 1.5
#define LOAD_SAMPLES 2000000

static uint32_t peer_of(const struct ibpm_snapshot *fabric, uint32_t index)
{
	return ibpm_cable_has_both_ends(fabric, index) ? ibpm_snapshot_port(fabric, index)->peer
						       : index;
}

void ibpm_study_series(struct study *study, uint32_t index, enum ibpm_signal signal,
		       const struct ibpm_series *series)
{
	struct ibpm_trends *trends = study->trends;
	uint32_t peer = peer_of(trends->fabric, index);
	struct ibpm_trend trend;

	if (!ibpm_scope_has(study->scope, ibpm_end_at(trends->fabric, index)) &&
	    !ibpm_scope_has(study->scope, ibpm_end_at(trends->fabric, peer)))
		return;
	trends->judged[signal] += series->count >= IBPM_LEAST_TREND_STEPS;
	if (!ibpm_is_worsening(signal, series, &trend))
		return;
	if (ibpm_grow(&trends->signs, trends->sign_count, sizeof(*trends->signs)))
		trends->signs[trends->sign_count++] = (struct ibpm_sign){
			index, IBPM_MIN(index, peer), signal, IBPM_NO_DOUBT, trend, *series
		};
	else
		ibpm_sql_fail(&study->db->sql, "out of memory");
}

struct counting {
	const struct study *study;
	port_values *errors, *drops;
};

static void add_rise(void *context, const struct ibpm_stored_rise *rise)
{
	const struct counting *counting = context;
	uint32_t index = ibpm_past_index(counting->study->past, rise->port);
	port_values *counts =
		rise->counter == IBPM_LINK_DOWNED ? counting->drops : counting->errors;

	if (index != IBPM_NO_PORT)
		counts[index][ibpm_step_of(counting->study, rise->period)] += (float)rise->increase;
}

/* Takes the smaller of the two counts of each step. */
static void study_counts(struct study *study, uint32_t index, enum ibpm_signal signal,
			 const float *counts, const float *other_counts)
{
	struct ibpm_series series;

	series.count = 0;
	IBPM_FOR_EACH_BIT(at, study->usable[index]) {
		const struct step *step = &study->steps[at];

		series.points[series.count++] = (struct ibpm_series_point){
			step->span.since_ns, step->span.until_ns,
			IBPM_MIN(counts[at], other_counts[at]) / step->seconds, step->seconds
		};
	}
	ibpm_study_series(study, index, signal, &series);
}

static void study_errors(struct study *study)
{
	const struct ibpm_snapshot *fabric = study->past->fabric;
	struct counting counting = {
		study, ibpm_db_calloc(study->db, fabric->port_count, sizeof(port_values)),
		ibpm_db_calloc(study->db, fabric->port_count, sizeof(port_values))
	};

	if (counting.errors && counting.drops)
		ibpm_find_rises(study->db,
				&(struct ibpm_rise_search){
					.span = { 0, IBPM_NEVER },
					.after = study->after_period,
					.last = study->steps[study->step_count - 1].last_period,
					.counters = IBPM_CABLE_ERRORS,
					.each = add_rise,
					.context = &counting });
	for (uint32_t i = 0; counting.errors && counting.drops && i < fabric->port_count; i++) {
		uint32_t peer = peer_of(fabric, i);

		study_counts(study, i, IBPM_SIGNAL_ERRORS, counting.errors[i], counting.errors[i]);
		/* A host that restarts makes a drop at only one end. An unread end has no say. */
		if (ibpm_port_stands_for_cable(fabric, i))
			study_counts(study, i, IBPM_SIGNAL_DROPS, counting.drops[i],
				     counting.drops[study->usable[peer] ? peer : i]);
	}
	free(counting.errors);
	free(counting.drops);
}

/* Bytes a second at a sign's port. */
struct load {
	struct ibpm_mean received_before, received_now, either_way_now;
};

struct weighing {
	const struct ibpm_trends *trends;
	struct load *loads; /* for each sign */
};

static void add_loads(void *context, struct ibpm_span period, double seconds,
		      const struct ibpm_rates *rates)
{
	const struct weighing *weighing = context;

	for (size_t i = 0; i < weighing->trends->sign_count; i++) {
		const struct ibpm_sign *sign = &weighing->trends->signs[i];
		const struct ibpm_series_point *points = sign->series.points;
		const struct ibpm_rates *rate = &rates[sign->index];
		struct load *load = &weighing->loads[i];

		if (period.until_ns > points[sign->trend.first].since_ns) {
			ibpm_mean_add(&load->received_now, rate->rcv_bytes, seconds);
			ibpm_mean_add(&load->either_way_now,
				      fmax(rate->rcv_bytes, rate->xmit_bytes), seconds);
		} else if (period.until_ns > points[0].since_ns &&
			   period.until_ns <= points[sign->series.count / 2 - 1].until_ns) {
			ibpm_mean_add(&load->received_before, rate->rcv_bytes, seconds);
		}
	}
}

/* A load that is not known is NAN here, and raises no doubt. */
static enum ibpm_trend_doubt doubt_of(const struct ibpm_sign *sign, const struct load *load)
{
	double before = ibpm_mean_of(load->received_before);
	double now = ibpm_mean_of(load->received_now);
	double factor = isnan(before) ? NAN : now / fmax(before, IDLE_BYTES_PER_S);

	if (ibpm_mean_of(load->either_way_now) < IDLE_BYTES_PER_S)
		return IBPM_LINK_IS_IDLE;
	if (sign->signal == IBPM_SIGNAL_ERRORS && factor >= LEAST_LOAD_FACTOR &&
	    sign->trend.factor < 2 * factor)
		return IBPM_LOAD_ROSE_TOO;
	return IBPM_NO_DOUBT;
}

static void weigh_loads(const struct study *study, struct ibpm_span span)
{
	struct ibpm_trends *trends = study->trends;
	struct weighing weighing = { trends, ibpm_db_calloc(study->db, trends->sign_count,
							    sizeof(struct load)) };
	struct ibpm_means means = { .each = add_loads,
				    .context = &weighing,
				    .most_samples = LOAD_SAMPLES };

	if (!weighing.loads)
		return;
	ibpm_find_means(&means, study->db, study->past, span, span.until_ns);
	for (size_t i = 0; i < trends->sign_count; i++)
		trends->signs[i].doubt = doubt_of(&trends->signs[i], &weighing.loads[i]);
	free(means.rates);
	free(weighing.loads);
}

static int larger_first(double a, double b)
{
	return (a < b) - (a > b);
}

/* Drops come before errors, each by how many more there are; then the rest, by their factor. */
static int by_seriousness(const struct ibpm_sign *a, const struct ibpm_sign *b)
{
	int order = (a->doubt != IBPM_NO_DOUBT) - (b->doubt != IBPM_NO_DOUBT);

	if (!order)
		order = (int)IBPM_MIN(a->signal, IBPM_SIGNAL_LIGHT) -
			(int)IBPM_MIN(b->signal, IBPM_SIGNAL_LIGHT);
	if (!order && a->signal < IBPM_SIGNAL_LIGHT)
		order = larger_first(a->trend.now - a->trend.before,
				     b->trend.now - b->trend.before);
	if (!order)
		order = larger_first(a->trend.factor, b->trend.factor);
	return order ? order : larger_first(b->index, a->index);
}

static int by_cable(const void *left, const void *right)
{
	const struct ibpm_sign *a = left, *b = right;

	return a->cable != b->cable ? larger_first(b->cable, a->cable) : by_seriousness(a, b);
}

static int by_first_sign(const void *left, const void *right)
{
	const struct ibpm_worsening_link *a = left, *b = right;

	return by_seriousness(a->signs, b->signs);
}

static void rank(struct ibpm_db *db, struct ibpm_trends *trends)
{
	const struct ibpm_sign *signs = trends->signs;

	trends->links = ibpm_db_calloc(db, trends->sign_count, sizeof(*trends->links));
	if (!trends->links)
		return;
	qsort(trends->signs, trends->sign_count, sizeof(*signs), by_cable);
	for (size_t first = 0, end = 0; first < trends->sign_count; first = end) {
		while (end < trends->sign_count && signs[end].cable == signs[first].cable)
			end++;
		trends->links[trends->link_count++] =
			(struct ibpm_worsening_link){ signs + first, end - first };
		trends->sure_count += signs[first].doubt == IBPM_NO_DOUBT;
	}
	qsort(trends->links, trends->link_count, sizeof(*trends->links), by_first_sign);
}

int ibpm_query_trends(struct ibpm_db *db, struct ibpm_past *past, struct ibpm_span span,
		      const struct ibpm_scope *scope, struct ibpm_trends *trends,
		      struct ibpm_error *error)
{
	struct study study = { .db = db, .past = past, .scope = scope, .trends = trends };

	*trends = (struct ibpm_trends){ .fabric = past->fabric };
	ibpm_db_begin(db);
	study.usable = ibpm_db_calloc(db, past->fabric->port_count, sizeof(*study.usable));
	if (study.usable)
		ibpm_study_steps(&study, span);
	if (study.step_count) {
		trends->span =
			(struct ibpm_span){ study.steps[0].span.since_ns,
					    study.steps[study.step_count - 1].span.until_ns };
		study_errors(&study);
		ibpm_study_rounds(&study, span);
	}
	if (trends->sign_count) {
		weigh_loads(&study, span);
		rank(db, trends);
	}
	free(study.usable);
	return ibpm_db_end(db, error);
}

void ibpm_trends_release(struct ibpm_trends *trends)
{
	free(trends->signs);
	free(trends->links);
}
