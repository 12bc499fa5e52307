/* SPDX-License-Identifier: BSD-2-Clause */
/* The subnet management agents of the scripted devices, behind a transport of their own. */
#ifndef AGENT_SMPS_H
#define AGENT_SMPS_H

#include "tests/agent/agent.h"

#define NODE_INFO 0x11
#define PORT_INFO 0x15
#define PORT_INFO_EXTENDED 0x33

struct smp_agent {
	struct ibpm_transport transport;
	struct agent *agent; /* has the devices and the clock */
	uint64_t m_key;	     /* an SMP with another is dropped */

	/* If set, it stands in for the devices' agents, and turns a request into its reply. */
	void (*script)(const struct device *device, struct ibpm_packet *packet);

	uint64_t by_attribute[256];
	unsigned sets;
	unsigned wrong_keys;
	unsigned in_flight;
	unsigned most_in_flight;
	struct {
		int64_t due_ns;
		struct ibpm_packet packet;
	} pending[IBPM_MAD_SIZE * 2];
};

void smp_agent_init(struct smp_agent *smps, struct agent *agent);

#endif
