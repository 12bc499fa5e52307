/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The folder of the measuring windows, which the manager writes and the dashboard reads. A name's
 * newest run is the file NAME.window, and an earlier one is NAME.RUN.run.
 */
#ifndef IBPM_WINDOW_FOLDER_H
#define IBPM_WINDOW_FOLDER_H

#include <limits.h>

#include "common/window/window.h"

#define IBPM_MAX_WINDOW_SIZE (64 << 20)

struct ibpm_window_file {
	char name[IBPM_WINDOW_NAME_SIZE];
	bool is_earlier; /* a later run has taken its name */
	struct ibpm_window_head head;
};

/* What tells the runs of one name apart: the start, in microseconds since 1970. */
static inline int64_t ibpm_window_run(const struct ibpm_window_head *head)
{
	return head->started_ns / 1000;
}

void ibpm_window_path(const char *folder, const struct ibpm_window_file *file, char path[PATH_MAX]);

/*
 * Calls `each` for the windows' files, with NULL for one that is damaged or from a later version.
 * Fails with the errno ENOENT if there is no such folder.
 */
int ibpm_window_scan(const char *folder,
		     void (*each)(void *context, const char *path,
				  const struct ibpm_window_file *file),
		     void *context, struct ibpm_error *error);

/* Returns the bytes that `window` points into; the caller frees them. */
char *ibpm_window_load(const char *folder, const struct ibpm_window_file *file,
		       struct ibpm_window *window, struct ibpm_error *error);

#endif
