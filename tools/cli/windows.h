/* SPDX-License-Identifier: BSD-2-Clause */
/* Asks the manager about measuring windows. The caller frees what these return. */
#ifndef IBPM_CLI_WINDOWS_H
#define IBPM_CLI_WINDOWS_H

#include "common/window/window.h"
#include "tools/cli/cli.h"

/* `mark VERB NAME NODE...`. A bad name is fatal. */
int ibpm_window_tell(const struct ibpm_cli *cli, const char *verb, const char *name, int node_count,
		     char *const *nodes, struct ibpm_error *error);

/* Returns the bytes that `window` points into, or NULL. */
char *ibpm_window_fetch(const struct ibpm_cli *cli, const char *name, struct ibpm_window *window,
			struct ibpm_error *error);

struct ibpm_listed_window {
	char name[IBPM_WINDOW_NAME_SIZE];
	int64_t owner, ports;
	int64_t started_ns, stopped_ns, expires_ns; /* stopped_ns is -1 while it runs */
};

/* NULL on failure. */
struct ibpm_listed_window *ibpm_window_list(const struct ibpm_cli *cli, size_t *count,
					    struct ibpm_error *error);

#endif
