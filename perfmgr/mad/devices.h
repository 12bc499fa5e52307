/* SPDX-License-Identifier: BSD-2-Clause */
/* The InfiniBand ports of this host's devices, as the kernel lists them. */
#ifndef IBPM_MAD_DEVICES_H
#define IBPM_MAD_DEVICES_H

#include "common/util/base.h"

#define IBPM_DEVICE_NAME_SIZE 64

struct ibpm_device_port {
	char device[IBPM_DEVICE_NAME_SIZE];
	int number;
	uint64_t guid;
	uint64_t subnet_prefix;
	uint16_t sm_lid;
	uint8_t sm_sl;
	uint8_t state; /* enum ibpm_port_state */
	bool has_smi;  /* it can send SMPs, which a virtual function cannot */
};

/* Returns them by device and number, for free(). NULL, with errno, on failure. */
struct ibpm_device_port *ibpm_device_ports(size_t *count);

#endif
