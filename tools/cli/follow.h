/* SPDX-License-Identifier: BSD-2-Clause */
/* Follows the snapshot file from sweep to sweep, for commands that keep running. */
#ifndef IBPM_CLI_FOLLOW_H
#define IBPM_CLI_FOLLOW_H

#include <ibpm/reader.h>

#include "tools/cli/cli.h"

struct ibpm_follower {
	const struct ibpm_cli *cli;
	struct ibpm_reader *reader;
	const struct ibpm_snapshot *snapshot; /* only its header is checked */
	struct ibpm_snapshot last;	      /* a copy of that header */
	int64_t fresh_until_ns;
	int64_t interval_ns;   /* 0: every sweep */
	bool outlives_manager; /* if the manager stops, wait instead of exiting */
};

/* Loads and checks the newest snapshot. Exits if there is none, or if no manager is running. */
void ibpm_follow_start(struct ibpm_follower *follower);
/* Loads the sweep that ends the next interval. False after SIGINT or SIGTERM. */
bool ibpm_follow_next(struct ibpm_follower *follower);

/* These exit if the snapshot file is damaged. */
void ibpm_follow_check(const struct ibpm_follower *follower);
const struct ibpm_port *ibpm_follow_port(const struct ibpm_follower *follower, uint32_t index);

#endif
