/* SPDX-License-Identifier: BSD-2-Clause */
/* The MAD engine's budgets and priorities, on a wire that answers in order. */
#include <string.h>

#include "perfmgr/mad/engine.h"
#include "tests/unit/unit.h"

#define GET_RESPONSE 0x81
#define MOST_SENT 64

struct wire {
	struct ibpm_transport transport;
	struct ibpm_channel *channel;
	struct ibpm_packet sent[MOST_SENT];
	unsigned sent_count;
	unsigned received;
	unsigned most_in_flight;
	unsigned results[IBPM_TIMED_OUT + 1];
	bool silent; /* holds its replies back */
};

static struct ibpm_engine engine;
static struct wire sweep, background;
static int64_t now_ns;

static enum ibpm_transfer send_mad(struct ibpm_transport *transport, const struct ibpm_address *to,
				   const uint8_t *mad, __attribute__((unused)) int64_t timeout_ns)
{
	struct wire *wire = (struct wire *)transport;
	struct ibpm_packet *packet = &wire->sent[wire->sent_count++];

	*packet = (struct ibpm_packet){ .length = IBPM_MAD_SIZE, .lid = to->lid };
	memcpy(packet->mad, mad, IBPM_MAD_SIZE);
	wire->most_in_flight = IBPM_MAX(wire->most_in_flight, wire->sent_count - wire->received);
	return IBPM_TRANSFER_DONE;
}

static enum ibpm_transfer receive_mad(struct ibpm_transport *transport, struct ibpm_packet *packet,
				      int64_t wait_ns)
{
	struct wire *wire = (struct wire *)transport;

	if (wire->silent || wire->received == wire->sent_count) {
		now_ns += wait_ns;
		return IBPM_TRANSFER_NOTHING;
	}
	*packet = wire->sent[wire->received++];
	packet->mad[3] = GET_RESPONSE;
	return IBPM_TRANSFER_DONE;
}

static int64_t mono_ns(__attribute__((unused)) struct ibpm_transport *transport)
{
	return now_ns;
}

static void close_wire(__attribute__((unused)) struct ibpm_transport *transport)
{
}

static void count_result(void *context, const struct ibpm_answer *answer)
{
	((struct wire *)context)->results[answer->result]++;
}

static void encode_port(uint8_t *mad, const struct ibpm_question *question)
{
	mad[100] = question->port;
}

static void add(struct wire *wire, const struct ibpm_codec *codec, enum ibpm_priority priority)
{
	static const struct ibpm_channel_limits limits = { .timeout_ns = IBPM_SECOND,
							   .max_outstanding = 4,
							   .max_per_node = 2 };
	const struct ibpm_channel_spec spec = { codec, priority, count_result, wire };

	*wire = (struct wire){ .transport = { .send = send_mad,
					      .receive = receive_mad,
					      .mono_ns = mono_ns,
					      .close = close_wire } };
	wire->channel = ibpm_engine_add(&engine, &wire->transport, &spec);
	assert_non_null(wire->channel);
	ibpm_channel_set_limits(wire->channel, &limits);
}

static int set_up(__attribute__((unused)) void **state)
{
	static const struct ibpm_codec performance = { .class = 4, .class_version = 1 };
	static const struct ibpm_codec vendor = { .class = 10,
						  .class_version = 2,
						  .encode = encode_port };

	add(&sweep, &performance, IBPM_PRIORITY_SWEEP);
	add(&background, &vendor, IBPM_PRIORITY_BACKGROUND);
	return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
	ibpm_engine_close(&engine);
	return 0;
}

static void ask(struct wire *wire, uint16_t lid)
{
	ibpm_channel_ask(wire->channel, (unsigned)ibpm_channel_free_slot(wire->channel),
			 &(struct ibpm_address){ .lid = lid },
			 &(struct ibpm_question){ .attribute = 0x51, .port = 7 });
}

static void run(unsigned rounds)
{
	while (rounds--)
		ibpm_engine_wait(&engine, now_ns + IBPM_MS);
}

TEST(each_class_is_sent_with_its_codec)
{
	ask(&background, 1);
	run(1);
	assert_memory_equal(background.sent[0].mad, ((uint8_t[]){ 1, 10, 2, 1 }), 4);
	assert_int_equal(ibpm_get16(background.sent[0].mad + 16), 0x51);
	assert_int_equal(background.sent[0].mad[100], 7);
	assert_int_equal(background.results[IBPM_ANSWERED], 1);
	assert_false(ibpm_engine_is_busy(&engine));
}

TEST(a_class_keeps_to_its_budget)
{
	for (uint16_t lid = 1; lid <= 20; lid++)
		ask(&sweep, lid);
	run(20);
	assert_int_equal(sweep.most_in_flight, 4);
	assert_int_equal(sweep.results[IBPM_ANSWERED], 20);
	for (unsigned i = 0; i < 20; i++)
		assert_int_equal(sweep.sent[i].lid, i + 1);
}

TEST(a_full_node_holds_up_no_other)
{
	for (int i = 0; i < 5; i++)
		ask(&sweep, 1);
	ask(&sweep, 2);
	assert_int_equal(sweep.sent_count, 3);
	assert_int_equal(sweep.sent[2].lid, 2);
	run(6);
	assert_int_equal(sweep.results[IBPM_ANSWERED], 6);
}

TEST(the_background_waits_for_the_sweep)
{
	sweep.silent = true;
	ask(&background, 2);
	ask(&sweep, 1);
	run(10);
	assert_int_equal(background.sent_count, 0);
	sweep.silent = false;
	run(2);
	assert_int_equal(background.results[IBPM_ANSWERED], 1);
}

TEST(the_sweep_never_waits_for_the_background)
{
	int64_t began_ns;

	background.silent = true;
	for (uint16_t i = 0; i < 8; i++)
		ask(&background, 1 + i % 2);
	run(1);
	assert_int_equal(background.sent_count, 4);

	began_ns = now_ns;
	for (int i = 0; i < 10; i++)
		ask(&sweep, 1);
	run(10);
	assert_int_equal(sweep.results[IBPM_ANSWERED], 10);
	assert_int_equal(now_ns, began_ns);
}

TEST(giving_up_ends_what_waits_without_sending_it)
{
	for (int i = 0; i < 5; i++)
		ask(&sweep, 1);
	ask(&background, 1);
	ibpm_engine_give_up(&engine, true);
	run(6);
	assert_false(ibpm_engine_is_busy(&engine));
	assert_int_equal(sweep.sent_count + background.sent_count, 2);
	assert_int_equal(sweep.results[IBPM_ANSWERED], 2);
	assert_int_equal(sweep.results[IBPM_REFUSED] + background.results[IBPM_REFUSED], 4);
}

TEST(no_class_can_send_to_a_lid_that_is_not_unicast)
{
	ask(&sweep, 0);
	ask(&sweep, 0xc000);
	ask(&sweep, 0xffff);
	ask(&sweep, 0xbfff);
	run(20);
	assert_int_equal(sweep.sent_count, 1);
	assert_int_equal(sweep.results[IBPM_NOT_SENT], 3);
}

#define ENGINE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENGINE_TEST(each_class_is_sent_with_its_codec),
		ENGINE_TEST(a_class_keeps_to_its_budget),
		ENGINE_TEST(a_full_node_holds_up_no_other),
		ENGINE_TEST(the_background_waits_for_the_sweep),
		ENGINE_TEST(the_sweep_never_waits_for_the_background),
		ENGINE_TEST(giving_up_ends_what_waits_without_sending_it),
		ENGINE_TEST(no_class_can_send_to_a_lid_that_is_not_unicast),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
