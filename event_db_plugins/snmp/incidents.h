/* SPDX-License-Identifier: BSD-2-Clause */
/* A copy of the manager's incidents, with a list of those that are rows of ibpmIncidentTable. */
#ifndef IBPM_SNMP_INCIDENTS_H
#define IBPM_SNMP_INCIDENTS_H

#include <ibpm/incidents.h>

struct incidents {
	struct ibpm_state_table *table;
	uint32_t count;
	uint32_t records[]; /* indexes into the table of those that are not closed, ascending */
};

/* Returns NULL if out of memory. */
struct incidents *incidents_create(const struct ibpm_state_table *table);
void incidents_destroy(struct incidents *incidents);

#endif
