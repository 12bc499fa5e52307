/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The event hub. Each consumer has its own thread, a bounded queue of events and a mailbox for
 * the newest snapshot, so none can hold up a poster or another consumer. Any thread may call this.
 */
#ifndef IBPM_HUB_H
#define IBPM_HUB_H

#include <jansson.h>

#include <ibpm/plugin.h>

#include "perfmgr/events/spec.h"
#include "perfmgr/util/log.h"

struct ibpm_hub;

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

#endif
