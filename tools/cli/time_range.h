/* SPDX-License-Identifier: BSD-2-Clause */
/* What the commands that read the database share. */
#ifndef IBPM_CLI_TIME_RANGE_H
#define IBPM_CLI_TIME_RANGE_H

#include "common/snapshot/selection.h"
#include "tools/cli/cli.h"
#include "tools/output/format.h"
#include "tools/output/unread.h"

/* clang-format off */
#define IBPM_SPAN_FLAGS(usual) \
	{ "since", 0, "TIME", "such as 15m, 03:12 or 2026-03-01T03:12Z (" usual " before the end)" }, \
	{ "until", 0, "TIME", "likewise (now)" }

/* clang-format on */

struct ibpm_time_range {
	struct ibpm_db *db;
	struct ibpm_span span;
	struct ibpm_scope scope;
	struct ibpm_long_text idleness; /* why the manager does not sweep, if it says so */
	struct ibpm_warnings warnings;
};

/* Reads --since, --until, --db and the NODE arguments. Exits on failure. */
struct ibpm_time_range ibpm_time_range_open(const struct ibpm_cli *cli, int64_t usual_ns);
/* Only opens the database, and leaves the scope at all ports. */
struct ibpm_time_range ibpm_time_range_of(const struct ibpm_cli *cli, struct ibpm_span span);
/* The caller releases it. Exits on failure, which a name not found is only without `unknown`. */
struct ibpm_scope ibpm_time_range_find(const struct ibpm_time_range *range, int count,
				       char *const *nodes, struct ibpm_unknown *unknown);
/* Adds what the range lacks to its warnings. Call it before printing, since it exits on failure. */
struct ibpm_coverage ibpm_time_range_check(struct ibpm_time_range *range, unsigned sources);
/* Prints the warnings, and closes the database. */
void ibpm_time_range_close(struct ibpm_time_range *range);

/* Opens the database that --db names, or else the manager's. Returns NULL on failure. */
struct ibpm_db *ibpm_try_database(const struct ibpm_cli *cli, struct ibpm_error *error);
/* Whether --db names a file other than the running manager's own database. */
bool ibpm_reads_a_copy(const struct ibpm_cli *cli);
/* Reads --since and --until. Exits on failure. */
struct ibpm_span ibpm_flag_span(const struct ibpm_cli *cli, int64_t usual_ns);

static inline bool ibpm_has_span_flag(const struct ibpm_cli *cli)
{
	return ibpm_flag(cli, "since") || ibpm_flag(cli, "until");
}

static inline bool ibpm_asks_about_the_past(const struct ibpm_cli *cli)
{
	return ibpm_has_span_flag(cli) || ibpm_flag(cli, "db");
}

#endif
