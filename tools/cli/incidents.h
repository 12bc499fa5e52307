/* SPDX-License-Identifier: BSD-2-Clause */
/* The running manager's incidents. */
#ifndef IBPM_CLI_INCIDENTS_H
#define IBPM_CLI_INCIDENTS_H

#include <ibpm/incidents.h>

#include "tools/cli/nodes.h"
#include "tools/query/scope.h"

/* clang-format off */
#define IBPM_CABLING_KINDS \
	(IBPM_BIT(IBPM_INCIDENT_SWITCH_DOWN) | IBPM_BIT(IBPM_INCIDENT_HOSTS_DOWN) | \
	 IBPM_BIT(IBPM_INCIDENT_RAIL_DOWN) | IBPM_BIT(IBPM_INCIDENT_LINK_DOWN) | \
	 IBPM_BIT(IBPM_INCIDENT_LINK_DEGRADED) | IBPM_BIT(IBPM_INCIDENT_LINK_MISCABLED))
/* clang-format on */

struct ibpm_incidents {
	struct ibpm_state_table *table; /* NULL if the manager gave none */
	struct ibpm_scope scope;	/* of the NODE arguments, if the snapshot knows them all */
	bool *in_scope;			/* for each row */
};

/*
 * Asks the manager. `fabric` is for the NODE arguments, and may be NULL without any. A name that
 * nobody knows ends the program. Fails if the manager is absent, on standby, or too old.
 */
int ibpm_incidents_fetch(struct ibpm_incidents *incidents, const struct ibpm_cli *cli,
			 const struct ibpm_snapshot *fabric, struct ibpm_error *error);
void ibpm_incidents_release(struct ibpm_incidents *incidents);

/* Reads the next incident in scope. `at` starts as 0. */
bool ibpm_incidents_next(const struct ibpm_incidents *incidents, uint32_t *at,
			 struct ibpm_incident *incident);

enum ibpm_standing {
	IBPM_NOT_IN_FABRIC,
	IBPM_NO_INCIDENT,
	IBPM_ACCEPTED, /* its incident is acknowledged, in maintenance, or no problem otherwise */
	IBPM_PROBLEM,
};

/*
 * Returns, for each port of `fabric`, how it stands with the open incidents of those kinds. The
 * caller frees it.
 */
uint8_t *ibpm_incidents_by_port(const struct ibpm_incidents *incidents,
				const struct ibpm_snapshot *fabric, uint64_t kinds);
enum ibpm_standing ibpm_standing_of(const uint8_t *standings, const struct ibpm_snapshot *fabric,
				    struct ibpm_end end);

/* Sends a command that changes something, and returns the answer. Exits on failure. */
char *ibpm_tell_manager(const struct ibpm_cli *cli, const char *command, struct ibpm_nodes nodes);
/* The value of --note, or "". Exits if it cannot be sent. */
const char *ibpm_flag_note(const struct ibpm_cli *cli);

#endif
