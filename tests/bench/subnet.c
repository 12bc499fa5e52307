/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * subnet LIDS ROUNDS: sweeps a busy fat tree of 64-port switches on the scripted agent, and has a
 * bare loop send the same MADs. Prints one line of JSON a round.
 *
 * The agent's clock runs with the real one here, and only skips the time in which nothing is due.
 */
#include <err.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "perfmgr/events/hub.h"
#include "tests/agent/rig.h"

#define RADIX 64
#define WINDOW 64
#define WARM_UP_SWEEPS 3

static struct ibpm_transport scripted;
static int64_t clock_offset_ns;
static struct asked {
	struct ibpm_address to;
	struct ibpm_question question;
} * asked;
static size_t asked_count, asked_capacity;

static int64_t mono_ns(struct ibpm_transport *transport)
{
	struct agent *agent = (struct agent *)transport;
	int64_t real_ns = ibpm_mono_ns();

	agent->now_ns = IBPM_MAX(agent->now_ns, real_ns + clock_offset_ns);
	clock_offset_ns = agent->now_ns - real_ns;
	return agent->now_ns;
}

static int64_t wall_ns(struct ibpm_transport *transport)
{
	mono_ns(transport);
	return scripted.wall_ns(transport);
}

static enum ibpm_transfer send_and_note(struct ibpm_transport *transport,
					const struct ibpm_address *to, const uint8_t *mad,
					int64_t timeout_ns)
{
	if (asked_count == asked_capacity)
		errx(1, "a sweep took too many MADs");
	asked[asked_count++] =
		(struct asked){ *to,
				{ .attribute = mad[17], .port = mad[IBPM_PMA_DATA_OFFSET + 1] } };
	return scripted.send(transport, to, mad, timeout_ns);
}

static void run_bare_loop(struct ibpm_transport *transport)
{
	struct ibpm_packet packet;
	size_t sent = 0;

	for (size_t received = 0; received < asked_count; received++) {
		for (; sent < asked_count && sent - received < WINDOW; sent++) {
			ibpm_mad_encode(&ibpm_pma_codec, packet.mad, &asked[sent].question,
					(uint32_t)sent);
			scripted.send(transport, &asked[sent].to, packet.mad, IBPM_SECOND);
		}
		if (transport->receive(transport, &packet, IBPM_SECOND) != IBPM_TRANSFER_DONE)
			errx(1, "a MAD got no reply");
		mono_ns(transport);
	}
}

/* Three levels have five switch ports for each host. Returns how many ports there are. */
static size_t add_devices(struct agent *agent, unsigned lids)
{
	unsigned switches = lids * 5 / (RADIX + 5);
	size_t ports = 0;

	for (unsigned i = 0; i < lids; i++) {
		struct device *device = i < switches ? agent_add(agent, QUANTUM, RADIX)
						     : agent_add(agent, CONNECTX_7, 1);

		for (unsigned n = 0; n < device->port_count; n++, ports++) {
			device->ports[n].loaded =
				ibpm_counters_of_kind(IBPM_KIND_TRAFFIC) | IBPM_BIT(IBPM_XMIT_WAIT);
			device->ports[n].per_us = 1;
			device->ports[n].loaded_until_us = agent->now_ns / 1000;
		}
	}
	return ports;
}

struct moment {
	int64_t clock_ns;
	int64_t user_ns;
	int64_t kernel_ns;
};

static struct moment take_moment(struct ibpm_transport *transport)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return (struct moment){ mono_ns(transport),
				usage.ru_utime.tv_sec * IBPM_SECOND + usage.ru_utime.tv_usec * 1000,
				usage.ru_stime.tv_sec * IBPM_SECOND +
					usage.ru_stime.tv_usec * 1000 };
}

static size_t allocated(void)
{
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

static void play_round(struct rig *rig, struct ibpm_hub *hub, size_t memory_before, bool print)
{
	struct ibpm_transport *transport = &rig->agent.transport;
	const struct ibpm_collector *collector = &rig->collector;
	struct moment began, swept, ended;
	int64_t copy_ns;

	asked_count = 0;
	rig->agent.now_ns = IBPM_MAX(rig->agent.now_ns, rig->due_ns);
	began = take_moment(transport);
	rig_sweeps(rig, 1);
	copy_ns = ibpm_mono_ns();
	if (!ibpm_hub_share(hub, collector->store.block, true) || collector->last.ports_missed)
		errx(1, "a sweep was not whole");
	copy_ns = ibpm_mono_ns() - copy_ns;
	swept = take_moment(transport);
	run_bare_loop(transport);
	ended = take_moment(transport);
	if (print)
		printf("{\"ports\": %u, \"mads\": %zu, \"memory\": %zu, \"sweep\": %" PRId64
		       ", \"bare\": %" PRId64 ", \"own_cpu\": %" PRId64 ", \"kernel_cpu\": %" PRId64
		       ", \"store\": %" PRId64 ", \"publishing\": %" PRId64 "}\n",
		       collector->last.ports_linked, asked_count, allocated() - memory_before,
		       swept.clock_ns - began.clock_ns, ended.clock_ns - swept.clock_ns,
		       (swept.user_ns - began.user_ns) - (ended.user_ns - swept.user_ns),
		       swept.kernel_ns - began.kernel_ns, collector->phases.store_ns,
		       collector->phases.publishing_ns + copy_ns);
}

int main(int count, char **words)
{
	long lids = count == 3 ? strtol(words[1], NULL, 10) : 0;
	size_t memory_before;
	struct ibpm_hub *hub;
	struct rig *rig;

	if (lids < 1 || lids >= 0xc000)
		errx(2, "usage: subnet LIDS ROUNDS");
	rig = rig_create((unsigned)lids);
	rig->options = "ibpm.interval=10s";
	asked_capacity = 8 * add_devices(&rig->agent, (unsigned)lids);
	asked = agent_allocate(asked_capacity, sizeof(*asked));
	scripted = rig->agent.transport;
	rig->agent.transport.send = send_and_note;
	rig->agent.transport.mono_ns = mono_ns;
	rig->agent.transport.wall_ns = wall_ns;
	clock_offset_ns = rig->agent.now_ns - ibpm_mono_ns();

	memory_before = allocated();
	hub = ibpm_hub_create(&rig->log);
	if (!hub)
		errx(1, "out of memory");
	for (long round = -WARM_UP_SWEEPS; round < strtol(words[2], NULL, 10); round++)
		play_round(rig, hub, memory_before, round >= 0);
	ibpm_hub_destroy(hub);
	rig_destroy(rig);
	free(asked);
	return 0;
}
