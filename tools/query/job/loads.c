/* SPDX-License-Identifier: BSD-2-Clause */
/* How long the ports that a job sent by had to wait, and where that began. */
#include <stdlib.h>

#include "tools/analysis/stragglers.h"
#include "tools/analysis/trees.h"
#include "tools/query/job/internal.h"
#include "tools/query/means.h"

/* Periods times ports, for each hop beyond the job's links. This takes about 30 ms. */
#define MOST_DOWNSTREAM_SAMPLES 250000

struct waiting {
	double seconds;	       /* while the job sent by the port */
	struct ibpm_span span; /* of the periods in which it waited much */
	enum ibpm_certainty certainty;
	bool is_within; /* one of those periods lay wholly in the job's time */
};

struct judging {
	struct ibpm_inquiry *inquiry;
	struct waiting *waits;	 /* for each port */
	struct ibpm_means means; /* of the job's ports, and of those that trees lead to */
	int64_t read_ns;
	double most_waiting; /* in seconds, of all its ports in one period */
	int64_t worst_ns;    /* the middle of that period */
};

static void add_waits(void *context, struct ibpm_span period, double seconds,
		      const struct ibpm_rates *rates)
{
	struct judging *judging = context;
	const struct ibpm_inquiry *inquiry = judging->inquiry;
	double total = 0;

	for (uint32_t i = 0; i < inquiry->fabric->port_count; i++) {
		struct waiting *waiting = &judging->waits[i];
		enum ibpm_certainty certainty;
		double share =
			inquiry->job->used[i] ? rates[i].xmit_wait * inquiry->tick_shares[i] : 0;

		if (!(share > 0))
			continue;
		share = IBPM_MIN(share, 1);
		certainty = ibpm_job_use(inquiry, i, period).sending;
		if (!certainty)
			continue;
		total += share * seconds;
		waiting->seconds += share * seconds;
		waiting->certainty = IBPM_MAX(waiting->certainty, certainty);
		if (share < IBPM_HARMFUL_WAIT)
			continue;
		waiting->is_within |= ibpm_sweep_is_within(inquiry, period);
		if (!waiting->span.since_ns)
			waiting->span.since_ns =
				IBPM_MAX(period.since_ns, inquiry->job->span.since_ns);
		waiting->span.until_ns = IBPM_MIN(period.until_ns, inquiry->job->span.until_ns);
	}
	if (total > judging->most_waiting) {
		judging->most_waiting = total;
		judging->worst_ns = period.since_ns + (period.until_ns - period.since_ns) / 2;
	}
}

static double wait_of(const struct judging *judging, uint32_t port)
{
	return judging->waits[port].seconds / judging->means.seconds;
}

/* One finding, at the job's port that is nearest to the root. */
static void note_tree(const struct judging *judging, const struct ibpm_tree *tree)
{
	const struct ibpm_tree_port *nearest = NULL, *root = tree->ports;
	const struct ibpm_snapshot *fabric = judging->inquiry->fabric;
	const struct ibpm_port *there = ibpm_snapshot_port(fabric, root->index);
	struct ibpm_job_finding *finding;
	size_t count = 0;

	for (const struct ibpm_tree_port *at = root; at < root + tree->count; at++)
		if (wait_of(judging, at->index) >= IBPM_HARMFUL_WAIT && !count++)
			nearest = at;
	finding = nearest ? ibpm_job_note(judging->inquiry, IBPM_JOB_CONGESTION, nearest->index,
					  nearest->peer, judging->waits[nearest->index].certainty,
					  judging->waits[nearest->index].span)
			  : NULL;
	if (!finding)
		return;
	finding->weight = wait_of(judging, nearest->index);
	IBPM_EXPLAIN(finding, "congestion: waited %s %.0f %% of the time",
		     nearest->lower_bound ? "at least" : "about", 100 * finding->weight);
	if (nearest == root)
		IBPM_EXPLAIN(finding, "; it starts here (%s)", ibpm_cause_name(tree->cause));
	else
		IBPM_EXPLAIN(finding, "; it starts at %s port %s (%s)",
			     ibpm_port_name(fabric, there), ibpm_title_in(fabric, there).text,
			     ibpm_cause_name(tree->cause));
	if (count > 1)
		IBPM_EXPLAIN(finding, ", and holds up %zu more of its ports", count - 1);
	if (!judging->waits[nearest->index].is_within)
		IBPM_EXPLAIN(finding, IBPM_PERHAPS_OUTSIDE);
}

/* Flags the unread ports of each switch that a waiting port sends to. Returns how many. */
static size_t look_downstream(const struct judging *judging, const struct ibpm_snapshot *fabric,
			      bool *is_read, bool *wanted)
{
	size_t count = 0;

	for (uint32_t i = 0; i < fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(fabric, i);
		const struct ibpm_node *next;

		if (!is_read[i] || port->peer == IBPM_NO_PORT ||
		    !(ibpm_wait_share(fabric, port, judging->means.rates[i].xmit_wait) >=
		      IBPM_DEFAULT_MIN_WAIT))
			continue;
		next = ibpm_snapshot_node(fabric, ibpm_port_peer(fabric, port)->node);
		for (uint32_t j = next->first_port; j < next->first_port + next->port_count; j++) {
			count += !is_read[j] && !wanted[j];
			wanted[j] = !is_read[j];
		}
	}
	return count;
}

/* A tree's root may lie off the job's links. Reading only the way there saves most of the time. */
static void read_downstream(const struct judging *judging, const struct ibpm_snapshot *fabric)
{
	const struct ibpm_inquiry *inquiry = judging->inquiry;
	bool *is_read = ibpm_db_calloc(inquiry->db, fabric->port_count, sizeof(*is_read));
	bool *wanted = ibpm_db_calloc(inquiry->db, fabric->port_count, sizeof(*wanted));
	size_t count;

	if (is_read)
		memcpy(is_read, inquiry->job->used, fabric->port_count);
	while (is_read && wanted && !ibpm_inquiry_failed(inquiry) &&
	       (count = look_downstream(judging, fabric, is_read, wanted))) {
		struct ibpm_means more = { .wanted = wanted,
					   .most_samples = IBPM_MIN(
						   MOST_DOWNSTREAM_SAMPLES *
							   (size_t)fabric->port_count / count,
						   IBPM_MOST_SAMPLES) };

		ibpm_find_means(&more, inquiry->db, &inquiry->job->past, inquiry->job->span,
				judging->read_ns);
		for (uint32_t i = 0; more.rates && i < fabric->port_count; i++) {
			if (wanted[i])
				judging->means.rates[i] = more.rates[i];
			is_read[i] |= wanted[i];
			wanted[i] = false;
		}
		free(more.rates);
	}
	free(is_read);
	free(wanted);
}

static void note_trees(const struct judging *judging, const struct ibpm_routes *routes)
{
	struct ibpm_trees trees = { .fabric = routes->fabric,
				    .min_wait = IBPM_DEFAULT_MIN_WAIT,
				    .routes = routes };

	read_downstream(judging, routes->fabric);
	if (ibpm_inquiry_check(judging->inquiry, ibpm_trees_add(&trees, judging->means.rates, 0))) {
		ibpm_trees_sort(&trees);
		for (size_t i = 0; i < trees.count; i++)
			note_tree(judging, &trees.items[i]);
	}
	ibpm_trees_release(&trees);
}

static void note_earlier_trees(const struct judging *judging)
{
	struct ibpm_inquiry *inquiry = judging->inquiry;
	int64_t time_ns = IBPM_MAX(judging->worst_ns, inquiry->replayed.since_ns);
	struct ibpm_past *past = inquiry->start.fabric ? &inquiry->start : &inquiry->job->past;
	struct ibpm_past_routes routes;

	ibpm_past_advance(past, time_ns);
	ibpm_past_routes_load(&routes, inquiry->db, past->fabric, time_ns);
	if (!ibpm_inquiry_failed(inquiry))
		note_trees(judging, &routes.routes);
	ibpm_routes_release(&routes.routes);
}

/* Trees follow the links and routes of the time in which the job waited most. */
static void find_congestion(const struct judging *judging)
{
	const struct ibpm_inquiry *inquiry = judging->inquiry;
	bool has_wait = false;

	for (uint32_t i = 0; i < inquiry->fabric->port_count; i++)
		has_wait |= wait_of(judging, i) >= IBPM_HARMFUL_WAIT;
	if (!has_wait)
		return;
	if (inquiry->phase_count > 1 &&
	    judging->worst_ns < inquiry->phases[inquiry->phase_count - 1].since_ns)
		note_earlier_trees(judging);
	else
		note_trees(judging, &inquiry->routes.routes);
}

/* The end of the last sweep that counts. */
static int64_t last_reading(const struct ibpm_inquiry *inquiry)
{
	const struct ibpm_span span = inquiry->job->span;
	sqlite3_stmt *row = ibpm_db_query(
		inquiry->db,
		"SELECT time - ns / 1e9, time FROM period WHERE time > :until ORDER BY time LIMIT 1",
		&span);
	int64_t read_ns = span.until_ns;

	while (ibpm_db_next(inquiry->db, row)) {
		const struct ibpm_span read = { ibpm_db_time_ns(row, 0), ibpm_db_time_ns(row, 1) };

		if (ibpm_sweep_counts(inquiry, read))
			read_ns = read.until_ns + 1000;
	}
	return read_ns;
}

void ibpm_job_judge_loads(struct ibpm_inquiry *inquiry)
{
	struct ibpm_job *job = inquiry->job;
	struct judging judging = {
		.inquiry = inquiry,
		.waits = ibpm_db_calloc(inquiry->db, inquiry->fabric->port_count,
					sizeof(*judging.waits)),
		.means = { .each = add_waits, .context = &judging, .wanted = job->used },
		.read_ns = last_reading(inquiry),
	};

	if (judging.waits)
		ibpm_find_means(&judging.means, inquiry->db, &job->past, job->span,
				judging.read_ns);
	job->periods = judging.means.periods;
	job->periods_seen = judging.means.periods_seen;
	job->has_coarse_loads = judging.means.is_coarse;
	if (judging.waits && judging.means.seconds > 0 && !ibpm_inquiry_failed(inquiry)) {
		find_congestion(&judging);
		ibpm_job_find_stragglers(inquiry, judging.means.rates);
	}
	free(judging.means.rates);
	free(judging.waits);
}
