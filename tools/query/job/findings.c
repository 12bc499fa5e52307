/* SPDX-License-Identifier: BSD-2-Clause */
/* A job's list of findings. */
#include <stdlib.h>

#include "tools/query/job/internal.h"

const char *ibpm_job_problem_name(enum ibpm_job_problem problem)
{
	static const char *const names[] = { "down",	   "no_route",	"errors", "slow",
					     "congestion", "straggler", "reroute" };

	return names[problem];
}

struct ibpm_job_finding *ibpm_job_newest(const struct ibpm_inquiry *inquiry,
					 enum ibpm_job_problem problem, uint32_t port)
{
	uint32_t number = inquiry->newest[problem][port];

	return number ? &inquiry->job->findings[number - 1] : NULL;
}

struct ibpm_job_finding *ibpm_job_note(struct ibpm_inquiry *inquiry, enum ibpm_job_problem problem,
				       uint32_t port, uint32_t peer, enum ibpm_certainty certainty,
				       struct ibpm_span span)
{
	struct ibpm_job_finding *finding = ibpm_job_newest(inquiry, problem, port);
	struct ibpm_job *job = inquiry->job;

	if (!finding || finding->peer != peer) {
		if (!ibpm_grow(&job->findings, job->finding_count, sizeof(*finding))) {
			ibpm_inquiry_check(inquiry, -1);
			return NULL;
		}
		finding = &job->findings[job->finding_count++];
		*finding = (struct ibpm_job_finding){ problem, port, peer, .span = span };
		inquiry->newest[problem][port] = (uint32_t)job->finding_count;
	}
	finding->certainty = IBPM_MAX(finding->certainty, certainty);
	finding->span.since_ns = IBPM_MIN(finding->span.since_ns, span.since_ns);
	finding->span.until_ns = IBPM_MAX(finding->span.until_ns, span.until_ns);
	return finding;
}

static int worst_first(const void *left, const void *right)
{
	const struct ibpm_job_finding *a = left, *b = right;

	if (a->problem != b->problem)
		return a->problem < b->problem ? -1 : 1;
	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	if (a->certainty != b->certainty)
		return a->certainty > b->certainty ? -1 : 1;
	if (a->span.since_ns != b->span.since_ns)
		return a->span.since_ns < b->span.since_ns ? -1 : 1;
	return (a->port > b->port) - (a->port < b->port);
}

void ibpm_job_sort_findings(struct ibpm_job *job)
{
	if (job->finding_count)
		qsort(job->findings, job->finding_count, sizeof(*job->findings), worst_first);
}
