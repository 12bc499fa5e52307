/* SPDX-License-Identifier: BSD-2-Clause */
/* Copying what operators have told ibpm, and cleaning up after a copy that failed. */
#ifndef IBPM_COMMANDS_BACKUP_FILES_H
#define IBPM_COMMANDS_BACKUP_FILES_H

#include <limits.h>

#include "common/util/base.h"

/* A copy is made in a folder of this name, and moved out of it when it is whole. */
#define IBPM_UNFINISHED ".unfinished"

/*
 * What a backup has of state_dir, beside the database; ends with NULL. The totals are not among
 * them: older ones would make counts go backwards.
 */
extern const char *const ibpm_kept_files[];

struct ibpm_path {
	char text[PATH_MAX];
};

/* Exits if it is too long. */
struct ibpm_path ibpm_path(const char *folder, const char *name);
struct ibpm_path ibpm_path_with(const char *path, const char *ending);
struct ibpm_path ibpm_folder_of(const char *path);
bool ibpm_exists(const char *path);

/* Copies those of ibpm_kept_files that `from` has. */
int ibpm_copy_kept_files(const char *from, const char *to, struct ibpm_error *error);
/* Makes a file, or a folder's list of names, survive a power cut. */
int ibpm_sync(const char *path, struct ibpm_error *error);
/* Follows no link. */
void ibpm_remove_tree(const char *path);

/* From now on, a signal to stop only makes ibpm_check_stop() fail, so that there is time to clean
 * up. */
void ibpm_catch_stop_signals(void);
int ibpm_check_stop(struct ibpm_error *error);

#endif
