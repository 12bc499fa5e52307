/* SPDX-License-Identifier: BSD-2-Clause */
/* A fabric of scripted devices behind the transport, with a virtual clock and the kernel's ways. */
#ifndef AGENT_AGENT_H
#define AGENT_AGENT_H

#include "tests/agent/device.h"

#define AGENT_TID_BUCKETS 512

enum fate {
	DELIVERED,
	REQUEST_LOST,
	REPLY_LOST,
	SEND_REFUSED,
	SEND_VANISHES, /* accepted, and never completed */
	BUSY,
	SHORT_REPLY,
	LATE_REPLY, /* after its timeout */
	DUPLICATE_REPLY,
	WRONG_ATTRIBUTE,
	WRONG_SENDER,
	ECHOED_REQUEST,
	BAD_STATUS,
	KILLED_BEFORE, /* the sender dies before the MAD leaves */
	KILLED_AFTER,  /* or once the device has acted on it */
};

struct request {
	struct device *device;
	struct device_port *port; /* NULL for ClassPortInfo and a sum */
	struct ibpm_address to;
	unsigned attribute;
	bool is_set;
	uint64_t selected;
};

struct completion;

struct agent {
	struct ibpm_transport transport;
	int64_t now_ns;
	int64_t wall_offset_ns;
	int64_t latency_ns;
	int64_t transit_ns; /* in its place, for a device with a service time */
	uint16_t pkeys[4];
	/* Sees each request to a device first. Without one, all are delivered. */
	enum fate (*script)(void *context, const struct request *request);
	void *context;
	bool dead; /* until the transport is closed */

	uint64_t mads;
	uint64_t by_attribute[256];
	uint64_t sums;
	uint64_t sets;
	uint64_t selected; /* by any Set */
	uint64_t refused_tids;
	uint64_t misaddressed; /* to a LID that is not unicast */
	uint64_t receives;
	unsigned in_flight;
	unsigned most_in_flight;

	struct device **devices;
	uint32_t device_count;
	struct device **by_lid;
	uint32_t lid_count;
	struct completion **heap;
	uint32_t heap_count;
	struct completion *by_tid[AGENT_TID_BUCKETS];
	uint64_t sequence;
};

/* Aborts without memory, as does all of the agent. LIDs go up to `last_lid`. */
void *agent_allocate(size_t count, size_t size);
void agent_init(struct agent *agent, unsigned last_lid);
void agent_release(struct agent *agent);

/* A switch if it has more than one port. LIDs are given out from 1. */
struct device *agent_add(struct agent *agent, enum model model, unsigned ports);
/* The device answers at this LID too, in place of any other. */
void agent_route(struct agent *agent, unsigned lid, struct device *device);
struct ibpm_topology *agent_topology(const struct agent *agent);

static inline uint64_t device_port_guid(const struct device *device)
{
	return device->guid + (device->is_switch ? 0 : device->first_number);
}

#endif
