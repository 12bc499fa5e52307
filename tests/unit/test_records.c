/* SPDX-License-Identifier: BSD-2-Clause */
/* Each stored record, as a later release may grow it, as the first wrote it, and cut below that. */
#include <errno.h>
#include <stdlib.h>

#include "common/snapshot/check.h"
#include "common/snapshot/table.h"
#include "common/window/window.h"
#include "perfmgr/persist/saved.h"
#include "tests/unit/unit.h"

#define FILLER 0xa5 /* in the bytes that this release does not know */
#define PORTS 2
#define SAVED_SIZE_1 72

/* Bytes more, or fewer, than in the first release. */
struct growth {
	int header, node, port, counters, saved, raw, tail;
};

static uint64_t buffer[2048];
static struct ibpm_error error;

static char *put(char *at, const void *record, size_t size, int growth)
{
	memset(at, FILLER, size + growth);
	memcpy(at, record, IBPM_MIN(size, size + growth));
	return at + size + growth;
}

/* One node, whose port N has the total 100 * N + id of each counter. Returns its end. */
static char *put_snapshot(char *at, struct growth more)
{
	const struct ibpm_node node = { .guid = 7, .port_count = PORTS, .name = "n1" };
	struct ibpm_snapshot header = {
		.magic = IBPM_SNAPSHOT_MAGIC,
		.version = IBPM_SNAPSHOT_VERSION,
		.header_size = sizeof(header) + more.header,
		.node_offset = sizeof(header) + more.header,
		.node_count = 1,
		.node_stride = sizeof(node) + more.node,
		.port_count = PORTS,
		.counter_count = IBPM_COUNTER_COUNT + more.counters,
		.totals_offset = sizeof(struct ibpm_port) + more.port,
		.epoch = 9,
		.mono_ns = IBPM_SECOND,
		.interval_ns = 10 * IBPM_SECOND,
	};

	header.port_stride = header.totals_offset + header.counter_count * sizeof(uint64_t);
	header.port_offset = header.node_offset + header.node_stride;
	header.size = header.port_offset + PORTS * header.port_stride;
	at = put(put(at, &header, sizeof(header), more.header), &node, sizeof(node), more.node);
	for (uint8_t number = 1; number <= PORTS; number++) {
		const struct ibpm_port port = { .guid = 7,
						.number = number,
						.peer = IBPM_NO_PORT,
						.link.state = IBPM_PORT_ACTIVE,
						.stale = 1,
						.valid = IBPM_BIT(header.counter_count) - 1 };

		at = put(at, &port, sizeof(port), more.port);
		for (uint64_t id = 0, total; id < header.counter_count; id++) {
			total = 100 * number + id;
			at = mempcpy(at, &total, sizeof(total));
		}
	}
	return at;
}

static int decode_saved(struct growth more, struct ibpm_store *store)
{
	const struct ibpm_raw raw = { .wide_seen = 3, .counters[1].wide = 42 };
	struct ibpm_saved saved = { .serial = 5,
				    .size = SAVED_SIZE_1 + more.saved,
				    .raw_stride = sizeof(raw) + more.raw };
	char *file = (char *)buffer, *head = put_snapshot(file, more);
	char *raws = put(head, &saved, sizeof(saved), (int)(saved.size - sizeof(saved)));
	char *tail = put(put(raws, &raw, sizeof(raw), more.raw), &raw, sizeof(raw), more.raw);
	char *end = put(tail, "", 0, more.tail);
	uint64_t sum = ibpm_hash(0, file, (size_t)(head - file));

	sum = ibpm_hash(ibpm_hash(sum, head + 16, saved.size - 16), raws, (size_t)(tail - raws));
	if (more.tail)
		sum = ibpm_hash(sum, tail, (size_t)more.tail);
	memcpy(head, &sum, sizeof(sum));
	return ibpm_saved_decode(store, 1, &saved, (struct iovec){ file, (size_t)(end - file) },
				 (struct iovec){ 0 }, &error);
}

static const struct growth readable[] = {
	{ 0 },
	{ .header = 64, .node = 8, .port = 24, .counters = 3, .saved = 40, .raw = 48, .tail = 16 },
	{ .counters = -3, .raw = -48 },
};

TEST(saved_totals_of_another_size_are_restored_whole)
{
	for (const struct growth *more = readable; more < readable + IBPM_COUNT(readable); more++) {
		unsigned counters = IBPM_COUNTER_COUNT + IBPM_MIN(more->counters, 0);
		struct ibpm_store store;

		assert_int_equal(decode_saved(*more, &store), 0);
		assert_int_equal(store.now->epoch, 9);
		assert_string_equal(store.nodes[0].name, "n1");
		assert_int_equal(store.records[1].port.valid, IBPM_BIT(counters) - 1);
		for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
			assert_int_equal(store.records[1].totals[id], id < counters ? 200 + id : 0);
		assert_int_equal(ibpm_store_raw(&store, 1).counters[1].wide, 42);
		ibpm_store_release(&store);
	}
}

TEST(nothing_may_be_shorter_than_in_the_first_release)
{
	static const struct growth shrunk[] = {
		{ .header = -8 }, { .node = -8 }, { .port = -8 }, { .saved = -8 }
	};

	for (size_t i = 0; i < IBPM_COUNT(shrunk); i++) {
		struct ibpm_store store;

		assert_int_equal(decode_saved(shrunk[i], &store), -1);
		assert_int_equal(errno, EBADMSG);
	}
}

TEST(a_snapshot_without_known_sections_has_fallbacks)
{
	const struct ibpm_snapshot *snapshot = (const void *)buffer;

	for (size_t i = 0; i < IBPM_COUNT(readable); i++) {
		put_snapshot((char *)buffer, readable[i]);
		assert_int_equal(ibpm_snapshot_fresh_until(snapshot), 33 * IBPM_SECOND);
		assert_int_equal(ibpm_snapshot_times(snapshot).topology_ns, 0);
		assert_int_equal(ibpm_port_unread(snapshot, 1), IBPM_UNREAD_UNKNOWN);
	}
}

TEST(a_section_may_be_unknown_longer_shorter_or_out_of_bounds)
{
	struct ibpm_snapshot *snapshot = (void *)buffer;
	char *end = put_snapshot((char *)buffer,
				 (struct growth){ .header = 2 * sizeof(struct ibpm_section) });
	struct ibpm_section *sections = (void *)(snapshot + 1);

	sections[0] = (struct ibpm_section){ 99, 1, 8, 0, snapshot->size + 16 };
	sections[1] = (struct ibpm_section){ IBPM_SECTION_TIMES, 1, 24, 0, snapshot->size };
	snapshot->size += 24;
	memcpy(end, (const int64_t[]){ 11, 22, 33 }, 24);
	assert_int_equal(ibpm_snapshot_check(buffer, snapshot->size, &error), 0);
	assert_int_equal(ibpm_snapshot_fresh_until(snapshot), 11);
	assert_int_equal(ibpm_snapshot_times(snapshot).topology_ns, 22);

	sections[1].stride = 8;
	assert_int_equal(ibpm_snapshot_fresh_until(snapshot), 11);
	assert_int_equal(ibpm_snapshot_times(snapshot).topology_ns, 0);
	sections[1].stride = 32;
	assert_int_equal(ibpm_snapshot_fresh_until(snapshot), 33 * IBPM_SECOND);
}

static int decode_window(int head_growth, struct growth more, struct ibpm_window *window)
{
	const size_t skipped = offsetof(struct ibpm_window_head, size);
	const struct ibpm_window_head first = { .magic = IBPM_WINDOW_MAGIC,
						.version = IBPM_WINDOW_VERSION,
						.head_size = IBPM_WINDOW_HEAD_SIZE_1 + head_growth,
						.flags_size = 8,
						.owner = 1000,
						.ports = PORTS };
	struct ibpm_window_head *head = (void *)buffer;
	char *flags = put((char *)buffer, &first, IBPM_WINDOW_HEAD_SIZE_1, head_growth);
	char *start = put(flags, "\1\1\0\0\0\0\0", 8, 0), *end = put_snapshot(start, more);
	uint64_t sum;

	head->size = (uint64_t)(end - (char *)buffer);
	sum = ibpm_hash(ibpm_hash(0, (char *)buffer + skipped, head->head_size - skipped), flags,
			8);
	head->checksum = ibpm_hash(ibpm_hash(sum, start, (size_t)(end - start)), NULL, 0);
	return ibpm_window_decode(window, buffer, head->size, &error);
}

TEST(a_window_may_have_grown_but_not_shrunk)
{
	struct ibpm_window window;

	for (size_t i = 0; i < IBPM_COUNT(readable); i++) {
		assert_int_equal(decode_window(16 * (int)i, readable[i], &window), 0);
		assert_int_equal(window.head.owner, 1000);
		assert_int_equal(
			ibpm_port_totals(window.start, ibpm_snapshot_port(window.start, 1))[4],
			204);
	}
	assert_int_equal(decode_window(-8, readable[0], &window), -1);
}

TEST(a_tables_rows_may_be_longer_or_shorter_than_the_readers)
{
	static const uint32_t rows[2][3] = { { 1, 2, 3 }, { 4, 5, 6 } };
	const struct ibpm_table_rows source = { "numbers", 1, rows, 2, sizeof(rows[0]), 0, NULL };
	const struct ibpm_state_table *table = (const void *)buffer;
	uint32_t row[4] = { 9, 9, 9, 9 };

	ibpm_state_table_encode(buffer, &source);
	assert_int_equal(ibpm_state_table_check(table, table->size, &error), 0);
	assert_true(ibpm_state_table_row(table, 1, row, 2 * sizeof(*row)));
	assert_memory_equal(row, ((uint32_t[]){ 4, 5, 9, 9 }), sizeof(row));
	assert_true(ibpm_state_table_row(table, 0, row, sizeof(row)));
	assert_memory_equal(row, ((uint32_t[]){ 1, 2, 3, 0 }), sizeof(row));
	assert_false(ibpm_state_table_row(table, 2, row, sizeof(row)));
	assert_int_equal(ibpm_state_table_check(table, table->size - 1, &error), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(saved_totals_of_another_size_are_restored_whole),
		cmocka_unit_test(nothing_may_be_shorter_than_in_the_first_release),
		cmocka_unit_test(a_snapshot_without_known_sections_has_fallbacks),
		cmocka_unit_test(a_section_may_be_unknown_longer_shorter_or_out_of_bounds),
		cmocka_unit_test(a_window_may_have_grown_but_not_shrunk),
		cmocka_unit_test(a_tables_rows_may_be_longer_or_shorter_than_the_readers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
