/* SPDX-License-Identifier: BSD-2-Clause */
/* A plugin in a process of its own, seen from the manager. Only its consumer's thread uses it. */
#ifndef IBPM_CHILD_H
#define IBPM_CHILD_H

#include <jansson.h>
#include <stdatomic.h>
#include <sys/types.h>

#include <ibpm/plugin.h>

#include "common/util/base.h"

struct ibpm_child;

struct ibpm_child_settings {
	const char *program;
	const char *plugin_path;
	const json_t *options;
	int64_t timeout_ns;	     /* for each call; after that the child counts as hung */
	const atomic_bool *stopping; /* once set, a few seconds are left for everything */
};

/* The child is killed if the calling thread ends first. */
struct ibpm_child *ibpm_child_spawn(const struct ibpm_host *services,
				    const struct ibpm_child_settings *settings,
				    struct ibpm_error *error);

/*
 * Has the child load the plugin, and fills in callbacks that take the child as their context. On
 * failure the reason has gone to services->set_fault, unless the child is lost.
 */
int ibpm_child_load(struct ibpm_child *child, struct ibpm_plugin *plugin);

pid_t ibpm_child_pid(const struct ibpm_child *child);
/* True once it has died or hung; the callbacks then do nothing. */
bool ibpm_child_is_lost(const struct ibpm_child *child);

/* Ends the child, and says in `end` how it ended. Returns true if it had hung. */
bool ibpm_child_destroy(struct ibpm_child *child, struct ibpm_error *end);

#endif
