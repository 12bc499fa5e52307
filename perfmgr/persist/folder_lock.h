/* SPDX-License-Identifier: BSD-2-Clause */
/* Keeps two managers out of one folder. */
#ifndef IBPM_PERSIST_FOLDER_LOCK_H
#define IBPM_PERSIST_FOLDER_LOCK_H

#include "common/util/base.h"

/* Creates and locks the folder that option `key` names. Close the returned descriptor to unlock. */
int ibpm_folder_lock(const char *key, const char *folder, struct ibpm_error *error);

/* False once somebody has removed the folder. */
bool ibpm_folder_lock_is_held(int fd);

#endif
