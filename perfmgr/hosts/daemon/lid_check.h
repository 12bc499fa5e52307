/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Checks which port has a LID by asking it for NodeInfo, since ibpmd has no subnet manager's table.
 * One thread uses it.
 */
#ifndef IBPM_HOSTS_DAEMON_LID_CHECK_H
#define IBPM_HOSTS_DAEMON_LID_CHECK_H

#include "perfmgr/sweep/sweeper.h"

struct ibpm_lid_check;

/* The SMPs must be open. free() the result once their engine is closed. */
struct ibpm_lid_check *ibpm_lid_check_create(struct ibpm_smps *smps);

/* Never waits. A LID that does not answer counts as moved. */
enum ibpm_lid_owner ibpm_lid_check(struct ibpm_lid_check *check, uint64_t port_guid, uint16_t lid);

#endif
