/* SPDX-License-Identifier: BSD-2-Clause */
/* A consumer's thread: it loads, opens, serves and closes a plugin, and restarts a lost child. */
#ifndef IBPM_EVENTS_LIFECYCLE_H
#define IBPM_EVENTS_LIFECYCLE_H

#include "perfmgr/events/consumer.h"

/* If its thread cannot start, the consumer is returned as IBPM_FAILED. NULL without memory. */
struct ibpm_consumer *ibpm_consumer_start(struct ibpm_hub *hub,
					  const struct ibpm_consumer_spec *spec);
/* Call this only once the consumer's `ended` is set. */
void ibpm_consumer_destroy(struct ibpm_consumer *consumer);

#endif
