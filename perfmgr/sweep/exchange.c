/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>

#include "perfmgr/sweep/exchange.h"

#define SLOT_BITS 9
#define MAX_BUSY_REPLIES 3
#define MAX_HOPS 3
#define BUSY_REST_NS (5 * IBPM_MS)
/* The kernel reports timeouts. Our own deadline is for sends that fail with no word at all. */
#define DEADLINE_MARGIN_NS IBPM_SECOND
#define ANSWERS_PER_GROWTH 16
#define FULL_MEMBER 0x8000

_Static_assert(IBPM_SLOTS <= 1 << SLOT_BITS, "a TID names its slot");

void ibpm_exchange_set_limits(struct ibpm_exchange *exchange,
			      const struct ibpm_exchange_limits *limits)
{
	exchange->limits = *limits;
	exchange->window = limits->max_outstanding;
}

static void set_due(struct ibpm_exchange *exchange, struct ibpm_slot *slot, int64_t due_ns)
{
	slot->due_ns = due_ns;
	exchange->next_due_ns = IBPM_MIN(exchange->next_due_ns, due_ns);
}

/* Retries are ours, not the kernel's: each has a new TID, so a late reply matches nothing. */
static void send_slot(struct ibpm_exchange *exchange, struct ibpm_slot *slot)
{
	struct ibpm_transport *transport = exchange->transport;
	enum ibpm_transfer transfer = IBPM_TRANSFER_NOTHING;
	int64_t wait_ns = BUSY_REST_NS;
	uint8_t mad[IBPM_MAD_SIZE];

	slot->tid = ++exchange->sequence << SLOT_BITS | (uint32_t)(slot - exchange->slots);
	ibpm_pma_encode(mad, &slot->question, slot->tid);
	if (!exchange->broken)
		transfer = transport->send(transport, &slot->to, mad, exchange->limits.timeout_ns);
	if (transfer == IBPM_TRANSFER_BROKEN)
		exchange->broken = errno;
	slot->state = IBPM_SLOT_UNSENT;
	if (transfer == IBPM_TRANSFER_DONE) {
		slot->state = IBPM_SLOT_SENT;
		exchange->sent++;
		wait_ns = exchange->limits.timeout_ns + DEADLINE_MARGIN_NS;
	}
	set_due(exchange, slot, ibpm_exchange_now(exchange) + wait_ns);
}

void ibpm_exchange_ask(struct ibpm_exchange *exchange, unsigned slot, const struct ibpm_address *to,
		       const struct ibpm_question *question)
{
	exchange->slots[slot] = (struct ibpm_slot){ .question = *question, .to = *to };
	send_slot(exchange, &exchange->slots[slot]);
}

/* Only an answer after a loss shows overload; a node that is simply gone must not slow the rest. */
static void adjust_window(struct ibpm_exchange *exchange, bool after_loss, int64_t now)
{
	unsigned most = exchange->limits.max_outstanding;

	if (after_loss && now - exchange->shrunk_ns >= exchange->limits.timeout_ns) {
		exchange->window = IBPM_MAX(exchange->window * 3 / 4, (most + 3) / 4);
		exchange->shrunk_ns = now;
		exchange->answers_since_growth = 0;
	} else if (++exchange->answers_since_growth >= ANSWERS_PER_GROWTH) {
		exchange->window = IBPM_MIN(exchange->window + 1, most);
		exchange->answers_since_growth = 0;
	}
}

static bool finish(struct ibpm_exchange *exchange, struct ibpm_slot *slot, enum ibpm_result result,
		   struct ibpm_answer *answer)
{
	slot->state = IBPM_SLOT_FREE;
	*answer = (struct ibpm_answer){
		.slot = (unsigned)(slot - exchange->slots),
		.result = result,
		.from = slot->to,
		.data = exchange->packet.mad + IBPM_PMA_DATA_OFFSET,
		.mono_ns = ibpm_exchange_now(exchange),
	};
	exchange->last_ns = answer->mono_ns;
	if (result == IBPM_ANSWERED)
		adjust_window(exchange, slot->losses, answer->mono_ns);
	return true;
}

static bool may_resend(const struct ibpm_exchange *exchange, const struct ibpm_slot *slot)
{
	return !slot->question.clear && !exchange->give_up && !exchange->broken;
}

/* The question that follows a lost sum serves as its retry. */
static bool retry_or_finish(struct ibpm_exchange *exchange, struct ibpm_slot *slot,
			    enum ibpm_result result, struct ibpm_answer *answer)
{
	if (!may_resend(exchange, slot) || slot->losses >= exchange->limits.retries ||
	    slot->question.port == IBPM_PMA_ALL_PORTS)
		return finish(exchange, slot, result, answer);
	slot->losses++;
	send_slot(exchange, slot);
	return false;
}

static bool follow_redirect(struct ibpm_exchange *exchange, struct ibpm_slot *slot)
{
	struct ibpm_transport *transport = exchange->transport;
	struct ibpm_address to;
	uint16_t pkey;
	int index;

	if (!exchange->limits.redirect || !may_resend(exchange, slot) || slot->hops >= MAX_HOPS ||
	    !ibpm_pma_redirect(exchange->packet.mad + IBPM_PMA_DATA_OFFSET, &to, &pkey))
		return false;
	index = transport->pkey_index(transport, pkey | FULL_MEMBER);
	if (index < 0)
		index = transport->pkey_index(transport, pkey);
	if (index < 0)
		return false;
	to.pkey_index = (uint16_t)index;
	slot->to = to;
	slot->hops++;
	send_slot(exchange, slot);
	return true;
}

/* These two return true if there is an answer. */
static bool take_packet(struct ibpm_exchange *exchange, struct ibpm_answer *answer)
{
	const struct ibpm_packet *packet = &exchange->packet;
	uint32_t tid = ibpm_pma_tid(packet->mad), index = tid & ((1U << SLOT_BITS) - 1);
	struct ibpm_slot *slot = &exchange->slots[IBPM_MIN(index, IBPM_SLOTS - 1)];

	if (packet->length < IBPM_PMA_HEADER_SIZE || slot->state != IBPM_SLOT_SENT ||
	    slot->tid != tid)
		return false;
	if (packet->timed_out)
		return retry_or_finish(exchange, slot, IBPM_TIMED_OUT, answer);
	/* The kernel matches a reply without looking at who sent it. */
	switch (packet->lid == slot->to.lid ? ibpm_pma_classify(packet, slot->question.attribute)
					    : IBPM_REPLY_GARBLED) {
	case IBPM_REPLY_DATA:
		return finish(exchange, slot, IBPM_ANSWERED, answer);
	case IBPM_REPLY_UNSUPPORTED:
		return finish(exchange, slot, IBPM_UNSUPPORTED, answer);
	case IBPM_REPLY_GARBLED:
		return retry_or_finish(exchange, slot, IBPM_REFUSED, answer);
	case IBPM_REPLY_REDIRECT:
		if (follow_redirect(exchange, slot))
			return false;
		break;
	case IBPM_REPLY_BUSY:
		if (!may_resend(exchange, slot) || slot->busy_replies >= MAX_BUSY_REPLIES)
			break;
		slot->state = IBPM_SLOT_RESTING;
		set_due(exchange, slot,
			ibpm_exchange_now(exchange) + (BUSY_REST_NS << slot->busy_replies++));
		return false;
	case IBPM_REPLY_REFUSED:
		break;
	}
	return finish(exchange, slot, IBPM_REFUSED, answer);
}

/* `queue_empty`: a reply that waits to be read is not late, however long we were held up. */
static bool expire(struct ibpm_exchange *exchange, bool queue_empty, struct ibpm_answer *answer)
{
	int64_t now = ibpm_exchange_now(exchange);

	exchange->next_due_ns = IBPM_NEVER;
	for (struct ibpm_slot *slot = exchange->slots; slot < exchange->slots + IBPM_SLOTS;
	     slot++) {
		bool sent = slot->state == IBPM_SLOT_SENT;

		if (slot->state == IBPM_SLOT_FREE)
			continue;
		if (!exchange->broken && (slot->due_ns > now || (sent && !queue_empty))) {
			set_due(exchange, slot, slot->due_ns);
		} else if (slot->state == IBPM_SLOT_RESTING && may_resend(exchange, slot)) {
			send_slot(exchange, slot);
		} else if (retry_or_finish(exchange, slot,
					   sent && !exchange->broken ? IBPM_TIMED_OUT
								     : IBPM_REFUSED,
					   answer)) {
			exchange->next_due_ns = now; /* the rest have not been looked at */
			return true;
		}
	}
	return false;
}

bool ibpm_exchange_wait(struct ibpm_exchange *exchange, int64_t until_ns,
			struct ibpm_answer *answer)
{
	struct ibpm_transport *transport = exchange->transport;
	int64_t now = ibpm_exchange_now(exchange);

	while (!exchange->broken) {
		int64_t wait_ns = IBPM_MAX(IBPM_MIN(until_ns, exchange->next_due_ns) - now, 0);
		enum ibpm_transfer transfer =
			transport->receive(transport, &exchange->packet, wait_ns);

		if (transfer == IBPM_TRANSFER_BROKEN)
			exchange->broken = errno;
		if (transfer == IBPM_TRANSFER_DONE && take_packet(exchange, answer))
			return true;
		now = ibpm_exchange_now(exchange);
		if (now >= exchange->next_due_ns &&
		    expire(exchange, transfer != IBPM_TRANSFER_DONE, answer))
			return true;
		if (now >= until_ns)
			return false;
	}
	return expire(exchange, true, answer);
}
