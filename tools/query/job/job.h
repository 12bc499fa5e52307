/* SPDX-License-Identifier: BSD-2-Clause */
/* What went wrong on the links that some hosts could use, in a span of time. */
#ifndef IBPM_QUERY_JOB_JOB_H
#define IBPM_QUERY_JOB_JOB_H

#include "common/config/baseline.h"
#include "tools/analysis/network.h"
#include "tools/query/past.h"
#include "tools/query/scope.h"

/* A job's times are known to about a second at each end. */
#define IBPM_JOB_SLACK_NS IBPM_SECOND

/* The most serious first. */
enum ibpm_job_problem {
	IBPM_JOB_DOWN,
	IBPM_JOB_NO_ROUTE,
	IBPM_JOB_ERRORS,
	IBPM_JOB_SLOW,
	IBPM_JOB_CONGESTION,
	IBPM_JOB_STRAGGLER,
	IBPM_JOB_REROUTE,
	IBPM_JOB_PROBLEMS
};

struct ibpm_job_finding {
	enum ibpm_job_problem problem;
	uint32_t port, peer; /* in the job's fabric */
	enum ibpm_certainty certainty;
	struct ibpm_span span;
	double weight; /* orders the findings of one problem */
	char reason[3 * IBPM_NAME_SIZE];
};

/* Set the first two fields, and zero the rest. */
struct ibpm_job {
	struct ibpm_span span;		      /* one without an end gets that of the newest sweep */
	const struct ibpm_baseline *baseline; /* or NULL */

	struct ibpm_past past;
	char (*hosts)[IBPM_NAME_SIZE]; /* in their natural order */
	size_t host_count;
	bool *used;			   /* for each port, whether the job could use its cable */
	size_t links[IBPM_OWN + 1];	   /* those cables, by certainty */
	struct ibpm_job_finding *findings; /* worst first */
	size_t finding_count;

	/* What could hide a finding, beside the time and ports that were not read. */
	int64_t unread_from_ns;	  /* the newest sweep, if the job ended well after it */
	int64_t untraced_from_ns; /* from then on its routes changed too often to follow */
	size_t stuck_ports;
	size_t hosts_lacking_rails; /* while the fabric has HCAs that name no host */
	bool has_absent_ports; /* of its hosts, which had not joined the fabric when it began */
	bool has_coarse_loads;

	/* What is worth knowing. */
	size_t retired_ports;	  /* of its hosts: long down, and missed by no incident */
	size_t errors_just_after; /* rises in a sweep that has hardly any of its time */
	size_t periods, periods_seen;
	bool has_usual_slowness; /* some link is slower than its ends support, as most such are */
};

/* Whether the scope has more than switches. */
bool ibpm_scope_has_host(const struct ibpm_scope *scope);

/* The hosts are those in scope; switches are ignored. Release the job after -1 too. */
int ibpm_query_job(struct ibpm_db *db, const struct ibpm_scope *scope, struct ibpm_job *job,
		   struct ibpm_error *error);
void ibpm_job_release(struct ibpm_job *job);

const char *ibpm_job_problem_name(enum ibpm_job_problem problem);

#endif
