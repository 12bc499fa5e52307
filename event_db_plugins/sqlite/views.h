/* SPDX-License-Identifier: BSD-2-Clause */
/* The public views. */
#ifndef IBPM_SQL_VIEWS_H
#define IBPM_SQL_VIEWS_H

#include "database.h"

void ibpm_sql_create_views(struct ibpm_sql *db);

#endif
