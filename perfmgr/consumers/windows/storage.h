/* SPDX-License-Identifier: BSD-2-Clause */
/* The measuring windows in state_dir/windows, a file each, and the limits on them. */
#ifndef IBPM_CONSUMERS_WINDOWS_STORAGE_H
#define IBPM_CONSUMERS_WINDOWS_STORAGE_H

#include <limits.h>

#include <ibpm/plugin.h>

#include "common/window/window.h"

#define IBPM_MAX_WINDOWS 4096

struct ibpm_stored_window {
	char name[IBPM_WINDOW_NAME_SIZE];
	struct ibpm_window_head head;
	int64_t edge_mono_ns; /* its last edge on the monotonic clock, which no step of the time
				 moves */
	bool from_file; /* then edge_mono_ns is only as right as the wall clock was at the start */
};

struct ibpm_window_storage {
	char folder[PATH_MAX / 2];
	size_t count;
	struct ibpm_stored_window windows[IBPM_MAX_WINDOWS];
};

/* A file that cannot be used is logged and left where it is. */
void ibpm_window_storage_open(struct ibpm_window_storage *storage,
			      const struct ibpm_host *services);

struct ibpm_stored_window *ibpm_window_storage_find(struct ibpm_window_storage *storage,
						    const char *name);

/* Returns the bytes that `window` points into; the caller frees them. */
char *ibpm_window_storage_load(const struct ibpm_window_storage *storage, const char *name,
			       struct ibpm_window *window, struct ibpm_error *error);
int ibpm_window_storage_store(struct ibpm_window_storage *storage, const char *name,
			      struct ibpm_window *window, struct ibpm_error *error);
int ibpm_window_storage_remove(struct ibpm_window_storage *storage,
			       struct ibpm_stored_window *stored, struct ibpm_error *error);
/* Copies it to NAME@OWNER, so that another window can take its name. */
int ibpm_window_storage_copy_aside(struct ibpm_window_storage *storage,
				   const struct ibpm_stored_window *stored,
				   struct ibpm_error *error);

/* Whether a window with edges of this size fits, in place of `replaced` if that is not NULL. */
int ibpm_window_storage_check_room(const struct ibpm_window_storage *storage,
				   const struct ibpm_stored_window *replaced, uint32_t owner,
				   bool ordinary, uint64_t edge_size, struct ibpm_error *error);

#endif
