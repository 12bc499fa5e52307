/* SPDX-License-Identifier: BSD-2-Clause */
/* Finds the state_dir and database that `ibpm backup` and `ibpm restore` work on. */
#ifndef IBPM_COMMANDS_BACKUP_PLACES_H
#define IBPM_COMMANDS_BACKUP_PLACES_H

#include "common/config/locations.h"
#include "tools/cli/cli.h"

#define IBPM_DATABASE_FILE "ibpm.db"
#define IBPM_STATE_DIR_FLAG                                                                     \
	{                                                                                       \
		"state-dir", 0, "DIR", "the manager's state_dir (that of the last to run here)" \
	}

/*
 * --state-dir and --db win. Then comes what the last manager left in run_dir, and then `otherwise`,
 * or with NULL the defaults. Exits on failure.
 */
void ibpm_find_places(struct ibpm_locations *places, const struct ibpm_cli *cli,
		      const struct ibpm_locations *otherwise);

#endif
