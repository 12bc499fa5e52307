/* SPDX-License-Identifier: BSD-2-Clause */
/* The view private_samples, which has a row for each port and period, in whichever form. */
#ifndef IBPM_SQLITE_SCHEMA_SAMPLES_VIEW_H
#define IBPM_SQLITE_SCHEMA_SAMPLES_VIEW_H

#include "event_db_plugins/sqlite/database.h"

void ibpm_sql_create_samples_view(struct ibpm_sql *db);

#endif
