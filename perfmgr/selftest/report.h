/* SPDX-License-Identifier: BSD-2-Clause */
/* The self-test's findings in words, the options that they call for, and its verdict. */
#ifndef IBPM_SELFTEST_REPORT_H
#define IBPM_SELFTEST_REPORT_H

#include "perfmgr/selftest/findings.h"
#include "perfmgr/selftest/setup.h"

/* report.c */
void ibpm_report_kind(FILE *out, const struct ibpm_findings *kind);
void ibpm_report_kind_name(FILE *out, const struct ibpm_findings *kind);

/* advice.c */
void ibpm_report_advice(const struct ibpm_selftest *test, const struct ibpm_findings *kinds,
			size_t count);
/* Prints the problems and the last line. True if ibpm can work. */
bool ibpm_report_verdict(FILE *out, const struct ibpm_findings *kinds, size_t count);

#endif
