/* SPDX-License-Identifier: BSD-2-Clause */
/* Loads an event-db plugin, and refuses one that does not fit. */
#ifndef IBPM_UTIL_PLUGIN_LOADER_H
#define IBPM_UTIL_PLUGIN_LOADER_H

#include <ibpm/plugin.h>

#include "common/util/base.h"

/* Returns the handle for dlclose. Fields that the plugin is too old to have are zero. */
void *ibpm_plugin_load(const char *path, struct ibpm_plugin *plugin, struct ibpm_error *error);

/* The first release's struct ibpm_plugin ends with its flags. */
#define IBPM_PLUGIN_SIZE_1 offsetof(struct ibpm_plugin, tables)

/* True if a plugin may post this event. */
static inline bool ibpm_event_is_sound(const struct ibpm_event *event)
{
	return event->size >= IBPM_EVENT_SIZE_1 && event->type != IBPM_EVENT_SWEEP &&
	       event->type < 64;
}

#endif
