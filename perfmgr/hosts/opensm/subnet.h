/* SPDX-License-Identifier: BSD-2-Clause */
/* What ibpm reads from OpenSM's picture of the subnet. */
#ifndef IBPM_HOSTS_OPENSM_SUBNET_H
#define IBPM_HOSTS_OPENSM_SUBNET_H

#include "perfmgr/hosts/opensm/osm.h"
#include "perfmgr/sweep/sweeper.h"

/* Only on the SM's thread: no other can be sure that the routing engine still exists. */
struct ibpm_topology *ibpm_subnet_copy(osm_opensm_t *osm);

/*
 * Only on the SM's thread, just after a discovery: the nodes that it did not find, and that OpenSM
 * is about to drop. NULL if no switch is among them, or if memory is short.
 */
struct ibpm_topology *ibpm_subnet_losses(osm_opensm_t *osm);

/* These give up rather than wait for routing to let go of the lock. */
enum ibpm_lid_owner ibpm_subnet_check_lid(osm_opensm_t *osm, uint64_t port_guid, uint16_t lid,
					  int64_t wait_ns);
/* Returns 1 if any description has changed, 0 if none has, and -1 if the lock was busy. */
int ibpm_subnet_refresh_names(osm_opensm_t *osm, struct ibpm_topology *topology);

#endif
