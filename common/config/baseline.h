/* SPDX-License-Identifier: BSD-2-Clause */
/* The cables that a fabric should have, from a CSV file that a spreadsheet may have saved. */
#ifndef IBPM_CONFIG_BASELINE_H
#define IBPM_CONFIG_BASELINE_H

#include "common/util/lines.h"
#include "common/config/cable.h"

struct ibpm_baseline {
	struct ibpm_cable *cables;
	size_t count;
	bool is_partial; /* the cables that it lacks are expected too, once they have been seen */
	struct ibpm_lines lines; /* holds the names */
};

/* Columns are found by name. Only guid, port, peer_guid and peer_port are needed. */
struct ibpm_baseline *ibpm_baseline_read(const char *path, struct ibpm_error *error);
void ibpm_baseline_destroy(struct ibpm_baseline *baseline);

#endif
