/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Finds out whether ibpm can read a fabric's devices rightly. It asks a few nodes of each kind,
 * with one Get in flight at a time, and keeps nothing.
 */
#ifndef IBPM_SELFTEST_SELFTEST_H
#define IBPM_SELFTEST_SELFTEST_H

#include "perfmgr/selftest/setup.h"

/* Returns 1 if ibpm can work, 0 if the report says why not, and -1 if the test could not run. */
int ibpm_selftest_run(const struct ibpm_selftest *test, struct ibpm_error *error);

#endif
