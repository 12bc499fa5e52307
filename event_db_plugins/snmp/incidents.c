/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "incidents.h"

struct incidents *incidents_create(const struct ibpm_state_table *table)
{
	struct incidents *incidents =
		calloc(1, sizeof(*incidents) + table->row_count * sizeof(*incidents->records));
	struct ibpm_incident incident;

	if (incidents)
		incidents->table = malloc(table->size);
	if (!incidents || !incidents->table) {
		incidents_destroy(incidents);
		return NULL;
	}
	memcpy(incidents->table, table, table->size);
	for (uint32_t i = 0; ibpm_incident_read(table, i, &incident); i++)
		if (incident.row.state != IBPM_INCIDENT_CLOSED)
			incidents->records[incidents->count++] = i;
	return incidents;
}

void incidents_destroy(struct incidents *incidents)
{
	if (incidents)
		free(incidents->table);
	free(incidents);
}
