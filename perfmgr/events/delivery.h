/* SPDX-License-Identifier: BSD-2-Clause */
/* Hands a running plugin its events, snapshots and commands. */
#ifndef IBPM_EVENTS_DELIVERY_H
#define IBPM_EVENTS_DELIVERY_H

#include "perfmgr/events/consumer.h"

/*
 * Serves the plugin until it is retired or its child is lost. Call it with the hub's lock, which
 * it releases around each callback. `held` gets the plugin's last snapshot, for the caller to
 * release.
 */
void ibpm_consumer_serve(struct ibpm_consumer *consumer, void *context, struct ibpm_shared **held);

#endif
