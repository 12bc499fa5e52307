/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A saved file with any damage. The input is a list of changes to a good one: two bytes of offset
 * and one of value each. Damage must be found, and the snapshot's own check must keep readers safe.
 */
#include "common/snapshot/check.h"
#include "perfmgr/persist/saved.h"
#include "tests/fuzz/fabric.h"

static struct iovec make_file(struct ibpm_journal_entry *entry)
{
	struct ibpm_saved saved = { 0 };
	struct iovec parts[IBPM_SAVED_PARTS], file;
	struct ibpm_store store;
	char *end;

	REQUIRE(ibpm_store_init(&store, 0, 0, 0, 1) == 0);
	set_small_fabric(&store);
	ibpm_saved_encode(&store, store.now, &saved, parts);
	file.iov_len = parts[0].iov_len + parts[1].iov_len + parts[2].iov_len;
	file.iov_base = end = malloc(file.iov_len);
	REQUIRE(end);
	for (int i = 0; i < 3; i++)
		end = mempcpy(end, parts[i].iov_base, parts[i].iov_len);
	store.records[1].totals[IBPM_SYMBOL_ERRORS] = 7;
	ibpm_journal_encode(&store, 1, saved.checksum, entry);
	ibpm_store_release(&store);
	return file;
}

static void read_everything(const struct ibpm_snapshot *snapshot)
{
	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, i);
		const struct ibpm_port *peer = ibpm_port_peer(snapshot, port);
		volatile uint64_t sum = strlen(ibpm_port_name(snapshot, peer ? peer : port));

		REQUIRE(ibpm_snapshot_find(snapshot, port->guid, port->number) == i);
		IBPM_FOR_EACH_BIT(id, port->valid)
			sum += ibpm_port_totals(snapshot, port)[id];
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct ibpm_journal_entry entry;
	struct iovec file = make_file(&entry), journal = { &entry, sizeof(entry) };
	struct ibpm_error error;
	struct ibpm_saved saved;
	struct ibpm_store store;

	for (; size >= 3; data += 3, size -= 3) {
		size_t at = (size_t)(data[0] << 8 | data[1]) % (file.iov_len + sizeof(entry));

		if (at < file.iov_len)
			((uint8_t *)file.iov_base)[at] = data[2];
		else
			((uint8_t *)&entry)[at - file.iov_len] = data[2];
	}
	if (size == 2) {
		file.iov_len = (size_t)(data[0] << 8 | data[1]) % file.iov_len + 1;
		file.iov_base = realloc(file.iov_base, file.iov_len);
	}
	if (ibpm_snapshot_check(file.iov_base, file.iov_len, &error) == 0)
		read_everything(file.iov_base);
	if (ibpm_saved_decode(&store, 1, &saved, file, journal, &error) >= 0) {
		REQUIRE(store.now->port_count == 4);
		for (unsigned i = 0; i < 4 * IBPM_COUNTER_COUNT; i++) {
			uint64_t total = store.records[i % 4].totals[i / 4];

			REQUIRE(!total || (total == 7 && i == 4 * IBPM_SYMBOL_ERRORS + 1));
		}
		set_small_fabric(&store);
		ibpm_store_release(&store);
	}
	free(file.iov_base);
	return 0;
}
