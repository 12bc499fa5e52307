/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Corrects speeds that are too low. OpenSM 3.3.23 and libibnetdisc ask for PortInfo without saying
 * that they know extended speeds. A switch may then withhold those, and show an EDR link as QDR.
 *
 * A slow link looks just the same, so nothing is done until the two ends of some cable disagree.
 * From then on, each port that shows no extended speed is asked again, one SMP at a time.
 */
#ifndef IBPM_MANAGER_SPEED_CHECK_H
#define IBPM_MANAGER_SPEED_CHECK_H

#include "perfmgr/mad/smps.h"
#include "perfmgr/topology/topology.h"

/* Starts as zeros. Only the sweeper's thread uses it. */
struct ibpm_speed_check {
	struct ibpm_topology *topology; /* it is changed in place */
	struct ibpm_smps *smps;
	bool is_needed;
	uint32_t node; /* where to look next */
	uint32_t port;
	int64_t retry_ns; /* when to go round again for the ports that failed; 0 if none has */
	unsigned found;	  /* answers that the store has not been given */
};

/* Takes a sorted topology, which must last until the next one. */
void ibpm_speed_check_begin(struct ibpm_speed_check *check, struct ibpm_topology *topology);
/* After nodes were taken out of the topology. */
void ibpm_speed_check_rewind(struct ibpm_speed_check *check);
/* Asks the next port, unless one is being asked. Each answer leads to the next question. */
void ibpm_speed_check_ask(struct ibpm_speed_check *check, struct ibpm_smps *smps);
/* True if the topology should be given to the store again. */
bool ibpm_speed_check_take_news(struct ibpm_speed_check *check);

#endif
