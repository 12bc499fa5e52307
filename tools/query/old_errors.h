/* SPDX-License-Identifier: BSD-2-Clause */
/* The errors that a port's totals have, and that history does not show as rises. */
#ifndef IBPM_QUERY_OLD_ERRORS_H
#define IBPM_QUERY_OLD_ERRORS_H

#include "tools/analysis/audit/audit.h"
#include "tools/query/database.h"

/* `old` has an entry for each port. Those whose totals are not stored are left as they are. */
int ibpm_query_old_errors(struct ibpm_db *db, const struct ibpm_snapshot *fabric,
			  struct ibpm_old_errors *old, struct ibpm_error *error);

#endif
