/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * One management class's questions, each in a numbered slot. A channel keeps to its budgets,
 * matches replies, and sees a question through its retries, busy replies and redirects.
 *
 *   FREE -> WAITING -> SENT ---- a reply, or the last timeout ----> FREE
 *                       |  ^
 *                       v  | after a pause
 *              RESTING (busy reply) or UNSENT (the send failed)
 *
 * The kernel drops a reply whose request has timed out. So a retry keeps its transaction id, and
 * the last try waits longer. With a timeout of 200 ms, one retry and a max_reply_ns of 1 s:
 *
 *   0 ms   the first try
 *   200    the second; from here on a reply to either one counts
 *   1000   the question has timed out
 */
#ifndef IBPM_MAD_CHANNEL_H
#define IBPM_MAD_CHANNEL_H

#include "common/config/options.h"
#include "perfmgr/mad/codec.h"

/* Extra slots for probing silent nodes. Even with them, too few MADs are out to deadlock ibsim. */
#define IBPM_MAX_PROBES 32
#define IBPM_SLOTS (IBPM_MAX_OUTSTANDING + IBPM_MAX_PROBES)

/* The most urgent first. A channel stands still while a more urgent one has a question. */
enum ibpm_priority {
	IBPM_PRIORITY_SWEEP,
	IBPM_PRIORITY_BACKGROUND,
};

struct ibpm_channel_limits {
	int64_t timeout_ns;
	int64_t max_reply_ns; /* how long a slow agent may take */
	unsigned retries;
	unsigned max_outstanding;
	unsigned max_probes;   /* in flight on top of max_outstanding */
	unsigned max_per_node; /* to one LID */
	bool redirect;
};

enum ibpm_result {
	IBPM_ANSWERED,
	IBPM_UNSUPPORTED,
	IBPM_REFUSED, /* there was nothing to use: an error status, or it was called off */
	IBPM_NOT_SENT,
	IBPM_TIMED_OUT,
};

struct ibpm_answer {
	unsigned slot;
	enum ibpm_result result;
	uint16_t status;	  /* of the last reply that was whole; 0 without one */
	struct ibpm_address from; /* after any redirects */
	const uint8_t *data;	  /* valid until the callback returns */
	int64_t sent_ns;	  /* of the first try that this may be the reply to */
	bool was_repeated;	  /* after a timeout or a busy reply */
	int64_t mono_ns;
};

struct ibpm_channel_spec {
	const struct ibpm_codec *codec;
	enum ibpm_priority priority;
	/* Called once the slot is free again. It may ask on any channel, but must not wait. */
	void (*answered)(void *context, const struct ibpm_answer *answer);
	void *context;
};

struct ibpm_slot {
	struct ibpm_question question;
	struct ibpm_address to;
	enum {
		IBPM_SLOT_FREE,
		IBPM_SLOT_WAITING,
		IBPM_SLOT_SENT,
		IBPM_SLOT_UNSENT,
		IBPM_SLOT_RESTING
	} state;
	int64_t sent_ns;  /* of the first try with this transaction id */
	int64_t tried_ns; /* of the last */
	int64_t due_ns;
	uint32_t tid;
	uint16_t first_lid; /* whose budget it uses, even after a redirect */
	uint16_t status;
	uint8_t losses;
	uint8_t busy_replies;
	uint8_t hops;
};

struct ibpm_channel {
	struct ibpm_channel_spec spec;
	struct ibpm_transport *transport;
	struct ibpm_channel_limits limits;
	bool give_up; /* send nothing more, and end each question as soon as possible */
	bool is_off;  /* give_up stays set */
	int broken;   /* errno, once the device is gone */
	uint64_t sent;
	uint32_t unsent; /* tries that the transport refused */
	int send_error;	 /* errno of the last of those */
	int64_t last_ns; /* of the last answer */
	/* How many slots the owner should use now. It shrinks when MADs are lost. */
	unsigned window;
	unsigned answers_since_growth;
	int64_t shrunk_ns;
	int64_t next_due_ns;
	uint32_t sequence;
	unsigned in_flight;
	unsigned waiting_count;
	uint16_t waiting[IBPM_SLOTS]; /* slots, oldest first */
	struct ibpm_packet packet;
	struct ibpm_slot slots[IBPM_SLOTS];
	uint8_t in_flight_by_lid[UINT16_MAX + 1];
	/* A bit for each LID whose last reply was slow. A retry would only add to
	 * its queue. */
	uint8_t slow_lids[(UINT16_MAX + 1) / 8];
};

void ibpm_channel_set_limits(struct ibpm_channel *channel,
			     const struct ibpm_channel_limits *limits);
/* For owners that do not number their slots themselves. -1 if none is free. */
int ibpm_channel_free_slot(const struct ibpm_channel *channel);
/*
 * Exactly one answer will follow, from ibpm_engine_wait. A Set is never sent twice, and nothing is
 * sent to a LID that is not unicast.
 */
void ibpm_channel_ask(struct ibpm_channel *channel, unsigned slot, const struct ibpm_address *to,
		      const struct ibpm_question *question);

/* For the engine. */

/* Sends the waiting questions that the budgets have room for. */
void ibpm_channel_send_waiting(struct ibpm_channel *channel);
/* False if there is no answer by until_ns. */
bool ibpm_channel_wait(struct ibpm_channel *channel, int64_t until_ns, struct ibpm_answer *answer);

static inline bool ibpm_channel_is_busy(const struct ibpm_channel *channel)
{
	return channel->in_flight || channel->waiting_count;
}

static inline int64_t ibpm_channel_now(const struct ibpm_channel *channel)
{
	return channel->transport->mono_ns(channel->transport);
}

#endif
