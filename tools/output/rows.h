/* SPDX-License-Identifier: BSD-2-Clause */
/* The queries' results as rows, the same on the command line and in the dashboard's API. */
#ifndef IBPM_OUTPUT_ROWS_H
#define IBPM_OUTPUT_ROWS_H

#include "tools/analysis/links.h"
#include "tools/output/table.h"
#include "tools/query/errors.h"
#include "tools/query/events.h"
#include "tools/query/history.h"

void ibpm_add_point_columns(struct ibpm_table *table);
void ibpm_put_point(struct ibpm_table *table, const struct ibpm_point *point);

void ibpm_add_event_columns(struct ibpm_table *table);
void ibpm_put_event(struct ibpm_table *table, const struct ibpm_past_event *event);

void ibpm_add_rise_columns(struct ibpm_table *table);
void ibpm_put_rise(struct ibpm_table *table, const struct ibpm_rise *rise);

void ibpm_add_cable_columns(struct ibpm_table *table);
void ibpm_put_cable(struct ibpm_table *table, const struct ibpm_cable *cable);

void ibpm_add_finding_columns(struct ibpm_table *table);
void ibpm_put_finding(struct ibpm_table *table, const struct ibpm_link_finding *finding);

#endif
