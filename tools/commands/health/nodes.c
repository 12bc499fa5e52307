/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * ibpm health NODE...: a node check, whose failure drains the node. So it fails only for what
 * touches those nodes, or if it cannot tell. A full disk under the database must not drain a
 * cluster, and neither must a job that congests it.
 */
#include "tools/commands/health/checks.h"

static void check_nodes(struct ibpm_health *health)
{
	const uint64_t others = IBPM_BIT(IBPM_INCIDENT_CONGESTION);
	char all_well[64];

	ibpm_check_begin(&health->list, "data");
	ibpm_health_age(health, true);
	ibpm_check_begin(&health->list, "ports");
	if (health->incidents.scope.chosen)
		ibpm_health_ports(health);
	else
		ibpm_check_say(&health->list,
			       ibpm_flag(health->cli, "expect-ports") ? IBPM_VERDICT_CRITICAL
								      : IBPM_VERDICT_NOTE,
			       IBPM_NO_END, "a node has had no link since this manager took over");
	snprintf(all_well, sizeof(all_well), "%u %s active", health->active_ports,
		 health->active_ports == 1 ? "port is" : "ports are");
	ibpm_check_end(&health->list, all_well, "dump");
	ibpm_check_begin(&health->list, "incidents");
	ibpm_health_incidents(health, UINT64_MAX, others);
	ibpm_check_end(&health->list, "none is open", "incidents");
}

void ibpm_health_of_nodes(struct ibpm_health *health)
{
	int result = ibpm_incidents_fetch(&health->incidents, health->cli, health->snapshot,
					  &health->no_incidents);

	ibpm_health_begin(health);
	if (result == 0 && health->snapshot) {
		check_nodes(health);
		return;
	}
	ibpm_check_begin(&health->list, result < 0 ? "manager" : "data");
	ibpm_check_say(&health->list, IBPM_VERDICT_BLIND, IBPM_NO_END, "%s",
		       result < 0 ? health->no_incidents.text : health->no_snapshot.text);
}
