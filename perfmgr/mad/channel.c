/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>

#include "perfmgr/mad/channel.h"
#include "perfmgr/topology/topology.h"

#define SLOT_BITS 9
#define MAX_BUSY_REPLIES 3
#define MAX_HOPS 3
#define BUSY_REST_NS (5 * IBPM_MS)
/* The kernel reports timeouts. Our own, later deadline covers sends that fail with no report. */
#define DEADLINE_MARGIN_NS IBPM_SECOND
#define ANSWERS_PER_GROWTH 16

_Static_assert(IBPM_SLOTS <= 1 << SLOT_BITS, "a TID names its slot");

void ibpm_channel_set_limits(struct ibpm_channel *channel, const struct ibpm_channel_limits *limits)
{
	channel->limits = *limits;
	channel->window = limits->max_outstanding;
}

static void set_due(struct ibpm_channel *channel, struct ibpm_slot *slot, int64_t due_ns)
{
	slot->due_ns = due_ns;
	channel->next_due_ns = IBPM_MIN(channel->next_due_ns, due_ns);
}

static bool is_slow(const struct ibpm_channel *channel, uint16_t lid)
{
	return channel->slow_lids[lid / 8] >> lid % 8 & 1;
}

static void set_slow(struct ibpm_channel *channel, uint16_t lid, bool slow)
{
	channel->slow_lids[lid / 8] &= ~(1U << lid % 8);
	channel->slow_lids[lid / 8] |= (unsigned)slow << lid % 8;
}

static int64_t timeout_of_try(const struct ibpm_channel *channel, const struct ibpm_slot *slot)
{
	const struct ibpm_channel_limits *limits = &channel->limits;

	/* The second try too, since the agent may first have to serve our retry of the last
	 * question. */
	if (slot->losses < 2 && is_slow(channel, slot->first_lid))
		return IBPM_MAX(limits->timeout_ns, limits->max_reply_ns);
	/* Another question follows a Set or a no_retry one, and that one waits. */
	if (slot->losses < limits->retries || slot->question.set || slot->question.no_retry ||
	    slot->question.hurried)
		return limits->timeout_ns;
	return IBPM_MAX(limits->timeout_ns,
			limits->max_reply_ns -
				(slot->sent_ns ? ibpm_channel_now(channel) - slot->sent_ns : 0));
}

static enum ibpm_transfer transmit(struct ibpm_channel *channel, const struct ibpm_slot *slot,
				   int64_t timeout_ns)
{
	uint8_t mad[IBPM_MAD_SIZE];

	if (channel->broken || !ibpm_lid_is_unicast(slot->to.lid)) {
		errno = EDESTADDRREQ;
		return IBPM_TRANSFER_NOTHING;
	}
	ibpm_mad_encode(channel->spec.codec, mad, &slot->question, slot->tid);
	return channel->transport->send(channel->transport, &slot->to, mad, timeout_ns);
}

/* Retries are ours, not the kernel's, so that they can be called off. */
static void send_try(struct ibpm_channel *channel, struct ibpm_slot *slot)
{
	int64_t timeout_ns = timeout_of_try(channel, slot);
	enum ibpm_transfer transfer = transmit(channel, slot, timeout_ns);
	int64_t wait_ns = BUSY_REST_NS;

	slot->state = IBPM_SLOT_UNSENT;
	if (transfer == IBPM_TRANSFER_DONE) {
		slot->state = IBPM_SLOT_SENT;
		channel->sent++;
		wait_ns = timeout_ns + DEADLINE_MARGIN_NS;
	} else if (transfer == IBPM_TRANSFER_BROKEN) {
		channel->broken = errno;
	} else if (!channel->broken) {
		channel->unsent++;
		channel->send_error = errno;
	}
	slot->tried_ns = ibpm_channel_now(channel);
	if (!slot->sent_ns)
		slot->sent_ns = slot->tried_ns;
	set_due(channel, slot, slot->tried_ns + wait_ns);
}

/* With a new transaction id, so that no reply to an earlier try counts. */
static void send_slot(struct ibpm_channel *channel, struct ibpm_slot *slot)
{
	slot->tid = ++channel->sequence << SLOT_BITS | (uint32_t)(slot - channel->slots);
	slot->sent_ns = 0;
	send_try(channel, slot);
}

/* Sends a waiting question. False if the limits on MADs in flight have no room for it. */
static bool start(struct ibpm_channel *channel, struct ibpm_slot *slot)
{
	const struct ibpm_channel_limits *limits = &channel->limits;

	if (channel->give_up ||
	    channel->in_flight >= limits->max_outstanding + limits->max_probes ||
	    channel->in_flight_by_lid[slot->first_lid] >= limits->max_per_node)
		return false;
	channel->in_flight++;
	channel->in_flight_by_lid[slot->first_lid]++;
	send_slot(channel, slot);
	return true;
}

void ibpm_channel_send_waiting(struct ibpm_channel *channel)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < channel->waiting_count; i++)
		if (!start(channel, &channel->slots[channel->waiting[i]]))
			channel->waiting[kept++] = channel->waiting[i];
	channel->waiting_count = kept;
}

int ibpm_channel_free_slot(const struct ibpm_channel *channel)
{
	for (int slot = 0; slot < IBPM_SLOTS; slot++)
		if (channel->slots[slot].state == IBPM_SLOT_FREE)
			return slot;
	return -1;
}

void ibpm_channel_ask(struct ibpm_channel *channel, unsigned slot, const struct ibpm_address *to,
		      const struct ibpm_question *question)
{
	channel->slots[slot] = (struct ibpm_slot){
		.question = *question, .to = *to, .first_lid = to->lid, .state = IBPM_SLOT_WAITING
	};
	channel->waiting[channel->waiting_count++] = (uint16_t)slot;
	/* Nothing is more urgent than a sweep, so there is no need to wait for the engine. */
	if (channel->spec.priority == IBPM_PRIORITY_SWEEP)
		ibpm_channel_send_waiting(channel);
}

/* Only an answer after a loss shows overload; a node that is simply gone must not slow the rest. */
static void adjust_window(struct ibpm_channel *channel, bool after_loss, int64_t now)
{
	unsigned most = channel->limits.max_outstanding;

	if (after_loss && now - channel->shrunk_ns >= channel->limits.timeout_ns) {
		channel->window = IBPM_MAX(channel->window * 3 / 4, (most + 3) / 4);
		channel->shrunk_ns = now;
		channel->answers_since_growth = 0;
	} else if (++channel->answers_since_growth >= ANSWERS_PER_GROWTH) {
		channel->window = IBPM_MIN(channel->window + 1, most);
		channel->answers_since_growth = 0;
	}
}

/* A retry that is answered at once shows a lost packet, and not a slow agent. */
static bool was_slow(const struct ibpm_channel *channel, const struct ibpm_slot *slot,
		     const struct ibpm_answer *answer)
{
	return answer->result != IBPM_TIMED_OUT && answer->result != IBPM_NOT_SENT &&
	       slot->sent_ns &&
	       answer->mono_ns - slot->tried_ns >
		       channel->limits.timeout_ns / (slot->losses ? 20 : 2);
}

static bool finish(struct ibpm_channel *channel, struct ibpm_slot *slot, enum ibpm_result result,
		   struct ibpm_answer *answer)
{
	if (slot->state != IBPM_SLOT_WAITING) {
		channel->in_flight--;
		channel->in_flight_by_lid[slot->first_lid]--;
	}
	slot->state = IBPM_SLOT_FREE;
	*answer = (struct ibpm_answer){
		.slot = (unsigned)(slot - channel->slots),
		.result = result,
		.status = slot->status,
		.from = slot->to,
		.data = channel->packet.mad + channel->spec.codec->data_offset,
		.sent_ns = slot->sent_ns,
		.was_repeated = slot->losses || slot->busy_replies,
		.mono_ns = ibpm_channel_now(channel),
	};
	channel->last_ns = answer->mono_ns;
	if (result == IBPM_ANSWERED)
		adjust_window(channel, slot->losses, answer->mono_ns);
	set_slow(channel, slot->first_lid, was_slow(channel, slot, answer));
	return true;
}

static bool may_resend(const struct ibpm_channel *channel, const struct ibpm_slot *slot)
{
	return !slot->question.set && !channel->give_up && !channel->broken;
}

/* `send` is send_try or send_slot. */
static bool retry_or_finish(struct ibpm_channel *channel, struct ibpm_slot *slot,
			    void (*send)(struct ibpm_channel *, struct ibpm_slot *),
			    enum ibpm_result result, struct ibpm_answer *answer)
{
	if (!may_resend(channel, slot) || slot->losses >= channel->limits.retries ||
	    slot->question.no_retry)
		return finish(channel, slot, result, answer);
	slot->losses++;
	send(channel, slot);
	return false;
}

static bool follow_redirect(struct ibpm_channel *channel, struct ibpm_slot *slot)
{
	struct ibpm_transport *transport = channel->transport;
	struct ibpm_address to;
	uint16_t pkey;
	int index;

	if (!channel->limits.redirect || !may_resend(channel, slot) || slot->hops >= MAX_HOPS ||
	    !channel->spec.codec->redirect ||
	    !channel->spec.codec->redirect(channel->packet.mad + channel->spec.codec->data_offset,
					   &to, &pkey))
		return false;
	index = ibpm_find_partition(transport, pkey);
	if (index < 0)
		return false;
	to.pkey_index = (uint16_t)index;
	slot->to = to;
	slot->hops++;
	send_slot(channel, slot);
	return true;
}

/* take_packet() and expire() return true if they have filled in `answer`. */
static bool take_packet(struct ibpm_channel *channel, struct ibpm_answer *answer)
{
	const struct ibpm_packet *packet = &channel->packet;
	uint32_t tid = ibpm_mad_tid(packet->mad), index = tid & ((1U << SLOT_BITS) - 1);
	struct ibpm_slot *slot = &channel->slots[IBPM_MIN(index, IBPM_SLOTS - 1)];
	enum ibpm_reply_kind kind;

	if (packet->length < IBPM_MAD_HEADER_SIZE || slot->state != IBPM_SLOT_SENT ||
	    slot->tid != tid)
		return false;
	if (packet->timed_out)
		return retry_or_finish(channel, slot, send_try, IBPM_TIMED_OUT, answer);
	/* The kernel matches a reply without looking at who sent it. */
	kind = packet->lid == slot->to.lid
		       ? ibpm_mad_classify(channel->spec.codec, packet, slot->question.attribute)
		       : IBPM_REPLY_GARBLED;
	slot->status = kind == IBPM_REPLY_GARBLED ? 0 : ibpm_get16(packet->mad + 4);
	switch (kind) {
	case IBPM_REPLY_DATA:
		return finish(channel, slot, IBPM_ANSWERED, answer);
	case IBPM_REPLY_UNSUPPORTED:
		return finish(channel, slot, IBPM_UNSUPPORTED, answer);
	case IBPM_REPLY_GARBLED:
		return retry_or_finish(channel, slot, send_slot, IBPM_REFUSED, answer);
	case IBPM_REPLY_REDIRECT:
		if (follow_redirect(channel, slot))
			return false;
		break;
	case IBPM_REPLY_BUSY:
		if (!may_resend(channel, slot) || slot->busy_replies >= MAX_BUSY_REPLIES)
			break;
		slot->state = IBPM_SLOT_RESTING;
		set_due(channel, slot,
			ibpm_channel_now(channel) + (BUSY_REST_NS << slot->busy_replies++));
		return false;
	case IBPM_REPLY_REFUSED:
		break;
	}
	return finish(channel, slot, IBPM_REFUSED, answer);
}

static enum ibpm_result overdue_result(const struct ibpm_channel *channel,
				       const struct ibpm_slot *slot)
{
	if (channel->broken || slot->state == IBPM_SLOT_RESTING)
		return IBPM_REFUSED;
	return slot->state == IBPM_SLOT_SENT ? IBPM_TIMED_OUT : IBPM_NOT_SENT;
}

/*
 * Handles the slots that are due. A sent one times out only if `queue_empty`: its reply may be
 * waiting to be read, however long this thread was held up. Its retry gets a new transaction id,
 * since the kernel may still hold the old one and would refuse it.
 */
static bool expire(struct ibpm_channel *channel, bool queue_empty, struct ibpm_answer *answer)
{
	int64_t now = ibpm_channel_now(channel);

	channel->next_due_ns = IBPM_NEVER;
	for (struct ibpm_slot *slot = channel->slots; slot < channel->slots + IBPM_SLOTS; slot++) {
		bool sent = slot->state == IBPM_SLOT_SENT;

		if (slot->state == IBPM_SLOT_FREE || slot->state == IBPM_SLOT_WAITING)
			continue;
		if (!channel->broken && (slot->due_ns > now || (sent && !queue_empty))) {
			set_due(channel, slot, slot->due_ns);
		} else if (slot->state == IBPM_SLOT_RESTING && may_resend(channel, slot)) {
			send_slot(channel, slot);
		} else if (retry_or_finish(channel, slot, send_slot, overdue_result(channel, slot),
					   answer)) {
			channel->next_due_ns = now; /* the rest have not been looked at */
			return true;
		}
	}
	return false;
}

bool ibpm_channel_wait(struct ibpm_channel *channel, int64_t until_ns, struct ibpm_answer *answer)
{
	struct ibpm_transport *transport = channel->transport;
	int64_t now = ibpm_channel_now(channel);

	if (channel->waiting_count && (channel->give_up || channel->broken))
		return finish(channel, &channel->slots[channel->waiting[--channel->waiting_count]],
			      IBPM_REFUSED, answer);
	while (!channel->broken) {
		int64_t wait_ns = IBPM_MAX(IBPM_MIN(until_ns, channel->next_due_ns) - now, 0);
		enum ibpm_transfer transfer =
			transport->receive(transport, &channel->packet, wait_ns);

		if (transfer == IBPM_TRANSFER_BROKEN)
			channel->broken = errno;
		if (transfer == IBPM_TRANSFER_DONE && take_packet(channel, answer))
			return true;
		now = ibpm_channel_now(channel);
		if (now >= channel->next_due_ns &&
		    expire(channel, transfer != IBPM_TRANSFER_DONE, answer))
			return true;
		if (now >= until_ns)
			return false;
	}
	return expire(channel, true, answer);
}
