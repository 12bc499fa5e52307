/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * ibpm health NODE...: a node check, whose failure drains the node. So it fails only for what
 * touches those nodes, or if it cannot tell. A full disk under the database must not drain a
 * cluster, and neither must a job that congests it.
 */
#include <ibpm/sections.h>

#include "tools/commands/health/checks.h"

/* One missed reading is not the node's fault, and nor is a sweep that ran out of time. */
static bool is_silent(const struct ibpm_health *health)
{
	const bool *chosen = health->incidents.scope.chosen;
	struct ibpm_incident incident;
	bool has_lasted = false;

	for (uint32_t at = 0; ibpm_incidents_next(&health->incidents, &at, &incident);)
		has_lasted |= incident.row.kind == IBPM_INCIDENT_PORT_UNREAD &&
			      incident.row.state != IBPM_INCIDENT_CLOSED &&
			      !(incident.row.flags & IBPM_INCIDENT_SETTLING);
	for (uint32_t i = 0; chosen && i < health->snapshot->port_count; i++) {
		enum ibpm_unread reason = chosen[i] ? ibpm_port_unread(health->snapshot, i) : 0;

		if (reason && reason != IBPM_UNREAD_OVERRUN &&
		    (has_lasted || !ibpm_snapshot_port(health->snapshot, i)->time_ns))
			return true;
	}
	return false;
}

static void check_nodes(struct ibpm_health *health)
{
	const uint64_t others = IBPM_BIT(IBPM_INCIDENT_CONGESTION) |
				(is_silent(health) ? 0 : IBPM_BIT(IBPM_INCIDENT_PORT_UNREAD));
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
