/* SPDX-License-Identifier: BSD-2-Clause */
/* Sends and receives MADs, and tells the time. Tests put a scripted agent and clock behind it. */
#ifndef IBPM_MAD_TRANSPORT_H
#define IBPM_MAD_TRANSPORT_H

#include "common/util/base.h"

#define IBPM_MAD_SIZE 256

struct ibpm_address {
	uint32_t qp;
	uint16_t lid;
	uint16_t pkey_index;
	uint8_t sl;
};

struct ibpm_packet {
	uint8_t mad[IBPM_MAD_SIZE];
	size_t length;
	uint16_t lid;	/* of the sender */
	bool timed_out; /* then only the request's own header has come back */
};

enum ibpm_transfer {
	IBPM_TRANSFER_DONE,
	IBPM_TRANSFER_NOTHING, /* none came in time, or this one could not be sent */
	IBPM_TRANSFER_BROKEN,  /* the device is gone; errno says how */
};

struct ibpm_transport {
	/* Sends the MAD, with no retries. */
	enum ibpm_transfer (*send)(struct ibpm_transport *transport, const struct ibpm_address *to,
				   const uint8_t *mad, int64_t timeout_ns);
	enum ibpm_transfer (*receive)(struct ibpm_transport *transport, struct ibpm_packet *packet,
				      int64_t wait_ns);
	/* The index of this P_Key in the local port's table, or -1. */
	int (*pkey_index)(struct ibpm_transport *transport, uint16_t pkey);
	/* Reads the local port's P_Keys again. */
	void (*refresh)(struct ibpm_transport *transport);
	int64_t (*mono_ns)(struct ibpm_transport *transport);
	int64_t (*wall_ns)(struct ibpm_transport *transport);
	void (*close)(struct ibpm_transport *transport);
};

/* Opens a umad port and a performance management agent on the local port with this GUID. */
struct ibpm_transport *ibpm_umad_open(uint64_t port_guid, struct ibpm_error *error);
/* The same for LID-routed subnet management packets. */
struct ibpm_transport *ibpm_umad_open_smp(uint64_t port_guid, struct ibpm_error *error);

#endif
