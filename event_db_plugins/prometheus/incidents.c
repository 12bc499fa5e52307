/* SPDX-License-Identifier: BSD-2-Clause */
#include "incidents.h"

/* Stores limit a label's length. A list that is cut short would name the wrong hosts. */
#define LONGEST_HOSTS 1000

void ibpm_put_incident_counts(struct text *text, const struct ibpm_state_table *table)
{
	uint64_t counts[IBPM_ERROR + 1] = { 0 };
	struct ibpm_incident incident;

	for (uint32_t i = 0; ibpm_incident_read(table, i, &incident); i++)
		if (incident.row.state == IBPM_INCIDENT_OPEN)
			counts[incident.row.severity < IBPM_ERROR ? incident.row.severity
								  : IBPM_ERROR]++;
	ibpm_put_header(text, "ibpm_incidents_open", "gauge",
			"Incidents that are neither acknowledged nor closed");
	for (unsigned severity = 0; severity < COUNT(counts); severity++) {
		ibpm_put(text, "ibpm_incidents_open{");
		ibpm_put_label(text, "severity", ibpm_incident_severity_name(severity));
		ibpm_put_value(text, counts[severity]);
	}
	ibpm_put_header(text, "ibpm_incident", "gauge", "1 for each incident until it closes");
}

/* The message is no label, since its counts change with each sweep. */
void ibpm_put_incident(struct text *text, const struct ibpm_incident *incident)
{
	const struct ibpm_incident_row *row = &incident->row;

	if (row->state == IBPM_INCIDENT_CLOSED)
		return;
	ibpm_put(text, "ibpm_incident{");
	ibpm_put_number_label(text, "id", row->id);
	ibpm_put_label(text, "kind", ibpm_incident_kind_name(row->kind));
	ibpm_put_label(text, "severity", ibpm_incident_severity_name(row->severity));
	ibpm_put_label(text, "state", ibpm_incident_state_name(row->state));
	ibpm_put_label(text, "muted", row->flags & IBPM_INCIDENT_MUTED ? "true" : "false");
	ibpm_put_label(text, "settling", row->flags & IBPM_INCIDENT_SETTLING ? "true" : "false");
	if (row->guid)
		ibpm_put_guid_label(text, "node_guid", row->guid);
	ibpm_put_label(text, "node_name", incident->node_name);
	if (row->port)
		ibpm_put_number_label(text, "port", row->port);
	if (*incident->label)
		ibpm_put_label(text, "label", incident->label);
	ibpm_put_label(text, "peer_name", incident->peer_name);
	if (strlen(incident->hosts) <= LONGEST_HOSTS)
		ibpm_put_label(text, "hosts", incident->hosts);
	ibpm_put_value(text, 1);
}
