/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Any replies to the sweeper. Each is an echo of a request, changed by the input: a byte that picks
 * the request and what happens to it, a count, and that many pairs of offset and value.
 */
#include "perfmgr/sweep/sweeper.h"
#include "tests/fuzz/fabric.h"

#define PORTS 4

struct wire {
	struct ibpm_transport transport;
	const uint8_t *input;
	size_t left;
	int64_t now;
	unsigned waiting;
	struct ibpm_packet requests[IBPM_SLOTS];
};

static uint8_t take(struct wire *wire)
{
	if (!wire->left)
		return 0;
	wire->left--;
	return *wire->input++;
}

static enum ibpm_transfer wire_send(struct ibpm_transport *transport, const struct ibpm_address *to,
				    const uint8_t *mad, __attribute__((unused)) int64_t timeout_ns)
{
	struct wire *wire = (struct wire *)transport;
	struct ibpm_packet *packet = &wire->requests[wire->waiting];

	/* A Set with nothing selected clears everything on some agents. */
	REQUIRE(mad[3] == 1 || mad[66] || mad[67] || mad[82]);
	if (wire->waiting == IBPM_SLOTS)
		return IBPM_TRANSFER_NOTHING;
	*packet = (struct ibpm_packet){ .length = IBPM_MAD_SIZE, .lid = to->lid };
	memcpy(packet->mad, mad, IBPM_MAD_SIZE);
	wire->waiting++;
	return IBPM_TRANSFER_DONE;
}

static enum ibpm_transfer wire_receive(struct ibpm_transport *transport, struct ibpm_packet *packet,
				       int64_t wait_ns)
{
	struct wire *wire = (struct wire *)transport;
	unsigned choice, index;

	if (!wire->waiting) {
		wire->now += wait_ns;
		return IBPM_TRANSFER_NOTHING;
	}
	choice = take(wire);
	index = choice % 8 % wire->waiting;
	*packet = wire->requests[index];
	if (choice / 8 != 1) /* else it will come again */
		wire->requests[index] = wire->requests[--wire->waiting];
	packet->mad[3] = 0x81;
	packet->timed_out = choice / 8 == 2;
	packet->length = choice / 8 == 3 ? take(wire) : IBPM_MAD_SIZE;
	for (unsigned changes = take(wire) % 16; changes; changes--) {
		unsigned at = take(wire);

		packet->mad[at] = take(wire);
	}
	wire->now += IBPM_MS / 10;
	return IBPM_TRANSFER_DONE;
}

static int wire_pkey(__attribute__((unused)) struct ibpm_transport *transport, uint16_t pkey)
{
	return pkey & 1 ? 0 : -1;
}

static void wire_nothing(__attribute__((unused)) struct ibpm_transport *transport)
{
}

static int64_t wire_time(struct ibpm_transport *transport)
{
	return ((struct wire *)transport)->now;
}

#define UNUSED __attribute__((unused))

static enum ibpm_lid_owner same_lid(UNUSED void *context, UNUSED uint64_t guid, UNUSED uint16_t lid)
{
	return IBPM_LID_SAME;
}

static bool allow_clear(UNUSED void *context, UNUSED uint32_t index)
{
	return true;
}

static void ignore_clear(UNUSED void *context, UNUSED uint32_t index)
{
}

static void sweep(struct ibpm_sweeper *sweeper, const struct ibpm_store *store, struct wire *wire)
{
	struct ibpm_record before[PORTS];

	memcpy(before, store->records, sizeof(before));
	ibpm_sweeper_begin(sweeper, false, NULL);
	ibpm_sweeper_work(sweeper, wire->now + 10 * IBPM_MINUTE);
	REQUIRE(ibpm_sweeper_is_done(sweeper));
	ibpm_sweeper_end(sweeper);
	for (unsigned i = 0; i < PORTS * IBPM_COUNTER_COUNT; i++) {
		uint64_t total = store->records[i % PORTS].totals[i / PORTS];

		REQUIRE(total >= before[i % PORTS].totals[i / PORTS] && total <= INT64_MAX);
	}
	wire->now += IBPM_SECOND;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct wire wire;
	const struct ibpm_sweeper_hooks hooks = {
		{ check_event, NULL }, same_lid, allow_clear, ignore_clear, NULL
	};
	const struct ibpm_sweep_settings settings = {
		.limits = { .timeout_ns = 200 * IBPM_MS,
			    .retries = 1,
			    .max_outstanding = 4,
			    .max_probes = IBPM_MAX_PROBES,
			    .max_per_node = 2,
			    .redirect = true },
		.interval_ns = IBPM_SECOND,
		.poll_budget = 100,
		.clear = true,
	};
	struct ibpm_engine engine = { 0 };
	struct ibpm_sweeper *sweeper;
	struct ibpm_store store;

	wire.transport = (struct ibpm_transport){
		.send = wire_send,
		.receive = wire_receive,
		.pkey_index = wire_pkey,
		.refresh = wire_nothing,
		.mono_ns = wire_time,
		.wall_ns = wire_time,
		.close = wire_nothing,
	};
	wire.input = data;
	wire.left = size;
	wire.now = IBPM_HOUR;
	wire.waiting = 0;
	REQUIRE(ibpm_store_init(&store, 0, 0, 0, ibpm_sweeper_note_size()) == 0);
	set_small_fabric(&store);
	sweeper = ibpm_sweeper_create(&store, &engine, &wire.transport, &hooks);
	REQUIRE(sweeper &&
		ibpm_sweeper_configure(sweeper, &settings, &(struct ibpm_error){ "" }) == 0);
	for (int sweeps = 0; wire.left && sweeps < 50; sweeps++)
		sweep(sweeper, &store, &wire);
	ibpm_sweeper_destroy(sweeper);
	ibpm_engine_close(&engine);
	ibpm_store_release(&store);
	return 0;
}
