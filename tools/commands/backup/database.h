/* SPDX-License-Identifier: BSD-2-Clause */
/* Copies the database as it is at one moment, while a manager goes on writing to it. */
#ifndef IBPM_COMMANDS_BACKUP_DATABASE_H
#define IBPM_COMMANDS_BACKUP_DATABASE_H

#include "common/util/base.h"

/* Shows its progress on standard error. After a failure, the caller removes `to`. */
int ibpm_copy_database(const char *from, const char *to, struct ibpm_error *error);
/* Reads all of it, to find damage. */
int ibpm_check_database(const char *path, struct ibpm_error *error);

#endif
