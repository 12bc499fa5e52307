/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <string.h>

#include "common/snapshot/check.h"
#include "perfmgr/persist/saved.h"

#define KNOWN_COUNTERS (IBPM_BIT(IBPM_COUNTER_COUNT) - 1)
#define SAVED_SIZE_1 offsetof(struct ibpm_saved, has_newer_records)
#define ENTRY_HEAD offsetof(struct ibpm_journal_entry, record)

enum part {
	SNAPSHOT,
	HEAD,
	PACKED_RAWS,
	WHOLE_RAWS,
	REST
};

static uint64_t checksum(const struct iovec parts[IBPM_SAVED_PARTS])
{
	size_t skipped = offsetof(struct ibpm_saved, serial);
	uint64_t hash = ibpm_hash(0, parts[SNAPSHOT].iov_base, parts[SNAPSHOT].iov_len);

	hash = ibpm_hash(hash, (const char *)parts[HEAD].iov_base + skipped,
			 parts[HEAD].iov_len - skipped);
	for (enum part part = PACKED_RAWS; part <= REST; part++)
		if (parts[part].iov_len || part == WHOLE_RAWS)
			hash = ibpm_hash(hash, parts[part].iov_len ? parts[part].iov_base : "",
					 parts[part].iov_len);
	return hash;
}

static uint64_t entry_checksum(const void *entry, size_t size)
{
	return ibpm_hash(0, (const char *)entry + sizeof(uint64_t), size - sizeof(uint64_t));
}

void ibpm_saved_encode(const struct ibpm_store *store, const struct ibpm_snapshot *shown,
		       struct ibpm_saved *saved, struct iovec parts[IBPM_SAVED_PARTS])
{
	saved->size = sizeof(*saved);
	saved->raw_stride = sizeof(struct ibpm_raw);
	saved->packed_stride = sizeof(struct ibpm_packed_raw);
	saved->whole_count = store->raws.whole_count;
	saved->has_newer_records = shown != store->now;
	parts[SNAPSHOT] = (struct iovec){ (void *)shown, shown->size };
	parts[HEAD] = (struct iovec){ saved, sizeof(*saved) };
	parts[PACKED_RAWS] = (struct iovec){ store->raws.packed,
					     store->record_count * sizeof(struct ibpm_packed_raw) };
	parts[WHOLE_RAWS] =
		(struct iovec){ store->raws.whole, saved->whole_count * sizeof(struct ibpm_raw) };
	parts[REST] = (struct iovec){ store->records,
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
	entry->raw = ibpm_store_raw(store, index);
	entry->checksum = entry_checksum(entry, sizeof(*entry));
}

/* Goes by the writer's strides, so that a file with fewer or more counters still reads. */
static int take_counts(struct ibpm_store *store, uint32_t index, const struct ibpm_snapshot *file,
		       const char *record, const struct ibpm_raw *raw)
{
	struct ibpm_record *to = &store->records[index];
	size_t counters = IBPM_MIN(file->counter_count, IBPM_COUNTER_COUNT);
	size_t start = offsetof(struct ibpm_port, valid);

	if (ibpm_raws_reserve(&store->raws) < 0)
		return -1;
	memcpy((char *)&to->port + start, record + start, sizeof(to->port) - start);
	memcpy(to->totals, record + file->totals_offset, counters * sizeof(uint64_t));
	ibpm_raws_set(&store->raws, index, raw);
	to->port.valid &= KNOWN_COUNTERS;
	to->port.lower_bound &= KNOWN_COUNTERS;
	return 0;
}

/* Applies the journal. Returns 1 if an entry is damaged. Entries for an older file are ignored. */
static int replay(struct ibpm_store *store, const struct ibpm_snapshot *file,
		  const struct ibpm_saved *saved, struct iovec journal)
{
	size_t size = ENTRY_HEAD + file->port_stride + saved->raw_stride;

	for (size_t at = 0; journal.iov_len - at >= size; at += size) {
		const char *bytes = (const char *)journal.iov_base + at;
		struct ibpm_journal_entry head;

		memcpy(&head, bytes, ENTRY_HEAD);
		if (head.checksum != entry_checksum(bytes, size))
			return 1;
		if (head.file_checksum != saved->checksum || head.index >= file->port_count)
			break;
		ibpm_record_copy(&head.raw, sizeof(head.raw),
				 bytes + ENTRY_HEAD + file->port_stride, saved->raw_stride);
		if (take_counts(store, (uint32_t)head.index, file, bytes + ENTRY_HEAD, &head.raw) <
		    0)
			return -1;
	}
	return 0;
}

static bool split(struct iovec file, struct ibpm_saved *saved, struct iovec parts[IBPM_SAVED_PARTS])
{
	const struct ibpm_snapshot *snapshot = file.iov_base;
	char *after = (char *)file.iov_base + snapshot->size;
	size_t rest = file.iov_len - snapshot->size;
	uint64_t count = snapshot->port_count + ibpm_port0_count(snapshot), packed, whole, records;

	if (rest < SAVED_SIZE_1)
		return false;
	memcpy(saved, after, SAVED_SIZE_1);
	if (saved->size < SAVED_SIZE_1 || saved->size > rest)
		return false;
	ibpm_record_copy(saved, sizeof(*saved), after, saved->size);
	rest -= saved->size;

	packed = saved->packed_stride * count;
	whole = saved->raw_stride * (saved->packed_stride ? saved->whole_count : count);
	records = saved->has_newer_records ? snapshot->port_stride * count : 0;
	if (packed > rest || whole > rest - packed || records > rest - packed - whole ||
	    (saved->packed_stride && saved->packed_stride != sizeof(struct ibpm_packed_raw)))
		return false;
	parts[SNAPSHOT] = (struct iovec){ file.iov_base, snapshot->size };
	parts[HEAD] = (struct iovec){ after, saved->size };
	after += saved->size;
	parts[PACKED_RAWS] = (struct iovec){ after, packed };
	parts[WHOLE_RAWS] = (struct iovec){ after + packed, whole };
	parts[REST] = (struct iovec){ after + packed + whole, rest - packed - whole };
	return checksum(parts) == saved->checksum &&
	       (!saved->clean || saved->clean == IBPM_SAVED_CLEAN);
}

static void read_raw(struct ibpm_raw *raw, uint32_t index, const struct ibpm_saved *saved,
		     const struct iovec parts[IBPM_SAVED_PARTS])
{
	int64_t whole = index;

	if (saved->packed_stride) {
		struct ibpm_packed_raw packed;

		memcpy(&packed, (const char *)parts[PACKED_RAWS].iov_base + index * sizeof(packed),
		       sizeof(packed));
		*raw = (struct ibpm_raw){ 0 };
		whole = ibpm_raw_unpack(&packed, raw);
		if (whole < 0 || whole >= saved->whole_count)
			return;
	}
	ibpm_record_copy(raw, sizeof(*raw),
			 (const char *)parts[WHOLE_RAWS].iov_base +
				 (size_t)whole * saved->raw_stride,
			 saved->raw_stride);
}

static int fill(struct ibpm_store *store, const struct ibpm_saved *saved,
		const struct iovec parts[IBPM_SAVED_PARTS])
{
	const struct ibpm_snapshot *snapshot = parts[SNAPSHOT].iov_base;

	ibpm_store_copy_header(store, snapshot);
	for (uint32_t i = 0; i < snapshot->node_count; i++)
		store->nodes[i] = *ibpm_snapshot_node(snapshot, i);
	for (uint32_t i = 0; i < store->record_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, i);
		const char *record = saved->has_newer_records
					     ? (const char *)parts[REST].iov_base +
						       (size_t)i * snapshot->port_stride
					     : (const char *)port;
		struct ibpm_raw raw;

		store->records[i].port = *port;
		read_raw(&raw, i, saved, parts);
		if (take_counts(store, i, snapshot, record, &raw) < 0)
			return -1;
	}
	return 0;
}

int ibpm_saved_decode(struct ibpm_store *store, size_t note_size, struct ibpm_saved *saved,
		      struct iovec file, struct iovec journal, struct ibpm_error *error)
{
	const struct ibpm_snapshot *snapshot = file.iov_base;
	struct iovec parts[IBPM_SAVED_PARTS];
	int result = -1;

	if (ibpm_snapshot_check(file.iov_base, file.iov_len, error) < 0)
		return -1;
	errno = EBADMSG;
	if (!split(file, saved, parts))
		return ibpm_fail(error, "it is damaged or cut short");
	if (ibpm_store_init(store, snapshot->node_count, snapshot->port_count,
			    ibpm_port0_count(snapshot), note_size) == 0 &&
	    fill(store, saved, parts) == 0)
		result = replay(store, snapshot, saved, journal);
	if (result >= 0)
		return result;
	ibpm_store_release(store);
	errno = ENOMEM;
	return ibpm_fail(error, "out of memory");
}
