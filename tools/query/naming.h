/* SPDX-License-Identifier: BSD-2-Clause */
/* Finds the ports that NODE arguments name in a span of time. */
#ifndef IBPM_QUERY_NAMING_H
#define IBPM_QUERY_NAMING_H

#include "common/snapshot/selection.h"
#include "tools/query/database.h"
#include "tools/query/scope.h"

/* Whether a node was renamed in the span, or a port was unlisted. Call it within a transaction. */
bool ibpm_names_changed(struct ibpm_db *db, struct ibpm_span span);

/*
 * Takes the ports that have those names at the span's end or at its start, and for a name that none
 * has, those that have it today. The caller releases `scope`. Returns 1 if a name is unknown.
 */
int ibpm_query_scope(struct ibpm_db *db, struct ibpm_span span, int count,
		     const char *const *arguments, struct ibpm_scope *scope,
		     struct ibpm_error *error);
/* The same, but adds unknown names to `unknown` and goes on. Returns 1 for a malformed list. */
int ibpm_query_known_scope(struct ibpm_db *db, struct ibpm_span span, int count,
			   const char *const *arguments, struct ibpm_scope *scope,
			   struct ibpm_unknown *unknown, struct ibpm_error *error);

#endif
