/* SPDX-License-Identifier: BSD-2-Clause */
/* Sends and receives MADs, and tells the time. Tests put a scripted agent and clock behind it. */
#ifndef IBPM_MAD_TRANSPORT_H
#define IBPM_MAD_TRANSPORT_H

#include "common/util/base.h"

#define IBPM_MAD_SIZE 256
#define IBPM_DEFAULT_PKEY 0x7fff
#define IBPM_FULL_MEMBER 0x8000 /* a bit of a P_Key */
#define IBPM_NO_DEFAULT_PKEY \
	"this host's port has no P_Key of the default partition, 0xffff or 0x7fff"
#define IBPM_LIMITED_PKEY \
	"this host's port is a limited member of the default partition, so only full members answer it"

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
	IBPM_TRANSFER_NOTHING, /* none came in time; or it could not be sent, and errno says why */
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

/* The index of a partition's P_Key, as a full member or else a limited one, or -1. */
static inline int ibpm_find_partition(struct ibpm_transport *transport, uint16_t pkey)
{
	int index = transport->pkey_index(transport, pkey | IBPM_FULL_MEMBER);

	return index >= 0 ? index : transport->pkey_index(transport, pkey & ~IBPM_FULL_MEMBER);
}

static inline bool ibpm_is_full_member(struct ibpm_transport *transport, uint16_t pkey)
{
	return transport->pkey_index(transport, pkey | IBPM_FULL_MEMBER) >= 0;
}

enum ibpm_mad_class {
	IBPM_SMP_CLASS = 0x01, /* LID-routed subnet management */
	IBPM_PERFORMANCE_CLASS = 0x04,
	IBPM_VENDOR_CLASS = 0x0a, /* NVIDIA's */
};

typedef struct ibpm_transport *ibpm_open_transport(void *context, enum ibpm_mad_class class,
						   struct ibpm_error *error);

/* Opens a umad port, and an agent of that class, on the local port with this GUID. */
struct ibpm_transport *ibpm_umad_open(uint64_t port_guid, enum ibpm_mad_class class,
				      struct ibpm_error *error);

#endif
