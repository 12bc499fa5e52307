/* SPDX-License-Identifier: BSD-2-Clause */
/* Talks to the running manager. */
#ifndef IBPM_CLI_CLIENT_H
#define IBPM_CLI_CLIENT_H

#include <jansson.h>

#include "tools/cli/cli.h"
#include "tools/output/format.h"

/* Returns the answer as a string that the caller frees, or NULL with `error` set. */
char *ibpm_client_try(const char *run_dir, const char *command, int count, char *const *words,
		      struct ibpm_error *error);

/* The same for a request that hundreds may make at once. It waits a minute for its turn. */
char *ibpm_client_queue(const char *run_dir, const char *command, int count, char *const *words,
			size_t *size, struct ibpm_error *error);

/* The same for an answer of any bytes that is ready at once. It gives up after a few seconds. */
void *ibpm_client_fetch(const char *run_dir, const char *command, int count, char *const *words,
			size_t *size, struct ibpm_error *error);

/* Like ibpm_client_try(), but exits on failure. `size` may be NULL. */
char *ibpm_client_request(const char *run_dir, const char *command, int count, char *const *words,
			  size_t *size);

/* Sends the command line's command and arguments. Exits on failure. */
char *ibpm_client_ask(const struct ibpm_cli *cli);

/*
 * Returns the manager's status, which the caller must json_decref(), or NULL. `at_a_glance` gives
 * up within a second, for commands that must work while the manager hangs.
 */
json_t *ibpm_client_status(const char *run_dir, bool at_a_glance, struct ibpm_error *error);
/* A text field of the manager's answer, or of a part of it. Empty if there is none. */
const char *ibpm_field(const json_t *object, const char *key);
/* Why the manager does not sweep. Empty if it does, or if `status` is NULL. */
struct ibpm_long_text ibpm_status_idleness(const json_t *status);

bool ibpm_client_manager_runs(const char *run_dir);

#endif
