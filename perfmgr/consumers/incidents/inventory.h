/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The nodes and cables that the fabric should have: all that any master has seen working, and all
 * that are in the baseline. A snapshot cannot tell that, since a standby that takes over has never
 * seen the switch that died with the master. It does no I/O.
 */
#ifndef IBPM_CONSUMERS_INCIDENTS_INVENTORY_H
#define IBPM_CONSUMERS_INCIDENTS_INVENTORY_H

#include "common/config/baseline.h"
#include "perfmgr/consumers/alerts/watch.h"

/* These values are stored. */
enum ibpm_forgotten {
	IBPM_NOT_FORGOTTEN,
	IBPM_FORGOTTEN,		 /* and it still works, but is to be unplugged */
	IBPM_FORGOTTEN_AND_GONE, /* if it works again, it is no longer forgotten */
	/* It had a link and a fault when it was forgotten. Losing the link is still an incident. */
	IBPM_FORGOTTEN_FAULT,
	IBPM_FORGOTTEN_UNREAD, /* likewise, until it is read */
};

struct ibpm_known_port {
	uint64_t guid;
	uint64_t peer_guid;   /* 0 with scope=local */
	uint64_t bytes_per_s; /* with `speed`: what its link last had */
	const struct ibpm_cable *planned;
	uint32_t node;
	uint32_t peer; /* IBPM_NO_PORT unless that port names this one as its peer too */
	uint32_t now;  /* its index in the snapshot, or IBPM_NO_PORT */
	uint8_t number;
	uint8_t peer_number;
	uint8_t speed;
	uint8_t forgotten;
	bool linked;
	bool was_planned; /* before the last update */
};

struct ibpm_known_node {
	struct ibpm_node node;
	/* The HCAs of a host form a ring. Any other node is a ring of its own. */
	uint32_t first_of_host;
	uint32_t next_of_host;
};

/* Starts as zeros. Both arrays are sorted as in a snapshot. */
struct ibpm_inventory {
	struct ibpm_known_node *nodes;
	struct ibpm_known_port *ports;
	uint32_t node_count;
	uint32_t port_count;
};

void ibpm_inventory_clear(struct ibpm_inventory *inventory);

/* These return a zeroed entry at the end, or NULL. Only ibpm_inventory_update() may follow. */
struct ibpm_known_node *ibpm_inventory_add_node(struct ibpm_inventory *inventory);
struct ibpm_known_port *ibpm_inventory_add_port(struct ibpm_inventory *inventory);

/*
 * Takes in the snapshot's topology. An empty inventory also takes its ports that are down.
 * `baseline` may be NULL, and must last until the next call. If it `is_new`, the cables that it
 * lacks and that are down are dropped, unless it looks cut short. After a failure, call this again
 * before anything else.
 */
int ibpm_inventory_update(struct ibpm_inventory *inventory, const struct ibpm_snapshot *snapshot,
			  const struct ibpm_baseline *baseline, bool is_new);

/* A port's index, or IBPM_NO_PORT. */
uint32_t ibpm_inventory_find(const struct ibpm_inventory *inventory, uint64_t guid,
			     unsigned number);
/* The end that stands for the port's cable, by the rule of <ibpm/cable.h>. */
uint32_t ibpm_inventory_standing_end(const struct ibpm_inventory *inventory, uint32_t index);

/* Like ibpm_selection(), with a flag for each known port. `snapshot` gives the addresses. */
bool *ibpm_inventory_select(const struct ibpm_inventory *inventory,
			    const struct ibpm_snapshot *snapshot, int count,
			    const char *const *arguments, struct ibpm_error *error);

struct ibpm_watch_hints ibpm_inventory_hints(struct ibpm_inventory *inventory);

static inline const struct ibpm_node *ibpm_node_of(const struct ibpm_inventory *inventory,
						   const struct ibpm_known_port *port)
{
	return &inventory->nodes[port->node].node;
}

static inline bool ibpm_may_be_down(const struct ibpm_known_port *port)
{
	return port && port->forgotten && port->forgotten < IBPM_FORGOTTEN_FAULT;
}

/* NULL if the other end is not known. */
static inline const struct ibpm_known_port *ibpm_peer_of(const struct ibpm_inventory *inventory,
							 const struct ibpm_known_port *port)
{
	return port->peer == IBPM_NO_PORT ? NULL : &inventory->ports[port->peer];
}

/* Where the baseline says that the port leads. It must be in the baseline. */
static inline struct ibpm_end ibpm_planned_peer(const struct ibpm_known_port *port)
{
	const struct ibpm_cable *cable = port->planned;

	return cable->end.guid == port->guid && cable->end.port == port->number ? cable->peer
										: cable->end;
}

#endif
