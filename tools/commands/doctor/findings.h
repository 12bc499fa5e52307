/* SPDX-License-Identifier: BSD-2-Clause */
/* The rows of `ibpm doctor`: what was found, and what to do about it. */
#ifndef IBPM_COMMANDS_DOCTOR_FINDINGS_H
#define IBPM_COMMANDS_DOCTOR_FINDINGS_H

#include "tools/output/checklist.h"

struct ibpm_findings {
	struct ibpm_table *table;
	bool for_people;
	unsigned problems;
};

struct ibpm_findings ibpm_findings_create(enum ibpm_format format);
/* Prints the findings, and returns the exit status. */
int ibpm_findings_finish(struct ibpm_findings *findings);

/* `advice` may be NULL. */
IBPM_PRINTF(5)
void ibpm_found(struct ibpm_findings *findings, const char *check, enum ibpm_verdict verdict,
		const char *advice, const char *format, ...);

#endif
