/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "perfmgr/store/store.h"

int ibpm_store_init(struct ibpm_store *store, uint32_t nodes, uint32_t ports, size_t note_size)
{
	size_t port_offset = sizeof(*store->now) + nodes * sizeof(*store->nodes);
	size_t size = port_offset + ports * sizeof(*store->records);

	*store = (struct ibpm_store){
		.now = calloc(1, size),
		.raws = calloc((size_t)ports + 1, sizeof(*store->raws)),
		.notes = calloc((size_t)ports + 1, note_size),
		.note_size = note_size,
	};
	if (!store->now || !store->raws || !store->notes) {
		ibpm_store_release(store);
		return -1;
	}
	*store->now = (struct ibpm_snapshot){
		.version = IBPM_SNAPSHOT_VERSION,
		.header_size = sizeof(*store->now),
		.size = size,
		.node_offset = sizeof(*store->now),
		.port_offset = port_offset,
		.node_count = nodes,
		.node_stride = sizeof(*store->nodes),
		.port_count = ports,
		.port_stride = sizeof(*store->records),
		.counter_count = IBPM_COUNTER_COUNT,
		.totals_offset = offsetof(struct ibpm_record, totals),
	};
	memcpy(store->now->magic, IBPM_SNAPSHOT_MAGIC, sizeof(store->now->magic));
	store->nodes = (struct ibpm_node *)(store->now + 1);
	store->records = (struct ibpm_record *)(store->nodes + nodes);
	return 0;
}

void ibpm_store_release(struct ibpm_store *store)
{
	free(store->now);
	free(store->raws);
	free(store->notes);
	*store = (struct ibpm_store){ 0 };
}

void ibpm_store_copy_header(struct ibpm_store *store, const struct ibpm_snapshot *from)
{
	size_t start = offsetof(struct ibpm_snapshot, epoch);

	memcpy((char *)store->now + start, (const char *)from + start, sizeof(*from) - start);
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

	if (port->epoch != store->now->epoch) {
		port->epoch = store->now->epoch;
		port->series = 0;
		port->earlier.mono_ns = 0;
		/* The next rise of a counter that this reading lacks would span both epochs. */
		port->valid = 0;
	}
	outcome = ibpm_tally(port, record->totals, &store->raws[index], reading);
	if (reading->complete & IBPM_BIT(IBPM_XMIT_BYTES)) {
		if (!port->series)
			port->series = (uint64_t)reading->time_ns | 1;
		port->mono_ns = reading->mono_ns;
		port->time_ns = reading->time_ns;
		port->stale = 0;
	}
	return outcome;
}
