/* SPDX-License-Identifier: BSD-2-Clause */
/* The measuring windows in state_dir/windows, a file each, and the limits on them. */
#ifndef IBPM_CONSUMERS_WINDOWS_STORAGE_H
#define IBPM_CONSUMERS_WINDOWS_STORAGE_H

#include <ibpm/plugin.h>

#include "common/window/folder.h"

#define IBPM_MAX_WINDOWS 4096
#define IBPM_MAX_EARLIER_RUNS 1024

struct ibpm_stored_window {
	struct ibpm_window_file file;
	int64_t edge_mono_ns; /* its last edge on the monotonic clock, which no step of the time
				 moves */
	bool from_file; /* then edge_mono_ns is only as right as the wall clock was at the start */
};

struct ibpm_window_storage {
	const struct ibpm_host *services;
	char folder[PATH_MAX / 2];
	size_t count;
	struct ibpm_stored_window *windows; /* with room for one more, once reserved */
};

/* A file that cannot be used is logged and left where it is. */
void ibpm_window_storage_open(struct ibpm_window_storage *storage,
			      const struct ibpm_host *services);

/* Call it before storing a window. It may move the others. */
bool ibpm_window_storage_reserve(struct ibpm_window_storage *storage);

/* The newest run of that name. */
struct ibpm_stored_window *ibpm_window_storage_find(struct ibpm_window_storage *storage,
						    const char *name);

int ibpm_window_storage_store(struct ibpm_window_storage *storage, const char *name,
			      struct ibpm_window *window, struct ibpm_error *error);
int ibpm_window_storage_remove(struct ibpm_window_storage *storage,
			       struct ibpm_stored_window *stored, struct ibpm_error *error);
/*
 * Stores `window` under the name of `stored`, which gets the name `aside`, or with NULL becomes an
 * earlier run. Other earlier runs may be removed to make room for it.
 */
int ibpm_window_storage_replace(struct ibpm_window_storage *storage,
				struct ibpm_stored_window *stored, const char *aside,
				struct ibpm_window *window, struct ibpm_error *error);
/* NAME@OWNER, or the like of it that is free. */
void ibpm_window_storage_name_aside(struct ibpm_window_storage *storage,
				    const struct ibpm_window_file *file,
				    char name[IBPM_WINDOW_NAME_SIZE]);

/* Whether a window with edges of this size fits, in place of `replaced` if that is not NULL. */
int ibpm_window_storage_check_room(const struct ibpm_window_storage *storage,
				   const struct ibpm_stored_window *replaced, uint32_t owner,
				   bool ordinary, uint64_t edge_size, struct ibpm_error *error);

#endif
