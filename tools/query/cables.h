/* SPDX-License-Identifier: BSD-2-Clause */
/* What the database knows of some cables: their errors, diagnostics and modules. */
#ifndef IBPM_QUERY_CABLES_H
#define IBPM_QUERY_CABLES_H

#include "tools/analysis/advice.h"
#include "tools/query/database.h"
#include "tools/query/scope.h"

/*
 * Returns the cables of the chosen ports at the span's end, with no facts yet and the end that was
 * named first. The caller frees them. NULL if out of memory.
 */
struct ibpm_cable_facts *ibpm_list_cables(const struct ibpm_scope *scope, struct ibpm_span span,
					  size_t *count);

/* Adds the facts to such a list. An end that has a reading of its diagnostics keeps it. */
int ibpm_query_cables(struct ibpm_db *db, struct ibpm_cable_facts *cables, size_t count,
		      struct ibpm_error *error);

#endif
