/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Loads an event-db plugin, and refuses one that does not fit. It is loaded from a copy in memory:
 * `cp new.so mine.so` rewrites a file in place, under the code that is running from it.
 */
#ifndef IBPM_UTIL_PLUGIN_LOADER_H
#define IBPM_UTIL_PLUGIN_LOADER_H

#include <ibpm/plugin.h>

#include "common/util/base.h"

struct ibpm_library {
	void *handle; /* NULL while none is loaded */
	int copy;     /* -1 if it runs from its own file */
};

/*
 * Fields that the plugin is too old to have are zero. After a success, `error` is empty, or says
 * why this system would not load a copy.
 */
int ibpm_plugin_load(struct ibpm_library *library, const char *path, struct ibpm_plugin *plugin,
		     struct ibpm_error *error);
void ibpm_plugin_unload(struct ibpm_library *library);

/* Changes when the file is replaced or rewritten. */
uint64_t ibpm_plugin_file_id(const char *path);

/* The first release's struct ibpm_plugin ends with its flags. */
#define IBPM_PLUGIN_SIZE_1 offsetof(struct ibpm_plugin, tables)

/* True if a plugin may post this event. */
static inline bool ibpm_event_is_sound(const struct ibpm_event *event)
{
	return event->size >= IBPM_EVENT_SIZE_1 && event->type != IBPM_EVENT_SWEEP &&
	       event->type < 64;
}

#endif
