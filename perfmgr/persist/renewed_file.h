/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A large file that is replaced again and again. Most of that time goes on the kernel's finding new
 * pages and freeing the old ones, so both can be done in an idle moment between two writes.
 */
#ifndef IBPM_PERSIST_RENEWED_FILE_H
#define IBPM_PERSIST_RENEWED_FILE_H

#include "common/util/files.h"

/* Zero it, and set `path`. */
struct ibpm_renewed_file {
	char path[PATH_MAX];
	struct ibpm_draft draft; /* empty, with room for the next contents */
	int replaced;		 /* holds the file before this one, so that it is not yet freed */
	bool has_draft, has_replaced;
	size_t size; /* of the last write, until a draft has been tried for the next */
};

/* Like ibpm_file_replace(), and not durable. */
int ibpm_renewed_file_write(struct ibpm_renewed_file *file, const struct iovec *parts, int count,
			    struct ibpm_error *error);
/* Only saves the next write some time, so it reports no failure. False if there was nothing to do.
 */
bool ibpm_renewed_file_prepare(struct ibpm_renewed_file *file);
/* The file itself stays. */
void ibpm_renewed_file_release(struct ibpm_renewed_file *file);

#endif
