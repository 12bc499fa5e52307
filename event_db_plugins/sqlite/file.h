/* SPDX-License-Identifier: BSD-2-Clause */
/* The database file: whose it is, and how it is opened. */
#ifndef IBPM_SQL_FILE_H
#define IBPM_SQL_FILE_H

#include "database.h"

/* Creates the file if need be. With -1, db->error says why and there is nothing to close. */
int ibpm_sql_open(struct ibpm_sql *db, const char *path);
void ibpm_sql_close(struct ibpm_sql *db);

#endif
