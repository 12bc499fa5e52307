/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <string.h>

#include "common/snapshot/check.h"
#include "perfmgr/persist/saved.h"

#define KNOWN_COUNTERS (IBPM_BIT(IBPM_COUNTER_COUNT) - 1)
#define SAVED_SIZE_1 offsetof(struct ibpm_saved, has_newer_records)
#define ENTRY_HEAD offsetof(struct ibpm_journal_entry, record)

static uint64_t checksum(const struct iovec parts[IBPM_SAVED_PARTS])
{
	size_t skipped = offsetof(struct ibpm_saved, serial);
	uint64_t hash = ibpm_hash(0, parts[0].iov_base, parts[0].iov_len);

	hash = ibpm_hash(hash, (const char *)parts[1].iov_base + skipped,
			 parts[1].iov_len - skipped);
	hash = ibpm_hash(hash, parts[2].iov_base, parts[2].iov_len);
	return parts[3].iov_len ? ibpm_hash(hash, parts[3].iov_base, parts[3].iov_len) : hash;
}

static uint64_t entry_checksum(const void *entry, size_t size)
{
	return ibpm_hash(0, (const char *)entry + sizeof(uint64_t), size - sizeof(uint64_t));
}

void ibpm_saved_encode(const struct ibpm_store *store, const struct ibpm_snapshot *shown,
		       struct ibpm_saved *saved, struct iovec parts[IBPM_SAVED_PARTS])
{
	saved->size = sizeof(*saved);
	saved->raw_stride = sizeof(*store->raws);
	saved->has_newer_records = shown != store->now;
	parts[0] = (struct iovec){ (void *)shown, shown->size };
	parts[1] = (struct iovec){ saved, sizeof(*saved) };
	parts[2] = (struct iovec){ store->raws, store->record_count * sizeof(*store->raws) };
	parts[3] = (struct iovec){ store->records,
				   saved->has_newer_records
					   ? store->record_count * sizeof(*store->records)
					   : 0 };
	saved->checksum = checksum(parts);
}

void ibpm_journal_encode(const struct ibpm_store *store, uint32_t index, uint64_t file_checksum,
			 struct ibpm_journal_entry *entry)
{
	entry->file_checksum = file_checksum;
	entry->index = index;
	entry->record = store->records[index];
	entry->raw = store->raws[index];
	entry->checksum = entry_checksum(entry, sizeof(*entry));
}

/* Goes by the writer's strides, so that a file with fewer or more counters still reads. */
static void take_counts(struct ibpm_store *store, uint32_t index, const struct ibpm_snapshot *file,
			const char *record, const char *raw, size_t raw_stride)
{
	struct ibpm_record *to = &store->records[index];
	size_t counters = IBPM_MIN(file->counter_count, IBPM_COUNTER_COUNT);
	size_t start = offsetof(struct ibpm_port, valid);

	memcpy((char *)&to->port + start, record + start, sizeof(to->port) - start);
	memcpy(to->totals, record + file->totals_offset, counters * sizeof(uint64_t));
	memcpy(&store->raws[index], raw, IBPM_MIN(raw_stride, sizeof(*store->raws)));
	to->port.valid &= KNOWN_COUNTERS;
	to->port.lower_bound &= KNOWN_COUNTERS;
}

/* Applies the journal. False if an entry is damaged. Entries for an older file are ignored. */
static bool replay(struct ibpm_store *store, const struct ibpm_snapshot *file,
		   const struct ibpm_saved *saved, struct iovec journal)
{
	size_t size = ENTRY_HEAD + file->port_stride + saved->raw_stride;

	for (size_t at = 0; journal.iov_len - at >= size; at += size) {
		const char *bytes = (const char *)journal.iov_base + at;
		struct ibpm_journal_entry head;

		memcpy(&head, bytes, ENTRY_HEAD);
		if (head.checksum != entry_checksum(bytes, size))
			return false;
		if (head.file_checksum != saved->checksum || head.index >= file->port_count)
			break;
		take_counts(store, (uint32_t)head.index, file, bytes + ENTRY_HEAD,
			    bytes + ENTRY_HEAD + file->port_stride, saved->raw_stride);
	}
	return true;
}

static bool split(struct iovec file, struct ibpm_saved *saved, struct iovec parts[IBPM_SAVED_PARTS])
{
	const struct ibpm_snapshot *snapshot = file.iov_base;
	char *after = (char *)file.iov_base + snapshot->size;
	size_t rest = file.iov_len - snapshot->size;
	uint64_t count = snapshot->port_count + ibpm_port0_count(snapshot), raws, records;

	if (rest < SAVED_SIZE_1)
		return false;
	memcpy(saved, after, SAVED_SIZE_1);
	if (saved->size < SAVED_SIZE_1 || saved->size > rest)
		return false;
	ibpm_record_copy(saved, sizeof(*saved), after, saved->size);
	rest -= saved->size;

	raws = (uint64_t)saved->raw_stride * count;
	records = saved->has_newer_records ? snapshot->port_stride * count : 0;
	if (raws + records > rest)
		return false;
	parts[0] = (struct iovec){ file.iov_base, snapshot->size };
	parts[1] = (struct iovec){ after, saved->size };
	parts[2] = (struct iovec){ after + saved->size, raws };
	parts[3] = (struct iovec){ after + saved->size + raws, rest - raws };
	return checksum(parts) == saved->checksum &&
	       (!saved->clean || saved->clean == IBPM_SAVED_CLEAN);
}

int ibpm_saved_decode(struct ibpm_store *store, size_t note_size, struct ibpm_saved *saved,
		      struct iovec file, struct iovec journal, struct ibpm_error *error)
{
	const struct ibpm_snapshot *snapshot = file.iov_base;
	struct iovec parts[IBPM_SAVED_PARTS];

	if (ibpm_snapshot_check(file.iov_base, file.iov_len, error) < 0)
		return -1;
	errno = EBADMSG;
	if (!split(file, saved, parts))
		return ibpm_fail(error, "it is damaged or cut short");
	if (ibpm_store_init(store, snapshot->node_count, snapshot->port_count,
			    ibpm_port0_count(snapshot), note_size) < 0) {
		errno = ENOMEM;
		return ibpm_fail(error, "out of memory");
	}
	ibpm_store_copy_header(store, snapshot);
	for (uint32_t i = 0; i < snapshot->node_count; i++)
		store->nodes[i] = *ibpm_snapshot_node(snapshot, i);
	for (uint32_t i = 0; i < store->record_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, i);
		const char *newer =
			(const char *)parts[3].iov_base + (size_t)i * snapshot->port_stride;

		store->records[i].port = *port;
		take_counts(store, i, snapshot,
			    saved->has_newer_records ? newer : (const char *)port,
			    (const char *)parts[2].iov_base + (size_t)i * saved->raw_stride,
			    saved->raw_stride);
	}
	return replay(store, snapshot, saved, journal) ? 0 : 1;
}
