/* SPDX-License-Identifier: BSD-2-Clause */
/* The database's ports as a snapshot, so that code for live snapshots works on them too. */
#ifndef IBPM_QUERY_FABRIC_H
#define IBPM_QUERY_FABRIC_H

#include <ibpm/snapshot.h>

#include "tools/query/database.h"

/* The caller frees the snapshot. It has nodes, links and peers, but no totals or times. */
struct ibpm_snapshot *ibpm_query_fabric(sqlite3 *db, struct ibpm_error *error);

/* The ports that ibpm_selection() chose. A NULL `chosen` means all ports. */
struct ibpm_scope {
	const struct ibpm_snapshot *fabric;
	const bool *chosen;
};

/* Port 0 stands for any port of the node. */
bool ibpm_scope_has(const struct ibpm_scope *scope, struct ibpm_end end);

#endif
