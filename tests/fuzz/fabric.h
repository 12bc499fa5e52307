/* SPDX-License-Identifier: BSD-2-Clause */
/* A switch with two hosts, for the targets that need a store. */
#ifndef IBPM_FUZZ_FABRIC_H
#define IBPM_FUZZ_FABRIC_H

#include "perfmgr/store/store.h"
#include "tests/fuzz/fuzz.h"

static inline void check_event(__attribute__((unused)) void *context,
			       const struct ibpm_event *event)
{
	REQUIRE(memchr(event->message, 0, sizeof(event->message)));
}

static inline void set_small_fabric(struct ibpm_store *store)
{
	const struct ibpm_link link = { .bytes_per_s = 25000000000,
					.state = IBPM_PORT_ACTIVE,
					.width = 4,
					.speed = IBPM_SPEED_HDR };
	struct ibpm_topology_node nodes[] = {
		{ .guid = 1, .first_port = 0, .port_count = 2, .type = IBPM_NODE_SWITCH },
		{ .guid = 2, .first_port = 2, .port_count = 1, .type = IBPM_NODE_HCA },
		{ .guid = 3, .first_port = 3, .port_count = 1, .type = IBPM_NODE_HCA },
	};
	struct ibpm_topology_port ports[] = {
		{ 1, 2, link, 1, 0, 1, 1 },
		{ 1, 3, link, 1, 0, 2, 1 },
		{ 2, 1, link, 2, 0, 1, 1 },
		{ 3, 1, link, 3, 0, 1, 2 },
	};
	const struct ibpm_topology topology = {
		.nodes = nodes, .ports = ports, .node_count = 3, .port_count = 4
	};
	const struct ibpm_event_sink sink = { check_event, NULL };
	struct ibpm_error error;

	REQUIRE(ibpm_store_set_topology(store, &topology, NULL, &sink, &error) >= 0);
}

#endif
