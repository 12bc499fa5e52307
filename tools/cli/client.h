/* SPDX-License-Identifier: BSD-2-Clause */
/* Talks to the running manager. */
#ifndef IBPM_CLI_CLIENT_H
#define IBPM_CLI_CLIENT_H

#include "tools/cli/cli.h"

/* Returns the answer as a string that the caller frees, or NULL with `error` set. */
char *ibpm_client_try(const char *run_dir, const char *command, int count, char *const *words,
		      struct ibpm_error *error);

/* The same, but exits on failure. `size` may be NULL. */
char *ibpm_client_request(const char *run_dir, const char *command, int count, char *const *words,
			  size_t *size);

/* Sends the command line's command and arguments. Exits on failure. */
char *ibpm_client_ask(const struct ibpm_cli *cli);

bool ibpm_client_manager_runs(const char *run_dir);

#endif
