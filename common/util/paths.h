/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Opens, removes and renames files without letting another user's link choose where.
 *
 * The manager is usually root, and its folders may belong to someone else. So paths are walked one
 * name at a time, and a symbolic link is followed only if
 *   - root or this process's user owns it, or
 *   - it leads to something that the link's owner owns, or into a folder of theirs.
 * With /var/lib/ibpm owned by alice, her link ibpm.db -> /home/alice/ibpm.db works, and
 * ibpm.db -> /etc/nologin fails with EACCES.
 *
 * On failure, `error` has only the cause. The caller says what it was trying to do.
 */
#ifndef IBPM_UTIL_PATHS_H
#define IBPM_UTIL_PATHS_H

#include <dirent.h>
#include <limits.h>
#include <sys/types.h>

#include "common/util/base.h"

/* A name in an open folder. Whatever happens to the path, it stays in that folder. */
struct ibpm_place {
	int folder; /* an O_PATH descriptor */
	char name[NAME_MAX + 1];
};

/* With `follow`, a link at the path's end is followed too. The file itself need not exist. */
int ibpm_place_open(struct ibpm_place *place, const char *path, bool follow,
		    struct ibpm_error *error);
void ibpm_place_close(const struct ibpm_place *place);

/*
 * Like open(2) with O_CLOEXEC, but never waits on a FIFO. It also refuses to write to a file that
 * another user could have hard-linked into the folder.
 */
int ibpm_open(const char *path, int flags, mode_t mode, struct ibpm_error *error);
/* Like opendir(3). */
DIR *ibpm_open_folder(const char *path, struct ibpm_error *error);
int ibpm_unlink(const char *path, struct ibpm_error *error);
int ibpm_rename(const char *from, const char *to, struct ibpm_error *error);
/* Creates a folder and its parents, readable by all whatever the umask. */
int ibpm_make_folder(const char *path, struct ibpm_error *error);

/* For the `ibpm` command, whose user types the paths. Call it before any thread starts. */
void ibpm_follow_all_links(bool all);
/* close(2), keeping errno. */
void ibpm_close(int fd);

#endif
