/* SPDX-License-Identifier: BSD-2-Clause */
/* The two forms of `ibpm health`, and what they share. Neither judges what the manager has. */
#ifndef IBPM_COMMANDS_HEALTH_CHECKS_H
#define IBPM_COMMANDS_HEALTH_CHECKS_H

#include "tools/cli/incidents.h"
#include "tools/output/checklist.h"

/* What could not be had is NULL, and has its reason here. */
struct ibpm_health {
	const struct ibpm_cli *cli;
	struct ibpm_checklist list;
	const struct ibpm_snapshot *snapshot;
	struct ibpm_incidents incidents;
	struct ibpm_error no_snapshot, no_incidents;
	unsigned active_ports; /* in scope, once ibpm_health_ports() has counted them */
};

/* Each creates the checklist and fills it. */
void ibpm_health_of_fabric(struct ibpm_health *health);
void ibpm_health_of_nodes(struct ibpm_health *health);

void ibpm_health_begin(struct ibpm_health *health);
/* A row for each open incident of those kinds, problems first. Those of `as_notes` are none. */
void ibpm_health_incidents(struct ibpm_health *health, uint64_t kinds, uint64_t as_notes);
/* A row on the age of the snapshot. */
void ibpm_health_age(struct ibpm_health *health, bool manager_runs);
/* A row for each host in scope that has fewer active ports than --expect-ports. */
void ibpm_health_ports(struct ibpm_health *health);

#endif
