/* SPDX-License-Identifier: BSD-2-Clause */
/* Asks one node all that a sweep might, one Get after another, and notes what it shows. */
#ifndef IBPM_SELFTEST_INSPECT_H
#define IBPM_SELFTEST_INSPECT_H

#include "perfmgr/mad/smps.h"
#include "perfmgr/selftest/findings.h"
#include "perfmgr/selftest/setup.h"

/* Starts as zeros. */
struct ibpm_inspector {
	const struct ibpm_selftest *test;
	struct ibpm_engine engine;
	struct ibpm_smps smps;
	struct ibpm_channel *channel;
	uint16_t pkey_index;

	/* The node that is being asked. */
	struct ibpm_findings *kind;
	struct ibpm_address address;
	int64_t deadline_ns;
	unsigned timeouts; /* in a row */

	bool is_waiting;
	struct ibpm_answer answer;
};

/* Close the engine afterwards, even on failure. */
int ibpm_inspector_open(struct ibpm_inspector *inspector, const struct ibpm_selftest *test,
			struct ibpm_error *error);
/* Begins no question after deadline_ns. */
void ibpm_inspect_node(struct ibpm_inspector *inspector, const struct ibpm_topology_node *node,
		       struct ibpm_findings *kind, int64_t deadline_ns);

static inline bool ibpm_port_can_be_asked(const struct ibpm_topology_port *port)
{
	return port->link.state == IBPM_PORT_ACTIVE && ibpm_lid_is_unicast(port->lid);
}

#endif
