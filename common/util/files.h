/* SPDX-License-Identifier: BSD-2-Clause */
/* Whole files, read with a limit and replaced in one step. Links are followed as paths.h says. */
#ifndef IBPM_UTIL_FILES_H
#define IBPM_UTIL_FILES_H

#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "common/util/paths.h"

/* In state_dir: what the notify plugin has passed on, and a copy of the master's shared_dir. */
#define IBPM_NOTIFICATIONS_FILE "notifications"
#define IBPM_SHARED_COPY "shared"

/* Returns a regular file's bytes and a final NUL; the caller frees them. Never waits on a FIFO. */
char *ibpm_file_read(const char *path, size_t limit, size_t *size, struct ibpm_error *error);

/* A new file, readable by all, that takes another's place in one step once it is whole. */
struct ibpm_draft {
	int fd;
	const char *path;
	struct ibpm_place place;
	char name[2 * NAME_MAX];
};

/* The draft is named PATH.WRITER. Threads that may write one path at once need their own WRITER. */
int ibpm_draft_open(struct ibpm_draft *draft, const char *path, const char *writer,
		    struct ibpm_error *error);
/*
 * Renames the draft into place; with `durable`, so that it survives a power cut. If `written` is
 * false, removes the draft instead and fails with the current errno.
 */
int ibpm_draft_close(struct ibpm_draft *draft, bool written, bool durable,
		     struct ibpm_error *error);
/* Opens, writes and closes a draft, for contents that are in memory. */
int ibpm_file_replace(const char *path, const char *writer, const struct iovec *parts, int count,
		      bool durable, struct ibpm_error *error);
/* The same, durably, for a text that `print` writes. */
int ibpm_file_print(const char *path, void (*print)(FILE *out, const void *context),
		    const void *context, struct ibpm_error *error);

/*
 * Keeps a damaged file under a second name, and adds that name to `error`. The file also stays in
 * place, for what is good in it. Returns -1.
 */
int ibpm_file_keep_aside(const char *path, struct ibpm_error *error);

/* True if the file differs from `seen`, which it updates. Zero `seen` first. `path` may be NULL. */
bool ibpm_file_changed(const char *path, struct stat *seen);
/* The same for a file that people edit. Saving empties it for a moment, which is no change. */
bool ibpm_file_edited(const char *path, struct stat *seen);

/* Whether both paths are alike, or lead to one file. */
bool ibpm_is_same_file(const char *one, const char *other);
/* Whether the file begins with these bytes. If it has others, errno is EBADMSG. */
bool ibpm_file_has_magic(int fd, const char magic[8]);
int ibpm_write_all(int fd, const void *data, size_t size);
int ibpm_write_parts(int fd, const struct iovec *parts, int count);

#endif
