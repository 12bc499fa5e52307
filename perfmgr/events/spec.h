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
	char program[1200]; /* that runs it in a child process; empty to run it in this one */
	const struct ibpm_plugin *builtin; /* its open finds `context` already in place */
	void *context;
	bool internal;		/* not one of the event-db plugins that the options name */
	bool waits_for_sweeper; /* so a long call is no stall, and a sweep does not wait for it */
	json_t *options;
};

#endif
