/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Finds out whether ibpm can read a fabric's devices rightly. It asks a few nodes of each kind,
 * with one Get in flight at a time, and keeps nothing.
 */
#ifndef IBPM_SELFTEST_SELFTEST_H
#define IBPM_SELFTEST_SELFTEST_H

#include <stdio.h>

#include "common/config/options.h"
#include "perfmgr/mad/transport.h"
#include "perfmgr/topology/topology.h"

struct ibpm_selftest {
	const struct ibpm_topology *topology; /* sorted */
	const json_t *options;
	struct ibpm_transport *(*open)(void *context, bool for_smps, struct ibpm_error *error);
	void *context;
	FILE *report;
	FILE *record; /* may be NULL */
};

/* Returns 1 if ibpm can work, 0 if the report says why not, and -1 if the test could not be made.
 */
int ibpm_selftest_run(const struct ibpm_selftest *test, struct ibpm_error *error);

#endif
