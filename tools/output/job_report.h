/* SPDX-License-Identifier: BSD-2-Clause */
/* A job's verdict and findings, for people and for programs. */
#ifndef IBPM_OUTPUT_JOB_REPORT_H
#define IBPM_OUTPUT_JOB_REPORT_H

#include "common/snapshot/selection.h"
#include "tools/output/table.h"
#include "tools/output/unread.h"
#include "tools/query/job/job.h"

#define IBPM_SCREEN_FINDINGS 12
/* What a verdict is made from, for `unread`. */
#define IBPM_JOB_SOURCES (IBPM_FROM_SAMPLES | IBPM_FROM_LINKS | IBPM_FROM_THE_START)
#define IBPM_JOB_NEEDS_HOSTS "a job runs on hosts, and these are switches"

struct ibpm_job_report {
	const struct ibpm_job *job;
	const struct ibpm_unknown *unknown;
	struct ibpm_warnings
		unread;	      /* the time and ports; the report adds the job's other doubts */
	size_t most_findings; /* to show */
};

/* CSV has the findings, and the rest becomes warnings. */
void ibpm_print_job(FILE *out, struct ibpm_job_report *report, enum ibpm_format format);
/* Only the findings, with their columns. */
void ibpm_put_job_findings(struct ibpm_table *table, const struct ibpm_job_report *report);

#endif
