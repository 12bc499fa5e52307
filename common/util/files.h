/* SPDX-License-Identifier: BSD-2-Clause */
/* Whole files, read and written with limits. */
#ifndef IBPM_UTIL_FILES_H
#define IBPM_UTIL_FILES_H

#include <sys/stat.h>
#include <sys/uio.h>

#include "common/util/base.h"

/* A regular file's bytes and a terminator, for free(). Never waits on a FIFO. */
char *ibpm_file_read(const char *path, size_t limit, size_t *size, struct ibpm_error *error);

/*
 * Puts a world-readable file in place in one step. A `durable` one survives a power cut. `writer`
 * ends the draft's name, and must differ between threads that may write one path at once.
 */
int ibpm_file_replace(const char *path, const char *writer, const struct iovec *parts, int count,
		      bool durable, struct ibpm_error *error);

/* Whether it differs from `seen`, which starts as zeros and is brought up to date. NULL is no file.
 */
bool ibpm_file_changed(const char *path, struct stat *seen);

int ibpm_write_all(int fd, const void *data, size_t size);

/* Creates a folder and its parents, world-readable. */
int ibpm_make_folder(const char *path, struct ibpm_error *error);

#endif
