/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The event hub. Each consumer has its own thread, a bounded queue of events and a mailbox for
 * the newest snapshot, so none can hold up a poster or another consumer. Any thread may call this.
 */
#ifndef IBPM_HUB_H
#define IBPM_HUB_H

#include <jansson.h>

#include <ibpm/plugin.h>

#include "perfmgr/util/log.h"

struct ibpm_hub;
struct ibpm_call;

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

struct ibpm_hub *ibpm_hub_create(struct ibpm_log *log);

/* Lets consumers finish until then. With false, some have not: the hub and log must stay for ever.
 */
bool ibpm_hub_stop(struct ibpm_hub *hub, int64_t deadline_ns);
void ibpm_hub_destroy(struct ibpm_hub *hub);

/*
 * Makes these the consumers, without waiting for any. One that runs with an equal spec is left
 * alone. Events posted before the first call are kept for it.
 */
void ibpm_hub_configure(struct ibpm_hub *hub, const struct ibpm_consumer_spec *specs, size_t count);

int ibpm_hub_post(struct ibpm_hub *hub, const struct ibpm_event *event);

/* Hands out a copy. Returns a ticket for ibpm_hub_has_handled, or 0 if memory ran out. */
uint64_t ibpm_hub_publish(struct ibpm_hub *hub, const struct ibpm_snapshot *snapshot);
/* True once every consumer that is not stalled has taken that snapshot and all before it. */
bool ibpm_hub_has_handled(struct ibpm_hub *hub, uint64_t ticket);

/* A ticket for all that has been posted so far. */
uint64_t ibpm_hub_ticket(struct ibpm_hub *hub);

json_t *ibpm_hub_status(struct ibpm_hub *hub, bool internal);

/* Starts a plugin's command. With NULL and errno EAGAIN, the plugin is not free yet. */
struct ibpm_call *ibpm_hub_call(struct ibpm_hub *hub, const char *plugin, bool internal, int count,
				char *const *words, bool privileged, struct ibpm_error *error);
/* 0 while it runs. With 1, or -1 for a command that failed, the answer is the caller's to free. */
int ibpm_hub_call_result(struct ibpm_hub *hub, struct ibpm_call *call, char **answer,
			 size_t *length);
void ibpm_hub_call_release(struct ibpm_hub *hub, struct ibpm_call *call);

#endif
