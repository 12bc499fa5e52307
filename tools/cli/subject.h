/* SPDX-License-Identifier: BSD-2-Clause */
/* The fabric of one moment, for commands that work without a database and do better with one. */
#ifndef IBPM_CLI_SUBJECT_H
#define IBPM_CLI_SUBJECT_H

#include "tools/cli/time_range.h"
#include "tools/query/past.h"

struct ibpm_subject {
	/* Its scope has the fabric and the NODE arguments. Its `db` may be NULL if `is_live`. */
	struct ibpm_time_range range;
	struct ibpm_error no_database; /* why it is */
	bool is_live;		       /* else the fabric is from the database, and has no totals */
	struct ibpm_past stored;
};

/*
 * Takes the manager's snapshot, or with --db or --until the stored fabric of the span's end. Warns
 * of names that are not found, and exits on failure.
 */
struct ibpm_subject ibpm_subject_open(const struct ibpm_cli *cli, int64_t usual_ns);
/* Prints the range's warnings too. */
void ibpm_subject_close(struct ibpm_subject *subject);

/* Warns of the unknown names and releases them, or exits if they are all that was given. */
void ibpm_skip_or_exit(const struct ibpm_scope *scope, struct ibpm_unknown *unknown);

#endif
