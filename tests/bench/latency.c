/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * latency LIDS OPTIONS: sweeps a fat tree of 64-port switches whose agents serve one request at a
 * time, each in 100 us to 1 ms. Prints the mean nanoseconds of a sweep and the number of ports.
 *
 * The clock is the scripted agent's, so the result is the same on every machine, and has no CPU
 * time.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/agent/rig.h"

#define RADIX 64
#define TRANSIT_NS 30000 /* through the host's kernel and the fabric, both ways */
#define WARM_UP_SWEEPS 3
#define SWEEPS 8

int main(int count, char **words)
{
	long lids = count == 3 ? strtol(words[1], NULL, 10) : 0;
	int64_t sum_ns = 0;
	struct rig *rig;

	if (lids < 1 || lids >= 0xc000)
		errx(2, "usage: latency LIDS OPTIONS");
	rig = rig_create((unsigned)lids);
	rig->options = words[2];
	rig->agent.transit_ns = TRANSIT_NS;
	for (uint64_t i = 0; i < (uint64_t)lids; i++) {
		/* Three levels have five switch ports for each host. GUIDs come in any order. */
		bool is_switch = i * 5 % (RADIX + 5) < 5;
		struct device *device = agent_add(&rig->agent, is_switch ? QUANTUM : CONNECTX_7,
						  is_switch ? RADIX : 1);

		device->service_ns = 100000 + (int64_t)(ibpm_hash(0, &i, sizeof(i)) % 900001);
	}
	rig_sweeps(rig, WARM_UP_SWEEPS);
	for (int i = 0; i < SWEEPS; i++) {
		rig_sweeps(rig, 1);
		if (rig->collector.last.ports_missed)
			errx(1, "a sweep was not whole");
		sum_ns += rig->collector.store.now->duration_ns;
	}
	printf("%" PRId64 " %u\n", sum_ns / SWEEPS, rig->collector.last.ports_linked);
	rig_destroy(rig);
	return 0;
}
