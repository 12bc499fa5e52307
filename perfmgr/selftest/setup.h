/* SPDX-License-Identifier: BSD-2-Clause */
/* What the self-test is run on, and where it writes. */
#ifndef IBPM_SELFTEST_SETUP_H
#define IBPM_SELFTEST_SETUP_H

#include <stdio.h>

#include "common/config/options.h"
#include "perfmgr/mad/transport.h"
#include "perfmgr/topology/topology.h"

struct ibpm_selftest {
	const struct ibpm_topology *topology; /* sorted */
	const json_t *options;
	ibpm_open_transport *open;
	void *context;
	FILE *report;
	FILE *record; /* may be NULL */
};

#endif
