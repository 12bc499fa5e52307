/* SPDX-License-Identifier: BSD-2-Clause */
/* Follows the file that the option `baseline` names, and keeps a copy of the last good one. */
#ifndef IBPM_CONSUMERS_INCIDENTS_BASELINE_FILE_H
#define IBPM_CONSUMERS_INCIDENTS_BASELINE_FILE_H

#include <sys/stat.h>

#include <ibpm/plugin.h>

#include "common/config/baseline.h"

/* The last good baseline, in state_dir. */
#define IBPM_BASELINE_COPY "last-baseline.csv"

/* Starts as zeros. */
struct ibpm_baseline_file {
	struct ibpm_baseline *baseline; /* NULL without a good one */
	uint64_t hash;			/* of its cables; 0 without one */
	struct stat seen;
	struct ibpm_error fault;
};

/* Reads the file if it has changed. Returns true if that has replaced and freed the baseline. */
bool ibpm_baseline_file_follow(struct ibpm_baseline_file *file, const struct ibpm_host *services);

#endif
