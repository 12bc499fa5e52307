/* SPDX-License-Identifier: BSD-2-Clause */
/* What the parts of a job's query share. A failure sticks in the database's connection. */
#ifndef IBPM_QUERY_JOB_INTERNAL_H
#define IBPM_QUERY_JOB_INTERNAL_H

#include "common/util/text.h"
#include "tools/analysis/groups.h"
#include "tools/analysis/traffic.h"
#include "tools/query/job/job.h"
#include "tools/query/routes.h"

/* How sure we are that the job sent by a port, and that it used the port's cable either way. */
struct ibpm_use {
	uint8_t sending : 2, cable : 2;
};

/* A time in which the job's links and routes stayed the same. It lasts until the next. */
struct ibpm_phase {
	int64_t since_ns;
	struct ibpm_use *uses; /* for each port */
};

enum ibpm_port_mark {
	IBPM_PORT_IS_OWN = 1,
	IBPM_PORT_IS_MISSED = 2, /* an incident says that it is down */
	IBPM_PORT_IS_STUCK = 4,
};

struct ibpm_inquiry {
	struct ibpm_db *db;
	struct ibpm_job *job;
	const struct ibpm_snapshot *fabric;
	struct ibpm_kept kept;
	struct ibpm_span replayed; /* the part of its time that the database has */
	struct ibpm_groups hosts;
	struct ibpm_endpoint *endpoints; /* the hosts' ports */
	size_t endpoint_count;
	uint8_t *marks; /* for each port */
	/* For each port, the share of its time that a tick a second is, when it last had a link. */
	double *tick_shares;
	struct ibpm_past start; /* a copy of the job's before the replay, if links change */
	struct ibpm_past_routes routes;
	struct ibpm_phase *phases;
	size_t phase_count;
	uint32_t *newest[IBPM_JOB_PROBLEMS]; /* each port's finding, counted from 1 */
};

static inline bool ibpm_inquiry_failed(const struct ibpm_inquiry *inquiry)
{
	return ibpm_sql_failed(&inquiry->db->sql);
}

/* Fails the inquiry if a function that only needs memory has returned -1. */
static inline bool ibpm_inquiry_check(const struct ibpm_inquiry *inquiry, int result)
{
	if (result < 0)
		ibpm_sql_fail(&inquiry->db->sql, "out of memory");
	return !ibpm_inquiry_failed(inquiry);
}

/* Whether a sweep that read that time has enough of the job's to count. */
static inline bool ibpm_sweep_counts(const struct ibpm_inquiry *inquiry, struct ibpm_span read)
{
	const struct ibpm_span span = inquiry->job->span;

	return read.since_ns <= span.since_ns || read.until_ns <= span.until_ns ||
	       span.until_ns - read.since_ns >
		       IBPM_MIN(IBPM_JOB_SLACK_NS, inquiry->kept.interval_ns / 10);
}

/* Whether all that a sweep read in that time is surely the job's. */
static inline bool ibpm_sweep_is_within(const struct ibpm_inquiry *inquiry, struct ibpm_span read)
{
	return read.since_ns >= inquiry->job->span.since_ns - IBPM_JOB_SLACK_NS &&
	       read.until_ns - IBPM_JOB_SLACK_NS <= inquiry->job->span.until_ns;
}

#define IBPM_PERHAPS_OUTSIDE " (perhaps just outside the job's time)"

/* These make the findings, in this order. The first also makes the phases. */
void ibpm_job_replay_links(struct ibpm_inquiry *inquiry);
void ibpm_job_find_errors(struct ibpm_inquiry *inquiry);
void ibpm_job_judge_loads(struct ibpm_inquiry *inquiry);
/* `rates` has each port's means. */
void ibpm_job_find_stragglers(struct ibpm_inquiry *inquiry, const struct ibpm_rates *rates);

/* The surest at any moment of the span. */
struct ibpm_use ibpm_job_use(const struct ibpm_inquiry *inquiry, uint32_t port,
			     struct ibpm_span span);

/*
 * Adds the finding, or widens by it the one of that problem, port and peer. The result is valid
 * until the next call. NULL after a failure.
 */
struct ibpm_job_finding *ibpm_job_note(struct ibpm_inquiry *inquiry, enum ibpm_job_problem problem,
				       uint32_t port, uint32_t peer, enum ibpm_certainty certainty,
				       struct ibpm_span span);
/* NULL if the port has none. */
struct ibpm_job_finding *ibpm_job_newest(const struct ibpm_inquiry *inquiry,
					 enum ibpm_job_problem problem, uint32_t port);
void ibpm_job_sort_findings(struct ibpm_job *job);

#define IBPM_EXPLAIN(finding, ...) \
	ibpm_text_append((finding)->reason, sizeof((finding)->reason), __VA_ARGS__)

#endif
