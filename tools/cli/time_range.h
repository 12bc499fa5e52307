/* SPDX-License-Identifier: BSD-2-Clause */
/* What the commands that read the database share. */
#ifndef IBPM_CLI_TIME_RANGE_H
#define IBPM_CLI_TIME_RANGE_H

#include <jansson.h>

#include "tools/cli/cli.h"
#include "tools/query/fabric.h"

/* clang-format off */
#define IBPM_SPAN_FLAGS(usual) \
	{ "since", 0, "TIME", "such as 15m, 03:12 or 2026-03-01T03:12Z (" usual " before the end)" }, \
	{ "until", 0, "TIME", "likewise (now)" }

/* clang-format on */

struct ibpm_time_range {
	sqlite3 *db;
	struct ibpm_span span;
	struct ibpm_scope scope;
};

/* Reads --since, --until, --db and the NODE arguments. Exits on failure. */
struct ibpm_time_range ibpm_time_range_open(const struct ibpm_cli *cli, int64_t usual_ns);
void ibpm_time_range_close(struct ibpm_time_range *range);
/* Warns if the range has no sweep, so that empty output is not taken for a healthy fabric. */
void ibpm_time_range_warn_if_empty(const struct ibpm_time_range *range);

/* Returns the manager's status, which the caller must json_decref(), or NULL. */
json_t *ibpm_try_status(const struct ibpm_cli *cli, struct ibpm_error *error);
/* Opens the database that --db names, or else the manager's. Returns NULL on failure. */
sqlite3 *ibpm_try_database(const struct ibpm_cli *cli, struct ibpm_error *error);
/* Reads --since and --until. Exits on failure. */
struct ibpm_span ibpm_flag_span(const struct ibpm_cli *cli, int64_t usual_ns);

#endif
