/* SPDX-License-Identifier: BSD-2-Clause */
/* Collects the earlier totals that commands send, as common/window/earlier.h describes. */
#ifndef IBPM_CONSUMERS_WINDOWS_EARLIER_H
#define IBPM_CONSUMERS_WINDOWS_EARLIER_H

#include <sys/types.h>

#include "common/window/earlier.h"

struct ibpm_upload {
	pid_t pid;
	uint32_t uid;
	int64_t used_ns; /* 0 while the place is free */
	struct ibpm_earlier_port *ports;
	size_t count;
};

/* Starts as zeros. */
struct ibpm_uploads {
	struct ibpm_upload all[16];
};

/* The words are OFFSET WORD... In all, an upload may have up to `most`. */
int ibpm_uploads_add(struct ibpm_uploads *uploads, uint32_t uid, pid_t pid, size_t most, int count,
		     const char *const *words, struct ibpm_error *error);
/* NULL unless that process has sent just so many. */
struct ibpm_upload *ibpm_uploads_find(struct ibpm_uploads *uploads, uint32_t uid, pid_t pid,
				      int64_t count, struct ibpm_error *error);
void ibpm_upload_release(struct ibpm_upload *upload);
/* Releases those that were last added to before that time. */
void ibpm_uploads_expire(struct ibpm_uploads *uploads, int64_t mono_ns);

#endif
