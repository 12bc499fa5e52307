/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Questions in flight, each in a numbered slot. Matches replies, and sees a question through its
 * retries, busy replies and redirects. Knows nothing of counters or ports.
 */
#ifndef IBPM_EXCHANGE_H
#define IBPM_EXCHANGE_H

#include "common/config/options.h"
#include "perfmgr/sweep/pma.h"

/* For silent nodes, beside the window. With it, the sum stays below what deadlocks ibsim. */
#define IBPM_MAX_PROBES 32
#define IBPM_SLOTS (IBPM_MAX_OUTSTANDING + IBPM_MAX_PROBES)

struct ibpm_exchange_limits {
	int64_t timeout_ns;
	unsigned retries;
	unsigned max_outstanding;
	bool redirect;
};

enum ibpm_result {
	IBPM_ANSWERED,
	IBPM_UNSUPPORTED,
	IBPM_REFUSED, /* the agent is there, but gave nothing to use */
	IBPM_TIMED_OUT,
};

struct ibpm_answer {
	unsigned slot;
	enum ibpm_result result;
	struct ibpm_address from; /* after any redirects */
	const uint8_t *data;	  /* until the next call */
	int64_t mono_ns;
};

struct ibpm_exchange {
	struct ibpm_transport *transport;
	struct ibpm_exchange_limits limits;
	bool give_up; /* set by the owner: send nothing again */
	int broken;   /* errno, once the device is gone */
	uint64_t sent;
	int64_t last_ns; /* of the last answer */
	unsigned window; /* how many slots the owner should use now */

	unsigned answers_since_growth;
	int64_t shrunk_ns;
	int64_t next_due_ns;
	uint32_t sequence;
	struct ibpm_packet packet;
	struct ibpm_slot {
		struct ibpm_question question;
		struct ibpm_address to;
		enum {
			IBPM_SLOT_FREE,
			IBPM_SLOT_SENT,
			IBPM_SLOT_UNSENT,
			IBPM_SLOT_RESTING
		} state;
		int64_t due_ns;
		uint32_t tid;
		uint8_t losses;
		uint8_t busy_replies;
		uint8_t hops;
	} slots[IBPM_SLOTS];
};

void ibpm_exchange_set_limits(struct ibpm_exchange *exchange,
			      const struct ibpm_exchange_limits *limits);

/* Exactly one answer will follow. A Set is sent only once, whatever comes back. */
void ibpm_exchange_ask(struct ibpm_exchange *exchange, unsigned slot, const struct ibpm_address *to,
		       const struct ibpm_question *question);

/* False if there is no answer by then. */
bool ibpm_exchange_wait(struct ibpm_exchange *exchange, int64_t until_ns,
			struct ibpm_answer *answer);

static inline int64_t ibpm_exchange_now(const struct ibpm_exchange *exchange)
{
	return exchange->transport->mono_ns(exchange->transport);
}

#endif
