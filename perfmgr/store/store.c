/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "perfmgr/store/store.h"

#define SECTIONS 4

static void use_block(struct ibpm_store *store, struct ibpm_shared *block)
{
	store->block = block;
	store->now = (struct ibpm_snapshot *)block->data;
	store->nodes = (void *)((char *)store->now + store->now->node_offset);
	store->records = (struct ibpm_record *)(store->nodes + store->now->node_count);
	store->times = (struct ibpm_times *)(store->records + store->record_count);
	store->stuck = (uint64_t *)(store->times + 1);
	store->unread = (uint8_t *)(store->stuck + store->record_count);
}

int ibpm_store_init(struct ibpm_store *store, uint32_t nodes, uint32_t ports, uint32_t port0s,
		    size_t note_size)
{
	uint32_t records = ports + port0s;
	size_t node_offset = sizeof(*store->now) + SECTIONS * sizeof(struct ibpm_section);
	size_t port_offset = node_offset + nodes * sizeof(*store->nodes);
	size_t port0_offset = port_offset + ports * sizeof(*store->records);
	size_t times_offset = port0_offset + port0s * sizeof(*store->records);
	size_t stuck_offset = times_offset + sizeof(*store->times);
	size_t unread_offset = stuck_offset + records * sizeof(*store->stuck);
	size_t size = unread_offset + ((size_t)records + 7) / 8 * 8;
	const struct ibpm_section sections[SECTIONS] = {
		{ IBPM_SECTION_TIMES, 1, sizeof(*store->times), 0, times_offset },
		{ IBPM_SECTION_UNREAD, records, sizeof(*store->unread), 0, unread_offset },
		{ IBPM_SECTION_STUCK, records, sizeof(*store->stuck), 0, stuck_offset },
		{ IBPM_SECTION_PORT0, port0s, sizeof(*store->records), 0, port0_offset },
	};

	*store = (struct ibpm_store){
		.block = ibpm_shared_create(size),
		.notes = calloc((size_t)records + 1, note_size),
		.note_size = note_size,
		.record_count = records,
	};
	if (!store->block || !store->notes || ibpm_raws_init(&store->raws, records) < 0) {
		ibpm_store_release(store);
		return -1;
	}
	store->now = memset(store->block->data, 0, size);
	*store->now = (struct ibpm_snapshot){
		.version = IBPM_SNAPSHOT_VERSION,
		.header_size = node_offset,
		.size = size,
		.node_offset = node_offset,
		.port_offset = port_offset,
		.node_count = nodes,
		.node_stride = sizeof(*store->nodes),
		.port_count = ports,
		.port_stride = sizeof(*store->records),
		.counter_count = IBPM_COUNTER_COUNT,
		.totals_offset = offsetof(struct ibpm_record, totals),
	};
	memcpy(store->now->magic, IBPM_SNAPSHOT_MAGIC, sizeof(store->now->magic));
	memcpy(store->now + 1, sections, sizeof(sections));
	use_block(store, store->block);
	return 0;
}

int ibpm_store_unshare(struct ibpm_store *store)
{
	struct ibpm_shared *copy = store->last_block;

	if (ibpm_shared_has_one_holder(store->block))
		return 0;
	if (!copy || !ibpm_shared_has_one_holder(copy)) {
		copy = ibpm_shared_create(store->block->size);
		if (!copy)
			return -1;
		ibpm_shared_release(store->last_block);
	}
	memcpy(copy->data, store->now, copy->size);
	store->last_block = store->block;
	use_block(store, copy);
	return 0;
}

bool ibpm_store_unshare_early(struct ibpm_store *store)
{
	return !ibpm_shared_has_one_holder(store->block) &&
	       (!store->last_block || ibpm_shared_has_one_holder(store->last_block)) &&
	       ibpm_store_unshare(store) == 0;
}

void ibpm_store_release(struct ibpm_store *store)
{
	ibpm_shared_release(store->block);
	ibpm_shared_release(store->last_block);
	ibpm_raws_release(&store->raws);
	free(store->notes);
	free(store->rare_notes);
	*store = (struct ibpm_store){ 0 };
}

void ibpm_store_copy_header(struct ibpm_store *store, const struct ibpm_snapshot *from)
{
	size_t start = offsetof(struct ibpm_snapshot, epoch);

	memcpy((char *)store->now + start, (const char *)from + start, sizeof(*from) - start);
	*store->times = ibpm_snapshot_times(from);
}

/*
 * Copies a port's reading from `last`, an earlier snapshot of this store, in which its index is
 * `was`. Returns why the port is unread.
 */
static enum ibpm_unread take_reading(struct ibpm_record *record, const struct ibpm_snapshot *last,
				     uint32_t was)
{
	const size_t start = offsetof(struct ibpm_port, stale), size = sizeof(*record) - start;
	const struct ibpm_port *port;

	if (was == IBPM_NO_PORT) {
		memset((char *)record + start, 0, size);
		record->port.stale = 1;
		return IBPM_UNREAD_NEW;
	}
	port = ibpm_snapshot_port(last, was);
	memcpy((char *)record + start, (const char *)port + start, size);
	if (record->port.link.state > port->link.state)
		return ibpm_unread_after_link_up(ibpm_port_unread(last, was));
	return ibpm_port_unread(last, was);
}

struct ibpm_snapshot *ibpm_store_with_readings(const struct ibpm_store *store,
					       const struct ibpm_snapshot *last)
{
	struct ibpm_snapshot *shown = malloc(store->now->size);
	struct ibpm_record *records;
	uint64_t *stuck;
	uint8_t *unread;

	if (!shown)
		return NULL;
	memcpy(shown, store->now, store->now->size);
	records = (void *)((char *)shown + shown->port_offset);
	stuck = (void *)((char *)shown + ((char *)store->stuck - (char *)store->now));
	unread = (uint8_t *)(stuck + store->record_count);
	for (uint32_t i = 0; i < store->record_count; i++) {
		struct ibpm_port *port = &records[i].port;

		if (last) {
			uint32_t was = port->number
					       ? ibpm_snapshot_find(last, port->guid, port->number)
					       : ibpm_port0_find(last, port->guid);

			unread[i] = take_reading(&records[i], last, was);
			stuck[i] = ibpm_port_stuck(last, was);
		} else {
			port->stale = 1;
			unread[i] = IBPM_UNREAD_RESTART;
		}
	}
	return shown;
}

void ibpm_store_begin_epoch(struct ibpm_store *store, int64_t time_ns)
{
	/* From the clock, so that it differs from an epoch whose state was lost. */
	uint64_t milliseconds = (uint64_t)(time_ns / IBPM_MS);

	store->now->epoch = IBPM_MAX(store->now->epoch + 1, milliseconds);
	store->now->sweep = 0;
}

struct ibpm_outcome ibpm_store_add(struct ibpm_store *store, uint32_t index,
				   const struct ibpm_reading *reading)
{
	struct ibpm_record *record = &store->records[index];
	struct ibpm_port *port = &record->port;
	struct ibpm_outcome outcome;
	struct ibpm_raw raw;

	if (ibpm_raws_reserve(&store->raws) < 0)
		return (struct ibpm_outcome){ 0 };
	store->is_ahead = true;
	if (port->epoch != store->now->epoch) {
		port->epoch = store->now->epoch;
		port->series = 0;
		port->earlier.mono_ns = 0;
		/* The next rise of a counter that this reading lacks would span both epochs. */
		port->valid = 0;
	}
	ibpm_raws_get(&store->raws, index, &raw);
	outcome = ibpm_tally(port, record->totals, &raw, reading);
	ibpm_raws_set(&store->raws, index, &raw);
	store->stuck[index] = (store->stuck[index] & ~reading->complete) | outcome.stuck;
	if (reading->complete & IBPM_BIT(IBPM_XMIT_BYTES)) {
		if (!port->series)
			port->series = (uint64_t)reading->time_ns | 1;
		port->mono_ns = reading->mono_ns;
		port->time_ns = reading->time_ns;
		port->stale = 0;
	}
	return outcome;
}
