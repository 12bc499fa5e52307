/* SPDX-License-Identifier: BSD-2-Clause */
/* The ports of this host that ibpmd may use: one for each port GUID. */
#ifndef IBPM_HOSTS_DAEMON_PORTS_H
#define IBPM_HOSTS_DAEMON_PORTS_H

#include "perfmgr/mad/devices.h"

#define IBPM_MAX_LOCAL_PORTS 256

struct ibpm_port_choice {
	const char *device; /* "" for any */
	int number;	    /* 0 for any */
};

struct ibpm_local_port {
	char device[IBPM_DEVICE_NAME_SIZE];
	/* Where its SMPs are sent from: another device on XDR, and none on a virtual function. */
	char smi_device[IBPM_DEVICE_NAME_SIZE];
	uint64_t guid;
	uint64_t subnet_prefix;
	int number;
	int smi_number;
	uint16_t sm_lid;
	uint8_t sm_sl;
	bool linked; /* in Init, Armed or Active */
	bool active;
};

/*
 * Lists up to IBPM_MAX_LOCAL_PORTS: those that can send SMPs first, and of them the active ones.
 * Returns how many; if 0, `error` says why.
 */
size_t ibpm_local_ports(struct ibpm_port_choice choice, struct ibpm_local_port *ports,
			struct ibpm_error *error);

/* For qsort(): by device, and then by number. */
int ibpm_local_port_order(const void *left, const void *right);

#endif
