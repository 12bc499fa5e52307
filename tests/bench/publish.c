/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * publish FOLDER LEAVES SWEEPS: replaces the folder's snapshot once a second with that of a busy
 * fat tree, which has 140 ports for each of an even number of leaves. Every port waits.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "../feeder/fabric.h"

#define SECOND INT64_C(1000000000)
#define HOSTS_PER_LEAF 35
#define SWITCH_PORTS (2 * HOSTS_PER_LEAF)

static void build_tree(struct fabric *fabric, uint32_t leaves)
{
	uint32_t hosts = leaves * HOSTS_PER_LEAF, spines = leaves / 2;

	fabric_resize(fabric, 4 * hosts, 1);
	fabric_make_switches(fabric, hosts, SWITCH_PORTS);
	for (uint32_t i = 0; i < hosts; i++) {
		uint32_t down = hosts + i / HOSTS_PER_LEAF * SWITCH_PORTS + i % HOSTS_PER_LEAF;
		uint32_t spine = 3 * hosts + i % spines * SWITCH_PORTS + i / spines;

		fabric_connect(fabric, i, down);
		fabric_connect(fabric, down, i);
		fabric_connect(fabric, spine, down + HOSTS_PER_LEAF);
		fabric_connect(fabric, down + HOSTS_PER_LEAF, spine);
	}
}

static void sweep(struct fabric *fabric)
{
	for (uint32_t i = 0; i < fabric->now->port_count; i++) {
		struct fabric_port *record = fabric_port(fabric, i);

		record->busy = true;
		record->port.earlier = ibpm_port_sample(fabric->now, &record->port);
		record->totals[IBPM_XMIT_WAIT] += 100000000;
	}
	fabric_sweep(fabric);
}

static void publish(const struct ibpm_snapshot *snapshot)
{
	FILE *file = fopen("draft", "w");

	if (!file || fwrite(snapshot, snapshot->size, 1, file) != 1 || fclose(file) != 0 ||
	    rename("draft", "snapshot") < 0)
		err(1, "cannot write the snapshot");
}

int main(int argc, char **argv)
{
	struct fabric fabric;

	if (argc != 4 || chdir(argv[1]) < 0)
		errx(2, "usage: publish FOLDER LEAVES SWEEPS");
	fabric_init(&fabric);
	fabric.now->interval_ns = SECOND;
	fabric.now->time_ns = (time(NULL) - 2) * SECOND;
	build_tree(&fabric, (uint32_t)strtoul(argv[2], NULL, 10));
	sweep(&fabric);
	for (long left = strtol(argv[3], NULL, 10); left > 0; left--) {
		sweep(&fabric);
		publish(fabric.now);
		if (left > 1)
			sleep(1);
	}
	free(fabric.now);
	return 0;
}
