/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The event hub. Each consumer has its own thread, a bounded queue of events and a mailbox for
 * the newest snapshot, so none can hold up a poster or another consumer. State tables travel like
 * the snapshot: the newest wins. Any thread may call this.
 */
#ifndef IBPM_HUB_H
#define IBPM_HUB_H

#include <jansson.h>

#include <ibpm/plugin.h>

#include "common/snapshot/table.h"
#include "perfmgr/events/spec.h"
#include "perfmgr/util/log.h"
#include "perfmgr/util/shared.h"

struct ibpm_hub;

struct ibpm_hub *ibpm_hub_create(struct ibpm_log *log);

/* Waits until no consumer is left, or until the deadline. */
void ibpm_hub_wait(struct ibpm_hub *hub, int64_t deadline_ns);
/*
 * Stops all consumers and waits. Returns false if some still run; the hub and the log must then
 * never be freed.
 */
bool ibpm_hub_stop(struct ibpm_hub *hub, int64_t deadline_ns);
void ibpm_hub_destroy(struct ibpm_hub *hub);

/*
 * Starts and stops consumers to match `specs`, without waiting for any. One that already runs with
 * an equal spec is left alone. Events posted before the first call are kept until then.
 */
void ibpm_hub_configure(struct ibpm_hub *hub, const struct ibpm_consumer_spec *specs, size_t count);
/* Stops that plugin, and loads it from its file again, without waiting for either. */
int ibpm_hub_restart(struct ibpm_hub *hub, const char *plugin, struct ibpm_error *error);

int ibpm_hub_post(struct ibpm_hub *hub, const struct ibpm_event *event);

/* Makes room in the queues for the link events of a fabric of this size. */
void ibpm_hub_expect_ports(struct ibpm_hub *hub, uint32_t ports);
/* Replaces the state table of that name. */
int ibpm_hub_publish_table(struct ibpm_hub *hub, const struct ibpm_table_rows *rows);
/* Calls `use` with the table of that name, if there is one, and without the hub's lock. */
void ibpm_hub_use_table(struct ibpm_hub *hub, const char *name,
			void (*use)(void *context, const struct ibpm_state_table *table),
			void *context);

/*
 * Gives consumers a copy of the snapshot. Unless `is_sweep`, only its topology is new. Returns a
 * ticket for ibpm_hub_has_handled(), or 0 if memory ran out. Only the sweeper's thread may call
 * this and ibpm_hub_newest().
 */
uint64_t ibpm_hub_publish(struct ibpm_hub *hub, const struct ibpm_snapshot *snapshot,
			  bool is_sweep);
/* The same without a copy, so it cannot fail. */
uint64_t ibpm_hub_share(struct ibpm_hub *hub, struct ibpm_shared *shared, bool is_sweep);
/* The last copy published, valid until the next. NULL before the first. */
const struct ibpm_snapshot *ibpm_hub_newest(const struct ibpm_hub *hub);
/* True once every consumer that is not stalled has handled all that came before the ticket. */
bool ibpm_hub_has_handled(struct ibpm_hub *hub, uint64_t ticket);

/* A ticket for all that has been posted so far. */
uint64_t ibpm_hub_ticket(struct ibpm_hub *hub);
/* Whether a consumer has not finished with some link events, or has stopped without doing so. */
bool ibpm_hub_link_events_wait(struct ibpm_hub *hub);

json_t *ibpm_hub_status(struct ibpm_hub *hub, bool internal);

#endif
