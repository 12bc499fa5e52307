/* SPDX-License-Identifier: BSD-2-Clause */
/* A made-up fabric on a virtual clock, held as the snapshot that describes it. */
#ifndef FEEDER_FABRIC_H
#define FEEDER_FABRIC_H

#include <ibpm/snapshot.h>

#define FIRST_GUID UINT64_C(0x1000)

struct fabric_port {
	struct ibpm_port port;
	uint64_t totals[IBPM_COUNTER_COUNT];
	/* The rest only makes the stride longer, as a newer manager's would be. */
	int64_t delay_ns;
	uint8_t busy; /* 1: packets of 2 kB; 2: packets of any size */
};

struct fabric {
	struct ibpm_snapshot *now;
	uint64_t series;
	uint64_t random;
};

void fabric_init(struct fabric *fabric);
/* Ports that were there keep their state; new ones are cabled in pairs, with totals of 0. */
void fabric_resize(struct fabric *fabric, uint32_t ports, uint32_t ports_per_node);
/* Takes the nodes and cables of a manager's snapshot file, in place of all ports. */
void fabric_adopt(struct fabric *fabric, const char *path);
struct fabric_port *fabric_port(const struct fabric *fabric, uint32_t index);
struct ibpm_node *fabric_node(const struct fabric *fabric, uint32_t index);
/* Of a fabric with one node for each port, joins the ports from `first` on into switches. */
void fabric_make_switches(const struct fabric *fabric, uint32_t first, uint32_t switch_ports);
void fabric_connect(const struct fabric *fabric, uint32_t index, uint32_t peer_index);
/* Lets one interval pass, then reads every port that is not stale. */
void fabric_sweep(struct fabric *fabric);
/* The caller frees it. */
struct ibpm_snapshot *fabric_copy(const struct fabric *fabric);

#endif
