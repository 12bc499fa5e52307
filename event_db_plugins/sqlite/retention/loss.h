/* SPDX-License-Identifier: BSD-2-Clause */
/* What lower limits would cost, before they are applied. The command is built with this too. */
#ifndef IBPM_SQLITE_RETENTION_LOSS_H
#define IBPM_SQLITE_RETENTION_LOSS_H

#include "event_db_plugins/sqlite/retention/shares.h"

/*
 * Writes words such as "delete the oldest 30 d of history (1.2 GB)", or nothing if nothing would be
 * lost. A limit of 0 is left out. It only reads.
 */
void ibpm_sql_describe_loss(struct ibpm_sql *db, const struct ibpm_sql_limits *limits, char *text,
			    size_t size);

#endif
