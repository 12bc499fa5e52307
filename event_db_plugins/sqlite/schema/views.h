/* SPDX-License-Identifier: BSD-2-Clause */
/* The public views. */
#ifndef IBPM_SQLITE_SCHEMA_VIEWS_H
#define IBPM_SQLITE_SCHEMA_VIEWS_H

#include "event_db_plugins/sqlite/database.h"

void ibpm_sql_create_views(struct ibpm_sql *db);
/* Leaves any views that a site has added. */
void ibpm_sql_drop_views(struct ibpm_sql *db);

#endif
