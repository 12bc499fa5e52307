/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The snapshot: every port's totals after a sweep, as one flat block in the machine's byte order.
 * Plugins, the file in run_dir and the saved totals share this format.
 *
 * Reach records through the functions here, which use the writer's strides. The structs keep the
 * sizes of version 1 for ever: what is new goes into the optional sections of <ibpm/sections.h>.
 */
#ifndef IBPM_SNAPSHOT_H
#define IBPM_SNAPSHOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <ibpm/counters.h>

#define IBPM_SNAPSHOT_MAGIC "ibpmsnap"
#define IBPM_SNAPSHOT_VERSION 1

/* Names are terminated, valid UTF-8 without control characters. They may be empty or repeat. */
#define IBPM_NAME_SIZE 128
#define IBPM_NO_PORT UINT32_MAX

struct ibpm_snapshot {
	char magic[8];
	uint32_t version;
	uint32_t header_size;
	uint64_t size; /* of header, nodes, ports and sections */
	uint64_t node_offset;
	uint64_t port_offset;
	uint32_t node_count; /* nodes are sorted by GUID */
	uint32_t node_stride;
	uint32_t port_count; /* ports that have or had a link, sorted by GUID and number */
	uint32_t port_stride;
	uint32_t counter_count;
	uint32_t totals_offset; /* within a port's record */

	uint64_t epoch;	   /* totals only rise while this stays the same */
	uint64_t sweep;	   /* rises by one a sweep within an epoch; 0 before the first */
	uint64_t topology; /* a hash: equal means the same nodes, ports, names and links */
	int64_t time_ns;   /* when the sweep ended, since 1970 */
	int64_t mono_ns;   /* the same moment on CLOCK_MONOTONIC */
	int64_t duration_ns;
	int64_t interval_ns;
	uint32_t mads;
	uint32_t ports_linked;
	uint32_t ports_missed; /* linked ports that this sweep could not read */
	uint32_t overruns;     /* sweeps cut short by their deadline since the manager started */
	char fabric[IBPM_NAME_SIZE];
};

enum ibpm_node_type {
	IBPM_NODE_HCA = 1,
	IBPM_NODE_SWITCH,
	IBPM_NODE_ROUTER,
	IBPM_NODE_AGGREGATION, /* a switch's SHARP unit */
};

struct ibpm_node {
	uint64_t guid;
	uint32_t first_port; /* index of the first of its port_count records */
	uint16_t port_count;
	uint16_t device_id;
	uint32_t vendor_id;
	uint8_t type;
	uint8_t present;   /* 0 once it has left the fabric */
	uint8_t last_port; /* its highest port number, cabled or not */
	uint8_t panel;	   /* for <ibpm/label.h>; 0 if it is not known, and from an older manager */
	char name[IBPM_NAME_SIZE];
};

enum ibpm_port_state {
	IBPM_PORT_DOWN = 1,
	IBPM_PORT_INIT,
	IBPM_PORT_ARMED,
	IBPM_PORT_ACTIVE,
};

enum ibpm_speed {
	IBPM_SPEED_UNKNOWN,
	IBPM_SPEED_SDR,
	IBPM_SPEED_DDR,
	IBPM_SPEED_QDR,
	IBPM_SPEED_FDR10,
	IBPM_SPEED_FDR,
	IBPM_SPEED_EDR,
	IBPM_SPEED_HDR,
	IBPM_SPEED_NDR,
	IBPM_SPEED_XDR,
};

struct ibpm_link {
	uint64_t bytes_per_s;	   /* data rate each way; 0 when down or unknown */
	uint16_t widths_supported; /* bit N: N lanes */
	uint16_t speeds_supported; /* bit N: enum ibpm_speed N */
	uint8_t state;
	uint8_t width; /* lanes; 0 when down or unknown */
	uint8_t speed;
	uint8_t lmc; /* the port has 2^lmc LIDs, from `lid` on; 0 from an older manager */
};

/* A few of a port's totals at one moment. */
struct ibpm_sample {
	int64_t mono_ns;
	uint64_t xmit_bytes;
	uint64_t rcv_bytes;
	uint64_t xmit_packets;
	uint64_t rcv_packets;
	uint64_t xmit_wait;
	uint64_t errors; /* the sum of all counters of IBPM_KIND_ERROR */
};

struct ibpm_port {
	uint64_t guid; /* the node's */
	uint64_t port_guid;
	uint64_t peer_guid; /* a port that is down keeps its last peer */
	struct ibpm_link link;
	uint32_t node; /* index of its node */
	uint32_t peer; /* index of its peer's port, or IBPM_NO_PORT */
	uint16_t lid;
	uint8_t number;
	uint8_t peer_number;
	uint8_t sl;    /* the service level on which the manager reaches it */
	uint8_t stale; /* not read in this sweep: totals and times are the last known */
	uint16_t tick; /* symbol times in one count of xmit_wait; 0 if the device has not said */

	uint64_t valid;	      /* counters that have a total; the rest are unknown, not zero */
	uint64_t lower_bound; /* totals that lack counts because the counter stuck */
	uint64_t epoch;	      /* of its last reading */
	uint64_t series;      /* mono_ns compares only within one non-zero series */
	int64_t time_ns;      /* of its last full reading; 0 if there was none */
	int64_t mono_ns;
	int64_t stuck_ns; /* mono_ns when traffic or wait was last found stuck or reset */
	/* The previous sweep's totals, so that one snapshot gives rates. None if mono_ns is 0. */
	struct ibpm_sample earlier;
};

/* Copies a record that may be longer or shorter than the reader's. Missing fields become 0. */
static inline void ibpm_record_copy(void *to, size_t to_size, const void *from, size_t from_size)
{
	size_t common = from_size < to_size ? from_size : to_size;

	memcpy(to, from, common);
	memset((char *)to + common, 0, to_size - common);
}

static inline const struct ibpm_node *ibpm_snapshot_node(const struct ibpm_snapshot *snapshot,
							 uint32_t index)
{
	return (const struct ibpm_node *)(const void *)((const char *)snapshot +
							snapshot->node_offset +
							(size_t)index * snapshot->node_stride);
}

static inline const struct ibpm_port *ibpm_snapshot_port(const struct ibpm_snapshot *snapshot,
							 uint32_t index)
{
	return (const struct ibpm_port *)(const void *)((const char *)snapshot +
							snapshot->port_offset +
							(size_t)index * snapshot->port_stride);
}

static inline const char *ibpm_port_name(const struct ibpm_snapshot *snapshot,
					 const struct ibpm_port *port)
{
	return ibpm_snapshot_node(snapshot, port->node)->name;
}

/* NULL if the other end is not known. */
static inline const struct ibpm_port *ibpm_port_peer(const struct ibpm_snapshot *snapshot,
						     const struct ibpm_port *port)
{
	return port->peer == IBPM_NO_PORT ? NULL : ibpm_snapshot_port(snapshot, port->peer);
}

/* Indexed by counter id. Read only those in port->valid. No total passes INT64_MAX. */
static inline const uint64_t *ibpm_port_totals(const struct ibpm_snapshot *snapshot,
					       const struct ibpm_port *port)
{
	return (const uint64_t *)(const void *)((const char *)port + snapshot->totals_offset);
}

/* The port's index, or IBPM_NO_PORT. */
static inline uint32_t ibpm_snapshot_find(const struct ibpm_snapshot *snapshot, uint64_t guid,
					  unsigned number)
{
	uint32_t low = 0, high = snapshot->port_count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, middle);

		if (port->guid == guid && port->number == number)
			return middle;
		if (port->guid < guid || (port->guid == guid && port->number < number))
			low = middle + 1;
		else
			high = middle;
	}
	return IBPM_NO_PORT;
}

/* Finds `snapshot`'s port `index` in `other`. NULL if `other` is NULL or lacks the port. */
static inline const struct ibpm_port *ibpm_snapshot_match(const struct ibpm_snapshot *snapshot,
							  uint32_t index,
							  const struct ibpm_snapshot *other)
{
	const struct ibpm_port *port = ibpm_snapshot_port(snapshot, index);

	if (!other)
		return NULL;
	if (other->topology != snapshot->topology || other->port_count != snapshot->port_count)
		index = ibpm_snapshot_find(other, port->guid, port->number);
	return index == IBPM_NO_PORT ? NULL : ibpm_snapshot_port(other, index);
}

/* The counters whose totals may be subtracted between two records of one port. */
static inline uint64_t ibpm_port_comparable(const struct ibpm_port *before,
					    const struct ibpm_port *after)
{
	return before && before->epoch == after->epoch ? before->valid & after->valid : 0;
}

/* The time to divide a difference by. 0 if the two records make no rate. */
static inline double ibpm_port_seconds(const struct ibpm_port *before,
				       const struct ibpm_port *after)
{
	if (!before || !before->series || before->series != after->series ||
	    before->epoch != after->epoch || after->mono_ns <= before->mono_ns)
		return 0;
	return (double)(after->mono_ns - before->mono_ns) / 1e9;
}

/* Unknown totals are 0 here; port->valid tells them apart. */
static inline struct ibpm_sample ibpm_port_sample(const struct ibpm_snapshot *snapshot,
						  const struct ibpm_port *port)
{
	const uint64_t *totals = ibpm_port_totals(snapshot, port);
	uint64_t known[IBPM_COUNTER_COUNT], errors = 0;

	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++) {
		known[id] = port->valid & IBPM_BIT(id) ? totals[id] : 0;
		errors += ibpm_counter(id)->kind == IBPM_KIND_ERROR ? known[id] : 0;
	}
	return (struct ibpm_sample){ port->mono_ns,
				     known[IBPM_XMIT_BYTES],
				     known[IBPM_RCV_BYTES],
				     known[IBPM_XMIT_PACKETS],
				     known[IBPM_RCV_PACKETS],
				     known[IBPM_XMIT_WAIT],
				     errors };
}

/*
 * About how many bytes the port could have sent in one count of xmit_wait. That depends on the
 * chip, not on the link's speed: those with a tick of 8, such as Quantum, count 8 bytes for the
 * whole port, and all others count for each lane. If the device gave no tick, the chip is guessed
 * from the link's speed. ibpm_wait_bytes() makes a better guess.
 */
static inline unsigned ibpm_port_wait_bytes(const struct ibpm_port *port)
{
	bool has_hdr = port->link.speed >= IBPM_SPEED_HDR;
	unsigned tick = port->tick ? port->tick : has_hdr ? 8 : 32;

	return tick == 8 ? 8 : tick * port->link.width;
}

/*
 * As ibpm_port_wait_bytes(), but also knows the chips that have a tick of 8 when their links are
 * slow: Quantum, Quantum-2 and ConnectX-7. It is an estimate if port->tick is 0.
 */
static inline unsigned ibpm_wait_bytes(const struct ibpm_snapshot *snapshot,
				       const struct ibpm_port *port)
{
	const unsigned mellanox = 0x2c9, quantum = 0xd2f0, quantum_2 = 0xd2f2, connectx_7 = 0x1021;
	const struct ibpm_node *node = ibpm_snapshot_node(snapshot, port->node);

	if (!port->tick && node->vendor_id == mellanox &&
	    (node->device_id == quantum || node->device_id == quantum_2 ||
	     node->device_id == connectx_7))
		return 8;
	return ibpm_port_wait_bytes(port);
}

static inline const char *ibpm_node_type_name(unsigned type)
{
	static const char *const names[] = { "unknown", "hca", "switch", "router", "aggregation" };

	return names[type <= IBPM_NODE_AGGREGATION ? type : 0];
}

static inline const char *ibpm_port_state_name(unsigned state)
{
	static const char *const names[] = { "unknown", "down", "init", "armed", "active" };

	return names[state <= IBPM_PORT_ACTIVE ? state : 0];
}

/* NULL for a speed that is not known. */
static inline const char *ibpm_speed_name(unsigned speed)
{
	static const char *const names[] = { NULL,  "SDR", "DDR", "QDR", "FDR10",
					     "FDR", "EDR", "HDR", "NDR", "XDR" };

	return names[speed <= IBPM_SPEED_XDR ? speed : 0];
}

#endif
