/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The one way by which the manager sends MADs: a channel for each management class, and the order
 * between them. Only the sweeper's thread uses it.
 */
#ifndef IBPM_MAD_ENGINE_H
#define IBPM_MAD_ENGINE_H

#include "perfmgr/mad/channel.h"

#define IBPM_MAX_CHANNELS 4

/* Starts as zeros. */
struct ibpm_engine {
	struct ibpm_channel *channels[IBPM_MAX_CHANNELS];
	unsigned count;
	unsigned last_answered; /* the channel that is likely to answer next */
};

/* The engine owns the transport, even on failure. Set the channel's limits before asking. */
struct ibpm_channel *ibpm_engine_add(struct ibpm_engine *engine, struct ibpm_transport *transport,
				     const struct ibpm_channel_spec *spec);
/* Closes every channel. Questions that are still open get no answer. */
void ibpm_engine_close(struct ibpm_engine *engine);

/*
 * Sends what may be sent, and waits for one answer until until_ns at most. Passes the answer to its
 * channel's callback. Returns the current time.
 */
int64_t ibpm_engine_wait(struct ibpm_engine *engine, int64_t until_ns);
/* While this is set nothing is sent, and questions that still wait end as refused. */
void ibpm_engine_give_up(struct ibpm_engine *engine, bool give_up);

bool ibpm_engine_is_busy(const struct ibpm_engine *engine);
/* How many MADs could not be sent since the last call. `cause` gets the errno of one. */
uint32_t ibpm_engine_take_unsent(struct ibpm_engine *engine, int *cause);
/* errno once a channel's device is gone, else 0. */
int ibpm_engine_broken(const struct ibpm_engine *engine);

#endif
