/* SPDX-License-Identifier: BSD-2-Clause */
/* Shows the manager's counter_stuck incidents, since nothing is collected from such a counter. */
#include "common/util/text.h"
#include "tools/cli/incidents.h"
#include "tools/commands/doctor/checks.h"

void ibpm_doctor_stuck(struct ibpm_findings *findings, const struct ibpm_cli *cli)
{
	struct ibpm_incident incident, shown = { 0 };
	struct ibpm_incidents incidents;
	struct ibpm_error ignored;
	unsigned ports = 0;

	/* The other checks say why a manager has no incidents to give. */
	if (ibpm_incidents_fetch(&incidents, cli, NULL, &ignored) < 0)
		return;
	for (uint32_t at = 0; ibpm_incidents_next(&incidents, &at, &incident);) {
		if (incident.row.kind != IBPM_INCIDENT_COUNTER_STUCK ||
		    incident.row.state == IBPM_INCIDENT_CLOSED)
			continue;
		if (!(shown.row.flags & IBPM_INCIDENT_IS_PROBLEM))
			shown = incident;
		ports += incident.row.links;
	}
	if (ports)
		ibpm_found(
			findings, "counters",
			shown.row.flags & IBPM_INCIDENT_IS_PROBLEM ? IBPM_VERDICT_PROBLEM
								   : IBPM_VERDICT_NOTE,
			"`ibpm incidents` has the cure for each counter_stuck; `ibpm ack` accepts one",
			"counters are stuck on %u port%s: %s", ports, ibpm_plural(ports),
			shown.message);
	ibpm_incidents_release(&incidents);
}
