/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that gives ibsim's nodes the counters and agents of a fabric in use, which ibsim
 * cannot: it has no wide error counters, and always answers at once. Every port is busy. While
 * `is_aged`:
 *
 *   LinkDowned      11 to 42 on each port of 8 switches in 9, so their sums are full
 *   relay errors    over 65,535 on a few ports of 4 switches in 9
 *   wide twins      work for those and for discards; that of symbol errors stays at 0
 *   rising          symbol errors on one port in 2,000, and discards on another
 *   32-bit traffic  stuck
 *   slow            one agent in 100 serves one request at a time, in 1 ms
 *   silent          one HCA in 500
 */
#include <endian.h>
#include <errno.h>
#include <string.h>

#include "../../../include/ibpm/counters.h"
#include "../../system/interpose/mad.h"
#include "record.h"

#define MS 1000000
#define MAD_SIZE 256
#define ALL_PORTS 0xff
#define MAX_PORTS 64
#define MODIFIER_LOW 23
#define MAX_LATE 1024
#define CLASS_PORT_INFO 0x01
#define PORT_SAMPLES_CONTROL 0x10
#define PORT_COUNTERS 0x12
#define PORT_COUNTERS_EXTENDED 0x1d

static const unsigned worn[] = { IBPM_SYMBOL_ERRORS, IBPM_LINK_DOWNED, IBPM_RCV_SWITCH_RELAY_ERRORS,
				 IBPM_XMIT_DISCARDS };
#define WORN (sizeof(worn) / sizeof(worn[0]))

static struct record *record;
static uint32_t cleared_at[LIDS][MAX_PORTS + 1][WORN];
static int64_t busy_until_ns[LIDS], timeout_ns[LIDS];
/* One thread at a time receives performance MADs. */
static struct late_reply {
	int64_t due_ns;
	int port, agent;
	uint64_t umad[(sizeof(struct ib_user_mad) + MAD_SIZE) / sizeof(uint64_t)];
} late[MAX_LATE];
static _Thread_local unsigned late_count;

__attribute__((constructor)) static void set_up(void)
{
	record = map_record(getenv("STOPWATCH_FILE"));
}

static uint32_t errors_of(unsigned lid, unsigned port, unsigned id)
{
	uint32_t chance = (uint32_t)((lid << 8 | port) * UINT64_C(0x9e3779b97f4a7c15) >> 40);
	uint32_t round = (uint32_t)record->round;
	bool is_switch = record->switch_ports[lid];

	if (!record->is_aged)
		return id == IBPM_SYMBOL_ERRORS && is_switch && port == 1 ? record->storm_errors
									  : 0;
	if (id == IBPM_SYMBOL_ERRORS)
		return chance % 2000 == 1 ? round : 0;
	if (id == IBPM_LINK_DOWNED)
		return is_switch && lid % 9 ? 11 + chance % 32 : chance % 4;
	if (id == IBPM_RCV_SWITCH_RELAY_ERRORS)
		return !is_switch || lid % 9 > 3 ? 0 : chance % 8 ? chance % 3000 : 70000 + chance;
	return (is_switch ? chance % 50 : 0) + (chance % 2000 == 2 ? round : 0);
}

static uint32_t top_of(unsigned id)
{
	return (uint32_t)(IBPM_BIT(ibpm_counter(id)->narrow_width) - 1);
}

static uint32_t narrow_of(unsigned lid, unsigned port, unsigned which)
{
	uint32_t count = errors_of(lid, port, worn[which]);

	count -= count >= cleared_at[lid][port][which] ? cleared_at[lid][port][which] : 0;
	return count < top_of(worn[which]) ? count : top_of(worn[which]);
}

/* Only for fields of whole bytes. */
static void put_narrow(uint8_t *data, unsigned id, uint64_t value)
{
	const struct ibpm_counter *counter = ibpm_counter(id);

	value = value < top_of(id) ? value : top_of(id);
	for (unsigned left = counter->narrow_width / 8; left--; value >>= 8)
		data[counter->narrow_bit / 8 + left] = (uint8_t)value;
}

static void put_wide(uint8_t *data, unsigned id, uint64_t value)
{
	memcpy(data + ibpm_counter(id)->wide_byte, &(uint64_t){ htobe64(value) }, sizeof(value));
}

static void answer_narrow(uint8_t *data, unsigned lid)
{
	unsigned first = data[1] == ALL_PORTS ? 1 : data[1];
	unsigned last = data[1] == ALL_PORTS ? record->switch_ports[lid] : data[1];

	for (unsigned which = 0; which < WORN; which++) {
		uint64_t sum = 0;

		for (unsigned port = first; port <= last && port <= MAX_PORTS; port++)
			sum += narrow_of(lid, port, which);
		put_narrow(data, worn[which], sum);
	}
	for (unsigned id = IBPM_XMIT_BYTES; id <= IBPM_RCV_PACKETS; id++)
		put_narrow(data, id, UINT32_MAX);
	put_narrow(data, IBPM_XMIT_WAIT, (uint64_t)(last - first + 1) * (1 + record->round));
}

static void answer_wide(uint8_t *data, unsigned lid)
{
	memset(data + ibpm_counter(IBPM_SYMBOL_ERRORS)->wide_byte, 0,
	       MAD_SIZE - MAD_DATA - ibpm_counter(IBPM_SYMBOL_ERRORS)->wide_byte);
	for (unsigned id = IBPM_XMIT_BYTES; id <= IBPM_MULTICAST_RCV_PACKETS; id++)
		put_wide(data, id,
			 (UINT64_C(1) << (id < IBPM_MULTICAST_XMIT_PACKETS ? 44 : 20)) + lid +
				 1000003 * record->round);
	put_wide(data, IBPM_XMIT_WAIT, 1 + record->round);
	for (unsigned which = 1; which < WORN; which++)
		put_wide(data, worn[which], errors_of(lid, data[1], worn[which]));
}

static unsigned lid_of(void *umad)
{
	return be16toh(umad_get_mad_addr(umad)->lid) % LIDS;
}

int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
	uint8_t *mad = mad_of(umad), *data = mad + MAD_DATA;
	unsigned lid = lid_of(umad);

	NEXT(umad_send);
	if (record && mad[MAD_CLASS] == CLASS_PERFORMANCE) {
		timeout_ns[lid] = (int64_t)timeout_ms * (1 + retries) * MS;
		/* ibsim would drop this question, so it travels as another. */
		if (mad[MAD_ATTRIBUTE + 1] == PORT_SAMPLES_CONTROL) {
			mad[MAD_ATTRIBUTE + 1] = PORT_COUNTERS;
			mad[MODIFIER_LOW] = PORT_SAMPLES_CONTROL;
		}
		for (unsigned which = 0; mad[MAD_METHOD] == METHOD_SET && which < WORN; which++)
			if (mad[MAD_ATTRIBUTE + 1] == PORT_COUNTERS && data[1] <= MAX_PORTS &&
			    mad_u16(data, 2) >> ibpm_counter(worn[which])->clear_bit & 1)
				cleared_at[lid][data[1]][which] =
					errors_of(lid, data[1], worn[which]);
	}
	return next(portid, agentid, umad, length, timeout_ms, retries);
}

/* Returns when the reply is due, or 0 for at once. */
static int64_t answer(void *umad)
{
	uint8_t *mad = mad_of(umad);
	unsigned lid = lid_of(umad);

	if (mad[MODIFIER_LOW] == PORT_SAMPLES_CONTROL) {
		mad[MAD_ATTRIBUTE + 1] = PORT_SAMPLES_CONTROL;
		mad[MODIFIER_LOW] = 0;
	}
	if (is_silent(record, lid)) {
		((struct ib_user_mad *)umad)->status = ETIMEDOUT;
		mad[MAD_METHOD] &= 0x7f;
		return now_ns() + timeout_ns[lid];
	}
	if (mad[MAD_ATTRIBUTE + 1] == CLASS_PORT_INFO)
		mad[MAD_DATA + 7] |= 0x40; /* it has wide error counters */
	else if (mad[MAD_ATTRIBUTE + 1] == PORT_COUNTERS)
		answer_narrow(mad + MAD_DATA, lid);
	else if (mad[MAD_ATTRIBUTE + 1] == PORT_COUNTERS_EXTENDED)
		answer_wide(mad + MAD_DATA, lid);
	if (!record->is_aged || lid % 100 != 7)
		return 0;
	busy_until_ns[lid] = (busy_until_ns[lid] > now_ns() ? busy_until_ns[lid] : now_ns()) + MS;
	return busy_until_ns[lid];
}

static struct late_reply *first_due(int port)
{
	struct late_reply *first = NULL;

	for (struct late_reply *reply = late; reply < late + late_count; reply++)
		if (reply->port == port && (!first || reply->due_ns < first->due_ns))
			first = reply;
	return first;
}

static int deliver(struct late_reply *reply, void *umad, int *length)
{
	int agent = reply->agent;

	memcpy(umad, reply->umad, umad_size() + MAD_SIZE);
	*length = MAD_SIZE;
	*reply = late[--late_count];
	record->late_replies--;
	return agent;
}

int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	int64_t until_ns = timeout_ms < 0 ? INT64_MAX : now_ns() + (int64_t)timeout_ms * MS;

	NEXT(umad_recv);
	if (!record)
		return next(portid, umad, length, timeout_ms);
	for (int room = *length;; *length = room) {
		struct late_reply *first = first_due(portid);
		int64_t wake_ns = first && first->due_ns < until_ns ? first->due_ns : until_ns;
		int64_t left_ns = wake_ns - now_ns(), due_ns;
		int agent;

		if (wake_ns != until_ns && left_ns <= 0)
			return deliver(first, umad, length);
		agent = next(portid, umad, length,
			     wake_ns == INT64_MAX ? -1
			     : left_ns > 0	  ? (int)((left_ns + MS - 1) / MS)
						  : 0);
		if (agent == -ETIMEDOUT && wake_ns != until_ns)
			continue;
		if (agent < 0 || umad_status(umad) ||
		    mad_of(umad)[MAD_CLASS] != CLASS_PERFORMANCE || !(due_ns = answer(umad)))
			return agent;
		if (late_count == MAX_LATE)
			abort();
		late[late_count] = (struct late_reply){ due_ns, portid, agent, { 0 } };
		memcpy(late[late_count++].umad, umad, umad_size() + MAD_SIZE);
		record->late_replies++;
	}
}
