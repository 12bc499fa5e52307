/* SPDX-License-Identifier: BSD-2-Clause */
/* A cable as a screen for a ticket, or as a row for each end. */
#ifndef IBPM_OUTPUT_CABLE_REPORT_H
#define IBPM_OUTPUT_CABLE_REPORT_H

#include "tools/analysis/advice.h"
#include "tools/output/table.h"

void ibpm_print_cable_screen(const struct ibpm_cable_facts *cable);
/* Adds the columns too. */
void ibpm_put_cable_rows(struct ibpm_table *table, const struct ibpm_cable_facts *cables,
			 size_t count);

/* Such as "-1.52 -1.48 -7.31 -1.6". Empty if the power is not known, or only the weakest lane's. */
struct ibpm_lane_list {
	char text[IBPM_MAX_LANES * 8 + 1];
};

struct ibpm_lane_list ibpm_list_lanes(const struct ibpm_diagnostics_row *row, bool received);

#endif
