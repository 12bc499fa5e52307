/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Where a manager keeps its files, as lines of "KEY PATH". It leaves them in run_dir for commands
 * that run after it has stopped, and a backup has them too.
 */
#ifndef IBPM_CONFIG_LOCATIONS_H
#define IBPM_CONFIG_LOCATIONS_H

#include <limits.h>

#include "common/util/base.h"

#define IBPM_LOCATIONS_FILE "locations"

/* Each is empty if there is none. */
struct ibpm_locations {
	char state_dir[PATH_MAX];
	char database[PATH_MAX];
	char groups[PATH_MAX];
};

int ibpm_locations_write(const struct ibpm_locations *locations, const char *folder,
			 struct ibpm_error *error);
/* Fails with the errno ENOENT if the folder has none. */
int ibpm_locations_read(struct ibpm_locations *locations, const char *folder,
			struct ibpm_error *error);

#endif
