/* SPDX-License-Identifier: BSD-2-Clause */
/* The error counters that rose on a job's links while it used them. */
#include <inttypes.h>
#include <stdlib.h>

#include <ibpm/cable.h>

#include "tools/query/job/internal.h"
#include "tools/query/rises.h"

/* These drop only management packets. */
#define HARMLESS (IBPM_BIT(IBPM_VL15_DROPPED) | IBPM_BIT(IBPM_QP1_DROPPED))

struct tally {
	int64_t rises[IBPM_COUNTER_COUNT];
	int64_t drops[2]; /* at the finding's port and peer */
	bool is_within;	  /* some rise surely came in the job's time */
};

struct counting {
	struct ibpm_inquiry *inquiry;
	struct ibpm_cabling *cablings; /* for each port */
	struct tally *tallies;	       /* for each finding */
	size_t tally_count;
	int64_t period, period_since_ns;
};

/* When the first of the rise's sweeps began to count. */
static int64_t start_of(struct counting *counting, const struct ibpm_stored_rise *rise)
{
	struct ibpm_db *db = counting->inquiry->db;
	sqlite3_stmt *row;

	if (counting->period == rise->period)
		return counting->period_since_ns;
	counting->period = rise->period;
	counting->period_since_ns = rise->first_ns - counting->inquiry->kept.interval_ns;
	row = ibpm_db_query(
		db, "SELECT time - ns / 1e9 FROM period WHERE id = :id AND tier = 0 AND ns", NULL);
	ibpm_db_bind(row, ":id", rise->period);
	while (ibpm_db_next(db, row))
		if (rise->first_ns == rise->last_ns)
			counting->period_since_ns = ibpm_db_time_ns(row, 0);
	return counting->period_since_ns;
}

static struct tally *tally_of(struct counting *counting, const struct ibpm_job_finding *finding)
{
	const struct ibpm_job *job = counting->inquiry->job;

	for (; finding && counting->tally_count < job->finding_count; counting->tally_count++) {
		if (!ibpm_grow(&counting->tallies, counting->tally_count, sizeof(struct tally))) {
			ibpm_inquiry_check(counting->inquiry, -1);
			return NULL;
		}
		counting->tallies[counting->tally_count] = (struct tally){ 0 };
	}
	return finding ? &counting->tallies[finding - job->findings] : NULL;
}

static bool is_down_finding_of(const struct ibpm_inquiry *inquiry, uint32_t port, uint32_t peer)
{
	const struct ibpm_job_finding *finding =
		port == IBPM_NO_PORT ? NULL : ibpm_job_newest(inquiry, IBPM_JOB_DOWN, port);

	return finding && finding->peer == peer;
}

/* A drop that was too short for the subnet manager to see shows only here. */
static struct tally *count_drop(struct counting *counting, const uint32_t ends[2],
				enum ibpm_certainty certainty, struct ibpm_span read,
				int64_t increase)
{
	struct ibpm_inquiry *inquiry = counting->inquiry;
	int64_t changed_ns = inquiry->job->past.changed_ns[ends[0]];
	bool is_peer = is_down_finding_of(inquiry, ends[1], ends[0]) ||
		       (!is_down_finding_of(inquiry, ends[0], ends[1]) && ends[1] != IBPM_NO_PORT &&
			!ibpm_port_stands_for_cable(inquiry->fabric, ends[0]));
	struct ibpm_job_finding *finding;
	struct tally *tally;

	if (is_down_finding_of(inquiry, ends[is_peer], ends[!is_peer]) &&
	    *ibpm_job_newest(inquiry, IBPM_JOB_DOWN, ends[is_peer])->reason)
		return NULL;
	/* The link came up just before the job, as that of a host that was started for it. */
	if (changed_ns > read.since_ns && changed_ns <= inquiry->job->span.since_ns)
		return NULL;
	finding = ibpm_job_note(inquiry, IBPM_JOB_DOWN, ends[is_peer], ends[!is_peer], certainty,
				read);
	tally = tally_of(counting, finding);
	if (tally) {
		tally->drops[is_peer] = ibpm_add_counts(tally->drops[is_peer], increase);
		finding->weight = (double)IBPM_MAX(tally->drops[0], tally->drops[1]);
	}
	return tally;
}

static struct tally *count_errors(struct counting *counting, const uint32_t ends[2],
				  enum ibpm_certainty certainty, struct ibpm_span read,
				  const struct ibpm_stored_rise *rise)
{
	struct ibpm_job_finding *finding = ibpm_job_note(counting->inquiry, IBPM_JOB_ERRORS,
							 ends[0], ends[1], certainty, read);
	struct tally *tally = tally_of(counting, finding);

	if (tally) {
		tally->rises[rise->counter] =
			ibpm_add_counts(tally->rises[rise->counter], rise->increase);
		finding->weight += (double)rise->increase;
	}
	return tally;
}

static void count_rise(void *context, const struct ibpm_stored_rise *rise)
{
	struct counting *counting = context;
	struct ibpm_inquiry *inquiry = counting->inquiry;
	struct ibpm_job *job = inquiry->job;
	uint32_t ends[2] = { ibpm_past_index(&job->past, rise->port) };
	struct ibpm_span read = { start_of(counting, rise), rise->last_ns };
	enum ibpm_certainty certainty;
	struct tally *tally;

	if (ends[0] == IBPM_NO_PORT || read.since_ns >= job->span.until_ns ||
	    !(certainty = ibpm_job_use(inquiry, ends[0], read).cable))
		return;
	if (!ibpm_sweep_counts(inquiry, read)) {
		job->errors_just_after++;
		return;
	}
	ibpm_find_cabling(inquiry->db, rise->port, rise->period, &counting->cablings[ends[0]]);
	ends[1] = ibpm_past_index(&job->past, counting->cablings[ends[0]].peer_id);
	tally = rise->counter == IBPM_LINK_DOWNED
			? count_drop(counting, ends, certainty, read, rise->increase)
			: count_errors(counting, ends, certainty, read, rise);
	if (tally)
		tally->is_within |= ibpm_sweep_is_within(inquiry, read);
}

static void explain(struct ibpm_job_finding *finding, struct tally *tally)
{
	if (finding->problem == IBPM_JOB_DOWN)
		IBPM_EXPLAIN(finding, "link dropped briefly: link_downed rose by %.0f",
			     finding->weight);
	for (;;) {
		unsigned most = 0;

		for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
			most = tally->rises[id] > tally->rises[most] ? id : most;
		if (!tally->rises[most])
			break;
		IBPM_EXPLAIN(finding, "%s%s +%" PRId64, *finding->reason ? ", " : "",
			     ibpm_counter(most)->name, tally->rises[most]);
		tally->rises[most] = 0;
	}
	if (!tally->is_within)
		IBPM_EXPLAIN(finding, IBPM_PERHAPS_OUTSIDE);
}

void ibpm_job_find_errors(struct ibpm_inquiry *inquiry)
{
	struct ibpm_job *job = inquiry->job;
	struct counting counting = { .inquiry = inquiry,
				     .cablings = ibpm_db_calloc(inquiry->db,
								inquiry->fabric->port_count,
								sizeof(*counting.cablings)) };
	size_t first = job->finding_count;

	if (counting.cablings)
		ibpm_find_rises(
			inquiry->db,
			&(struct ibpm_rise_search){
				.span = { job->span.since_ns,
					  job->span.until_ns + inquiry->kept.fresh_for_ns },
				.counters = ibpm_counters_of_kind(IBPM_KIND_ERROR) & ~HARMLESS,
				.each = count_rise,
				.context = &counting });
	for (size_t i = first; i < counting.tally_count; i++)
		explain(&job->findings[i], &counting.tallies[i]);
	free(counting.tallies);
	free(counting.cablings);
}
