/* SPDX-License-Identifier: BSD-2-Clause */
/* Which plugin a consumer runs, and how. */
#ifndef IBPM_EVENTS_SPEC_H
#define IBPM_EVENTS_SPEC_H

#include <jansson.h>
#include <stdbool.h>

#include <ibpm/plugin.h>

struct ibpm_consumer_spec {
	char name[64];
	char path[1200];    /* of the plugin to load, unless it is built in */
	uint64_t file_id;   /* of that file, so that a reload finds a rebuilt one */
	char program[1200]; /* the child's program; empty to run the plugin in this process */
	const struct ibpm_plugin *builtin; /* its `open` is passed `context` in *context */
	void *context;
	bool internal; /* not one of the event-db plugins that the options name */
	/* So a long call is not a stall, and `ibpm sweep` does not wait for it. */
	bool waits_for_sweeper;
	json_t *options;
};

#endif
