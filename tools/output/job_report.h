/* SPDX-License-Identifier: BSD-2-Clause */
/* A job's verdict and findings, for people and for programs. */
#ifndef IBPM_OUTPUT_JOB_REPORT_H
#define IBPM_OUTPUT_JOB_REPORT_H

#include "common/snapshot/selection.h"
#include "tools/output/table.h"
#include "tools/output/unread.h"
#include "tools/query/job/job.h"

#define IBPM_SCREEN_FINDINGS 12

struct ibpm_job_report {
	const struct ibpm_job *job;
	const struct ibpm_unknown *unknown;
	struct ibpm_warnings
		unread;	      /* the time and ports; the report adds the job's other doubts */
	size_t most_findings; /* in a table */
};

void ibpm_print_job(struct ibpm_job_report *report, enum ibpm_format format);

#endif
