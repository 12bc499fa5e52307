/* SPDX-License-Identifier: BSD-2-Clause */
/* The manager's incidents, which are in every scrape unless it is on standby. */
#ifndef IBPM_PROMETHEUS_INCIDENTS_H
#define IBPM_PROMETHEUS_INCIDENTS_H

#include <ibpm/incidents.h>

#include "text.h"

/* How many are open, and then the header of ibpm_incident. */
void ibpm_put_incident_counts(struct text *text, const struct ibpm_state_table *table);
/* Writes nothing for one that is closed. */
void ibpm_put_incident(struct text *text, const struct ibpm_incident *incident);

#endif
