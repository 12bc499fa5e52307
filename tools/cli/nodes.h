/* SPDX-License-Identifier: BSD-2-Clause */
/* NODE arguments on their way to the manager. */
#ifndef IBPM_CLI_NODES_H
#define IBPM_CLI_NODES_H

#include "tools/cli/cli.h"

struct ibpm_nodes {
	int count;
	char *const *words;
};

/*
 * Writes groups, lines and lists of ports as plain host lists. A manager reads no groups file, a
 * request has limits, and an older manager takes the 3 of leaf01:1,3 for a LID. The result lasts
 * until the next call. Exits if an argument is malformed.
 */
struct ibpm_nodes ibpm_nodes_for_manager(const struct ibpm_cli *cli, int count, char *const *nodes);

/* The names as one host list, which the caller frees. None may hold a comma or a bracket. */
char *ibpm_host_list(char *const *names, size_t count);

#endif
