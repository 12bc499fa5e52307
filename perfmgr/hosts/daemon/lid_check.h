/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Checks which port has a LID by asking it for NodeInfo, since ibpmd has no subnet manager's table.
 * One thread uses it.
 */
#ifndef IBPM_HOSTS_DAEMON_LID_CHECK_H
#define IBPM_HOSTS_DAEMON_LID_CHECK_H

#include "perfmgr/sweep/sweeper.h"

struct ibpm_lid_check;

/*
 * Adds a channel for subnet management packets. The engine owns the transport, even on failure.
 * free() the result once the engine is closed.
 */
struct ibpm_lid_check *ibpm_lid_check_create(struct ibpm_engine *engine,
					     struct ibpm_transport *transport);

/* Never waits. A LID that does not answer counts as moved. */
enum ibpm_lid_owner ibpm_lid_check(struct ibpm_lid_check *check, uint64_t port_guid, uint16_t lid);

#endif
