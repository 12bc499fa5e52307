/* SPDX-License-Identifier: BSD-2-Clause */
/* A plain copy of the fabric, as an adapter hands it over. */
#ifndef IBPM_TOPOLOGY_TOPOLOGY_H
#define IBPM_TOPOLOGY_TOPOLOGY_H

#include <ibpm/snapshot.h>

#include "common/snapshot/address.h"

#define IBPM_DESCRIPTION_SIZE 64

struct ibpm_topology_port {
	uint64_t port_guid;
	uint64_t peer_guid;
	struct ibpm_link link;
	uint16_t lid; /* on a switch, the node's LID and SL */
	uint8_t sl;
	uint8_t number;
	uint8_t peer_number;
	uint8_t may_withhold; /* see ibpm_link_may_withhold() */
	bool runs_sm;	      /* only ibpmd says so */
	bool speed_in_doubt;  /* the store then keeps the speed that it had */
};

struct ibpm_topology_node {
	uint64_t guid;
	uint32_t first_port; /* its linked ports, by rising number */
	uint16_t port_count;
	uint16_t device_id;
	uint32_t vendor_id;
	uint8_t type; /* never IBPM_NODE_AGGREGATION; see ibpm_topology_node_type() */
	uint8_t last_port;
	uint8_t panel;	/* as in a snapshot; the manager fills it in */
	bool has_port0; /* a switch whose port 0 is enhanced, and so has counters */
	char description[IBPM_DESCRIPTION_SIZE]; /* as on the wire: any bytes, no terminator */
};

struct ibpm_topology {
	uint64_t subnet_prefix;
	uint64_t m_key;	     /* that its ports want in SMPs */
	uint64_t generation; /* set by the adapter, and passed back to its check_lid */
	int64_t time_ns;     /* when it was seen, since 1970; 0 for now */
	size_t size;	     /* of its memory */
	bool is_loss;	     /* it lists only nodes that have left, and only their GUIDs are set */
	uint32_t skipped;    /* topologies just before it that there was no room for */
	struct ibpm_topology *next; /* in a queue */
	struct ibpm_topology_node *nodes;
	struct ibpm_topology_port *ports;
	uint32_t node_count;
	uint32_t port_count;
};

/* Makes an empty topology with room for that many nodes and ports. */
struct ibpm_topology *ibpm_topology_create(size_t nodes, size_t ports);
void ibpm_topology_destroy(struct ibpm_topology *topology);

#define IBPM_AGGREGATION_NODE "Mellanox Technologies Aggregation Node"

/* An aggregation node calls itself an HCA, and is known only by its description. */
enum ibpm_node_type ibpm_topology_node_type(const struct ibpm_topology_node *node);

/* Sorts the nodes by GUID, and drops any repeat of one. */
void ibpm_topology_sort(struct ibpm_topology *topology);

/* In a sorted topology. NULL if there is no such node, or that port has no link. */
const struct ibpm_topology_node *ibpm_topology_find_node(const struct ibpm_topology *topology,
							 uint64_t guid);
struct ibpm_topology_port *ibpm_topology_find(const struct ibpm_topology *topology, uint64_t guid,
					      unsigned number);

/* Takes out the nodes of `loss`, which must be sorted, and the links that lead to them. */
void ibpm_topology_remove(struct ibpm_topology *topology, const struct ibpm_topology *loss);

#endif
