/* SPDX-License-Identifier: BSD-2-Clause */
/* A host with several ports, which ibsim cannot show. Port N has GUID N and LID 10 N. */
#include <errno.h>

#include "perfmgr/hosts/daemon/rails.h"
#include "tests/unit/unit.h"

#define SILENT 2
#define LOCKED 3

static struct port {
	struct ibpm_transport transport;
	uint16_t asked;
	uint16_t pkey_index;
	bool open;
} ports[4];

static enum ibpm_transfer note(struct ibpm_transport *transport, const struct ibpm_address *to,
			       __attribute__((unused)) const uint8_t *mad,
			       __attribute__((unused)) int64_t timeout_ns)
{
	((struct port *)transport)->asked = to->lid;
	((struct port *)transport)->pkey_index = to->pkey_index;
	return IBPM_TRANSFER_DONE;
}

static enum ibpm_transfer answer(struct ibpm_transport *transport, struct ibpm_packet *packet,
				 __attribute__((unused)) int64_t wait_ns)
{
	struct port *port = (struct port *)transport;

	if (!port->asked || port == &ports[SILENT])
		return IBPM_TRANSFER_NOTHING;
	packet->lid = port->asked;
	port->asked = 0;
	return IBPM_TRANSFER_DONE;
}

/* Port 1 has the default partition at index 5. The others are not in it. */
static int find_pkey(struct ibpm_transport *transport, uint16_t pkey)
{
	return transport == &ports[1].transport && pkey == 0xffff ? 5 : -1;
}

static void close_port(struct ibpm_transport *transport)
{
	((struct port *)transport)->open = false;
}

static struct ibpm_transport *open_port(uint64_t guid,
					__attribute__((unused)) enum ibpm_mad_class class,
					struct ibpm_error *error)
{
	if (guid == LOCKED) {
		ibpm_fail(error, "locked");
		return NULL;
	}
	ports[guid] = (struct port){
		{ .send = note, .receive = answer, .pkey_index = find_pkey, .close = close_port },
		.open = true
	};
	return &ports[guid].transport;
}

static uint64_t find(__attribute__((unused)) void *context, uint16_t lid)
{
	return lid % 10 ? 0 : lid / 10;
}

static enum ibpm_transfer ask(struct ibpm_transport *rails, uint16_t lid)
{
	return rails->send(rails, &(struct ibpm_address){ .lid = lid }, NULL, IBPM_SECOND);
}

TEST(each_port_is_asked_through_itself)
{
	const struct ibpm_rail_source source = { find, NULL, open_port, IBPM_PERFORMANCE_CLASS };
	struct ibpm_error error;
	struct ibpm_transport *rails = ibpm_rails_open(&source, SILENT, &error);
	struct ibpm_packet packet = { 0 };

	assert_int_equal(ask(rails, 10 * SILENT), IBPM_TRANSFER_DONE);
	assert_int_equal(ask(rails, 10), IBPM_TRANSFER_DONE);
	assert_int_equal(ask(rails, 10 * LOCKED), IBPM_TRANSFER_NOTHING);
	assert_int_equal(ask(rails, 7), IBPM_TRANSFER_NOTHING);
	assert_int_equal(ports[1].asked, 10);
	assert_int_equal(ports[SILENT].asked, 10 * SILENT);

	assert_int_equal(rails->receive(rails, &packet, IBPM_SECOND), IBPM_TRANSFER_DONE);
	assert_int_equal(packet.lid, 10);
	assert_int_equal(rails->receive(rails, &packet, 0), IBPM_TRANSFER_NOTHING);
	rails->close(rails);
	assert_false(ports[1].open || ports[SILENT].open);

	assert_null(ibpm_rails_open(&source, LOCKED, &error));
	assert_string_equal(error.text, "locked");
}

TEST(each_port_has_its_own_index_for_a_pkey)
{
	const struct ibpm_rail_source source = { find, NULL, open_port, IBPM_PERFORMANCE_CLASS };
	struct ibpm_error error;
	struct ibpm_transport *rails = ibpm_rails_open(&source, 2, &error);
	struct ibpm_address to = { .qp = 1,
				   .lid = 10,
				   .pkey_index = (uint16_t)ibpm_find_partition(rails,
									       IBPM_DEFAULT_PKEY) };

	assert_int_equal(rails->send(rails, &to, NULL, IBPM_SECOND), IBPM_TRANSFER_DONE);
	assert_int_equal(ports[1].pkey_index, 5);
	to.lid = 20;
	assert_int_equal(rails->send(rails, &to, NULL, IBPM_SECOND), IBPM_TRANSFER_NOTHING);
	assert_int_equal(errno, ENOKEY);
	assert_int_equal(ports[2].asked, 0);
	rails->close(rails);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(each_port_is_asked_through_itself),
					    cmocka_unit_test(
						    each_port_has_its_own_index_for_a_pkey) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
