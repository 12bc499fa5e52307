/* SPDX-License-Identifier: BSD-2-Clause */
/* Finds the ports that NODE arguments name in a span of time. */
#ifndef IBPM_QUERY_NAMING_H
#define IBPM_QUERY_NAMING_H

#include "tools/query/database.h"
#include "tools/query/scope.h"

/* Whether a node was renamed in the span, or a port was unlisted. Call it within a transaction. */
bool ibpm_names_changed(struct ibpm_db *db, struct ibpm_span span);

/*
 * Takes the ports that have those names at the span's end or at its start, and if there are none,
 * those that have them today. The caller releases `scope`. Returns 1 if the names are unknown.
 */
int ibpm_query_scope(struct ibpm_db *db, struct ibpm_span span, int count,
		     const char *const *arguments, struct ibpm_scope *scope,
		     struct ibpm_error *error);

#endif
