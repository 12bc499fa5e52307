/* SPDX-License-Identifier: BSD-2-Clause */
/* Builds the made-up fabric and moves its counters. */
#include "fabric.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SECOND INT64_C(1000000000)
#define NDR_BYTES_PER_S UINT64_C(50000000000)
#define JITTER_NS 20000000

static void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		err(1, "calloc");
	return memory;
}

void fabric_init(struct fabric *fabric)
{
	*fabric =
		(struct fabric){ .now = allocate(sizeof(*fabric->now)), .series = 1, .random = 1 };
	*fabric->now = (struct ibpm_snapshot){
		.version = IBPM_SNAPSHOT_VERSION,
		.header_size = sizeof(struct ibpm_snapshot),
		.size = sizeof(struct ibpm_snapshot),
		.node_offset = sizeof(struct ibpm_snapshot),
		.node_stride = sizeof(struct ibpm_node),
		.port_stride = sizeof(struct fabric_port),
		.counter_count = IBPM_COUNTER_COUNT,
		.totals_offset = offsetof(struct fabric_port, totals),
		.epoch = 1,
		.time_ns = 1700000000 * SECOND,
		.mono_ns = 1000 * SECOND,
		.duration_ns = SECOND / 4,
		.interval_ns = 10 * SECOND,
		.fabric = "feeder",
	};
	memcpy(fabric->now->magic, IBPM_SNAPSHOT_MAGIC, sizeof(fabric->now->magic));
}

struct fabric_port *fabric_port(const struct fabric *fabric, uint32_t index)
{
	return (struct fabric_port *)ibpm_snapshot_port(fabric->now, index);
}

struct ibpm_node *fabric_node(const struct fabric *fabric, uint32_t index)
{
	return (struct ibpm_node *)ibpm_snapshot_node(fabric->now, index);
}

void fabric_connect(const struct fabric *fabric, uint32_t index, uint32_t peer_index)
{
	struct ibpm_port *port = &fabric_port(fabric, index)->port;
	const struct ibpm_port *peer = &fabric_port(fabric, peer_index)->port;

	port->peer = peer_index;
	port->peer_guid = peer->guid;
	port->peer_number = peer->number;
}

static void add_port(const struct fabric *fabric, uint32_t index, uint32_t ports_per_node)
{
	uint32_t node_index = index / ports_per_node;
	struct ibpm_node *node = fabric_node(fabric, node_index);

	if (node->port_count++ == 0) {
		node->guid = FIRST_GUID + node_index;
		node->first_port = index;
		node->type = ports_per_node > 1 ? IBPM_NODE_SWITCH : IBPM_NODE_HCA;
		node->present = 1;
		node->last_port = (uint8_t)ports_per_node;
		snprintf(node->name, sizeof(node->name), "node%u", node_index);
	}
	fabric_port(fabric, index)->port = (struct ibpm_port){
		.guid = node->guid,
		.port_guid = node->guid,
		.link = { .bytes_per_s = NDR_BYTES_PER_S,
			  .state = IBPM_PORT_ACTIVE,
			  .width = 4,
			  .speed = IBPM_SPEED_NDR },
		.node = node_index,
		.peer = IBPM_NO_PORT,
		.lid = (uint16_t)(node_index + 1),
		.number = (uint8_t)node->port_count,
		.valid = IBPM_BIT(IBPM_COUNTER_COUNT) - 1,
	};
}

/* Leaves the old snapshot to the caller. */
static void lay_out(struct fabric *fabric, uint32_t nodes, uint32_t ports)
{
	struct ibpm_snapshot header = *fabric->now;

	header.topology++;
	header.port_count = ports;
	header.node_count = nodes;
	header.port_offset = header.node_offset + (size_t)nodes * header.node_stride;
	header.size = header.port_offset + (size_t)ports * header.port_stride;
	fabric->now = allocate(header.size);
	*fabric->now = header;
}

void fabric_adopt(struct fabric *fabric, const char *path)
{
	struct ibpm_snapshot header, *real, *old = fabric->now;
	FILE *file = fopen(path, "re");

	if (!file || fread(&header, sizeof(header), 1, file) != 1 || fseek(file, 0, SEEK_SET) < 0)
		err(1, "%s", path);
	real = allocate(header.size);
	if (fread(real, header.size, 1, file) != 1)
		errx(1, "%s is cut short", path);
	fclose(file);
	lay_out(fabric, real->node_count, real->port_count);
	for (uint32_t i = 0; i < real->node_count; i++)
		*fabric_node(fabric, i) = *ibpm_snapshot_node(real, i);
	for (uint32_t i = 0; i < real->port_count; i++)
		fabric_port(fabric, i)->port = *ibpm_snapshot_port(real, i);
	free(real);
	free(old);
}

void fabric_resize(struct fabric *fabric, uint32_t ports, uint32_t ports_per_node)
{
	struct fabric old = *fabric;

	lay_out(fabric, (ports + ports_per_node - 1) / ports_per_node, ports);
	for (uint32_t i = 0; i < ports; i++)
		add_port(fabric, i, ports_per_node);
	for (uint32_t i = 0; i < ports; i++) {
		struct fabric_port *record = fabric_port(fabric, i);
		uint32_t node = record->port.node;
		uint32_t before =
			ibpm_snapshot_find(old.now, record->port.guid, record->port.number);

		if (before != IBPM_NO_PORT)
			*record = *fabric_port(&old, before);
		record->port.node = node;
		record->port.peer = IBPM_NO_PORT;
		if ((i ^ 1) < ports)
			fabric_connect(fabric, i, i ^ 1);
	}
	free(old.now);
}

void fabric_make_switches(const struct fabric *fabric, uint32_t first, uint32_t switch_ports)
{
	for (uint32_t i = 0; first + i < fabric->now->port_count; i++) {
		struct ibpm_port *port = &fabric_port(fabric, first + i)->port;
		struct ibpm_node *node = fabric_node(fabric, first + i / switch_ports);

		node->type = IBPM_NODE_SWITCH;
		node->first_port = first + i - i % switch_ports;
		node->port_count = node->last_port = (uint8_t)switch_ports;
		port->node = first + i / switch_ports;
		port->guid = port->port_guid = node->guid;
		port->number = (uint8_t)(i % switch_ports + 1);
		fabric->now->node_count = port->node + 1;
	}
}

/* xorshift64, so that every run is the same. */
static uint64_t random_below(struct fabric *fabric, uint64_t limit)
{
	fabric->random ^= fabric->random << 13;
	fabric->random ^= fabric->random >> 7;
	fabric->random ^= fabric->random << 17;
	return fabric->random % limit;
}

/* Anything up to the link's rate, which makes for large numbers and so large rows. */
static void play_traffic(struct fabric *fabric, struct fabric_port *record)
{
	uint64_t bytes_per_s = record->port.link.bytes_per_s, *totals = record->totals;
	uint64_t most_words = (uint64_t)fabric->now->interval_ns *
			      (bytes_per_s > SECOND ? bytes_per_s / SECOND : 1) / 4;
	uint64_t sent = 4 * (1 + random_below(fabric, most_words));
	uint64_t received = 4 * (1 + random_below(fabric, most_words));
	uint64_t sent_size = record->busy == 2 ? 64 + random_below(fabric, 4096) : 2048;
	uint64_t received_size = record->busy == 2 ? 64 + random_below(fabric, 4096) : 2048;

	totals[IBPM_XMIT_BYTES] += sent;
	totals[IBPM_RCV_BYTES] += received;
	totals[IBPM_XMIT_PACKETS] += sent / sent_size;
	totals[IBPM_RCV_PACKETS] += received / received_size;
	totals[IBPM_UNICAST_XMIT_PACKETS] += sent / sent_size;
	totals[IBPM_UNICAST_RCV_PACKETS] += received / received_size;
	totals[IBPM_XMIT_WAIT] += sent / 4096;
}

static void read_port(struct fabric *fabric, struct fabric_port *record)
{
	int64_t offset_ns = record->delay_ns - fabric->now->duration_ns;

	if (record->busy) {
		play_traffic(fabric, record);
		offset_ns += (int64_t)random_below(fabric, JITTER_NS);
	}
	record->port.epoch = fabric->now->epoch;
	record->port.series = fabric->series;
	record->port.time_ns = fabric->now->time_ns + offset_ns;
	record->port.mono_ns = fabric->now->mono_ns + offset_ns;
	if (record->port.stuck_ns < 0)
		record->port.stuck_ns = record->port.mono_ns;
}

void fabric_sweep(struct fabric *fabric)
{
	struct ibpm_snapshot *now = fabric->now;

	now->sweep++;
	now->time_ns += now->interval_ns;
	now->mono_ns += now->interval_ns;
	now->ports_linked = now->ports_missed = 0;
	for (uint32_t i = 0; i < now->port_count; i++) {
		struct fabric_port *record = fabric_port(fabric, i);
		bool linked = record->port.link.state != IBPM_PORT_DOWN;

		now->ports_linked += linked;
		now->ports_missed += linked && record->port.stale;
		if (!record->port.stale)
			read_port(fabric, record);
	}
	now->mads = 2 * now->ports_linked;
}

struct ibpm_snapshot *fabric_copy(const struct fabric *fabric)
{
	return memcpy(allocate(fabric->now->size), fabric->now, fabric->now->size);
}
