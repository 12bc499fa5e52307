/* SPDX-License-Identifier: BSD-2-Clause */
/* What the database knows of some cables: their errors, diagnostics and modules. */
#ifndef IBPM_QUERY_CABLES_H
#define IBPM_QUERY_CABLES_H

#include "tools/analysis/advice.h"
#include "tools/query/database.h"

/*
 * Each cable must have its fabric, time and ends' indexes, the same time for all, and no port may
 * be in two. An end that has a reading of its diagnostics keeps it.
 */
int ibpm_query_cables(struct ibpm_db *db, struct ibpm_cable_facts *cables, size_t count,
		      struct ibpm_error *error);

#endif
