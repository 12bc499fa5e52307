/* SPDX-License-Identifier: BSD-2-Clause */
/* The queries' results as rows, the same on the command line and in the dashboard's API. */
#ifndef IBPM_OUTPUT_ROWS_H
#define IBPM_OUTPUT_ROWS_H

#include "tools/analysis/links.h"
#include "tools/output/table.h"
#include "tools/query/errors.h"
#include "tools/query/events.h"
#include "tools/query/history.h"

/* clang-format off */
/* The columns that ibpm_put_end() fills, for a port and for its peer. */
#define IBPM_END_COLUMNS \
	{ "guid", NULL, IBPM_AS_TEXT }, \
	{ "node_name", "NODE", IBPM_AS_TEXT }, \
	{ "port", "PORT", IBPM_AS_NUMBER }
#define IBPM_PEER_COLUMNS(name_title, port_title) \
	{ "peer_guid", NULL, IBPM_AS_TEXT }, \
	{ "peer_name", name_title, IBPM_AS_TEXT }, \
	{ "peer_port", port_title, IBPM_AS_NUMBER }
/* clang-format on */

void ibpm_put_end(struct ibpm_table *table, struct ibpm_end end);
void ibpm_put_unless_empty(struct ibpm_table *table, const char *text);

void ibpm_add_point_columns(struct ibpm_table *table);
void ibpm_put_point(struct ibpm_table *table, const struct ibpm_point *point);

void ibpm_add_event_columns(struct ibpm_table *table);
void ibpm_put_event(struct ibpm_table *table, const struct ibpm_stored_event *event);

void ibpm_add_incident_columns(struct ibpm_table *table, bool of_the_past);
void ibpm_put_incident(struct ibpm_table *table, const struct ibpm_incident *incident);

void ibpm_add_rise_columns(struct ibpm_table *table);
void ibpm_put_rise(struct ibpm_table *table, const struct ibpm_rise *rise);

void ibpm_add_cable_columns(struct ibpm_table *table);
void ibpm_put_cable(struct ibpm_table *table, const struct ibpm_cable *cable);

void ibpm_add_finding_columns(struct ibpm_table *table, bool of_the_past);
void ibpm_put_finding(struct ibpm_table *table, const struct ibpm_link_finding *finding);

#endif
