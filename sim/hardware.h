/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The demo's made-up ports: their links, and counters that rise at given rates. hardware.py writes
 * the file. agents.c answers OpenSM from it, and tests/feeder/history.c makes the past from it.
 *
 *   head | ports, sorted by GUID and number | rates of each | counts of each at the origin
 */
#ifndef SIM_HARDWARE_H
#define SIM_HARDWARE_H

#include <stdio.h>

#include <ibpm/counters.h>

struct hardware_head {
	int64_t origin_ns; /* on CLOCK_MONOTONIC; a new one sets the counters */
	uint32_t port_count;
	uint32_t manager_port; /* the index of the one that OpenSM runs on */
};

struct hardware_port {
	uint64_t guid;
	uint32_t peer; /* its index */
	uint32_t drops;
	uint16_t lid;
	uint8_t number;
	uint8_t is_up;
	uint8_t width, full_width; /* lanes */
	uint8_t speed;		   /* enum ibpm_speed */
	uint8_t reserved;
};

/* A port receives what its peer sends, so only sending is kept. */
struct hardware_counts {
	double bytes, wait, symbol_errors;
};

struct hardware {
	struct hardware_head head;
	struct hardware_port *ports;
	struct hardware_counts *rates, *counts;
};

/* `hardware` starts as zeros. Its counts go on, unless the origin is new. Exits on a bad file. */
void hardware_load(struct hardware *hardware, FILE *file);
void hardware_release(struct hardware *hardware);
void hardware_advance(struct hardware *hardware, double seconds);
/* NULL if there is no such port. */
const struct hardware_port *hardware_find(const struct hardware *hardware, uint64_t guid,
					  unsigned number);
/* What the port will have counted, that many seconds after the last advance. */
void hardware_totals(const struct hardware *hardware, const struct hardware_port *port,
		     double seconds, uint64_t totals[IBPM_COUNTER_COUNT]);

#endif
