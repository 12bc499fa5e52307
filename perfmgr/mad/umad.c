/* SPDX-License-Identifier: BSD-2-Clause */
/* The transport over libibumad. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <infiniband/umad.h>

#include "perfmgr/mad/devices.h"
#include "perfmgr/mad/transport.h"

#define WELL_KNOWN_QKEY ((int)0x80010000)
#define MAX_PKEYS 256
#define CLOSE_WAIT_NS (500 * IBPM_MS)
#define MANY_UNANSWERED 32
#define GATHER_NS 50000

struct umad {
	struct ibpm_transport transport;
	char device[IBPM_DEVICE_NAME_SIZE];
	int port_number;
	int port;
	int agent;
	unsigned unanswered;
	bool broken;
	uint16_t pkeys[MAX_PKEYS];
	/* umad_size() changes when the process opens its first port, so allow for the larger. */
	uint64_t buffer[(sizeof(struct ib_user_mad) + IBPM_MAD_SIZE) / sizeof(uint64_t)];
};

static int whole_ms(int64_t ns)
{
	return (int)((ns + IBPM_MS - 1) / IBPM_MS);
}

static enum ibpm_transfer failed(struct umad *umad, int cause)
{
	errno = cause;
	if (cause != EIO && cause != ENODEV && cause != ENXIO && cause != EBADF)
		return IBPM_TRANSFER_NOTHING;
	umad->broken = true;
	return IBPM_TRANSFER_BROKEN;
}

static enum ibpm_transfer send_mad(struct ibpm_transport *transport, const struct ibpm_address *to,
				   const uint8_t *mad, int64_t timeout_ns)
{
	struct umad *umad = (struct umad *)transport;

	memset(umad->buffer, 0, sizeof(struct ib_user_mad));
	umad_set_addr(umad->buffer, to->lid, (int)to->qp, to->sl, WELL_KNOWN_QKEY);
	umad_set_pkey(umad->buffer, to->pkey_index);
	memcpy(umad_get_mad(umad->buffer), mad, IBPM_MAD_SIZE);
	/* The result is -EIO for every failure; errno has the kernel's reason. */
	errno = 0;
	if (umad_send(umad->port, umad->agent, umad->buffer, IBPM_MAD_SIZE, whole_ms(timeout_ns),
		      0) < 0)
		return failed(umad, errno);
	umad->unanswered++;
	return IBPM_TRANSFER_DONE;
}

/*
 * With many replies on their way, one is likely to be there already. If none is, a short nap lets
 * several gather, where waiting on the port would wake this thread for each.
 */
static int receive_soon(struct umad *umad, int *length, int wait_ms)
{
	const struct timespec nap = ibpm_timespec(GATHER_NS);

	if (wait_ms && umad->unanswered >= MANY_UNANSWERED) {
		int result = umad_recv(umad->port, umad->buffer, length, 0);

		if (result != -EAGAIN)
			return result;
		*length = IBPM_MAD_SIZE; /* a failed call spoils it */
		nanosleep(&nap, NULL);
	}
	return umad_recv(umad->port, umad->buffer, length, wait_ms);
}

static enum ibpm_transfer receive_mad(struct ibpm_transport *transport, struct ibpm_packet *packet,
				      int64_t wait_ns)
{
	struct umad *umad = (struct umad *)transport;
	int length = IBPM_MAD_SIZE;
	int result = receive_soon(umad, &length, whole_ms(wait_ns));

	/* A signal gives -EIO too, which must not pass for a lost device. */
	if (result < 0)
		return failed(umad, errno == EINTR ? EINTR : -result);
	umad->unanswered -= umad->unanswered > 0;
	packet->length = (size_t)IBPM_MAX(IBPM_MIN(length, IBPM_MAD_SIZE), 0);
	packet->lid = be16toh(umad_get_mad_addr(umad->buffer)->lid);
	packet->timed_out = umad_status(umad->buffer) != 0;
	memcpy(packet->mad, umad_get_mad(umad->buffer), IBPM_MAD_SIZE);
	return IBPM_TRANSFER_DONE;
}

static int find_pkey(struct ibpm_transport *transport, uint16_t pkey)
{
	const struct umad *umad = (const struct umad *)transport;

	for (int i = 0; pkey && i < MAX_PKEYS; i++)
		if (umad->pkeys[i] == pkey)
			return i;
	return -1;
}

static void read_pkeys(struct ibpm_transport *transport)
{
	struct umad *umad = (struct umad *)transport;
	umad_port_t port;

	if (umad_get_port(umad->device, umad->port_number, &port) < 0)
		return;
	for (unsigned i = 0; i < MAX_PKEYS; i++)
		umad->pkeys[i] = i < port.pkeys_size ? port.pkeys[i] : 0;
	umad_release_port(&port);
}

static int64_t mono_ns(__attribute__((unused)) struct ibpm_transport *transport)
{
	return ibpm_mono_ns();
}

static int64_t wall_ns(__attribute__((unused)) struct ibpm_transport *transport)
{
	return ibpm_wall_ns();
}

static void close_port(struct ibpm_transport *transport)
{
	struct umad *umad = (struct umad *)transport;
	int64_t deadline = ibpm_mono_ns() + CLOSE_WAIT_NS;
	struct ibpm_packet packet;

	while (umad->unanswered && !umad->broken && ibpm_mono_ns() < deadline)
		receive_mad(transport, &packet, 10 * IBPM_MS);
	/*
	 * Leave the port open while replies are due: under ibsim, a reply to a closed port crashes
	 * the process. The process is about to end anyway.
	 */
	if (umad->broken || !umad->unanswered)
		umad_close_port(umad->port);
	free(umad);
}

/*
 * An XDR adapter has two devices with one port GUID. One sends only SMPs, and has a port for each
 * plane. The other, which has no SMI, sends all other MADs.
 */
static bool is_better(const struct ibpm_device_port *port, const struct ibpm_device_port *than,
		      bool for_smps)
{
	return port->has_smi == than->has_smi ? port->state > than->state
					      : port->has_smi == for_smps;
}

static int find_port(struct umad *umad, uint64_t port_guid, bool for_smps, struct ibpm_error *error)
{
	size_t count;
	struct ibpm_device_port *ports = ibpm_device_ports(&count);
	const struct ibpm_device_port *best = NULL;

	if (!ports)
		return ibpm_fail_errno(error, "cannot list the InfiniBand devices");
	for (const struct ibpm_device_port *port = ports; port < ports + count; port++)
		if (port->guid == port_guid && (!best || is_better(port, best, for_smps)))
			best = port;
	if (best) {
		snprintf(umad->device, sizeof(umad->device), "%s", best->device);
		umad->port_number = best->number;
	}
	free(ports);
	return umad->device[0] ? 0
			       : ibpm_fail(error, "no local port has GUID " IBPM_GUID, port_guid);
}

static int open_port(struct umad *umad, uint64_t port_guid, int class, struct ibpm_error *error)
{
	if (find_port(umad, port_guid, class == IBPM_SMP_CLASS, error) < 0)
		return -1;
	umad->port = umad_open_port(umad->device, umad->port_number);
	if (umad->port < 0) {
		/* -EIO stands for any failure of open(), whose reason is still in errno. */
		if (umad->port != -EIO)
			errno = -umad->port;
		return ibpm_fail_errno(error, "cannot open %s port %d", umad->device,
				       umad->port_number);
	}
	fcntl(umad_get_fd(umad->port), F_SETFD, FD_CLOEXEC);
	/* The result is -EPERM for every failure; errno has the kernel's reason. */
	umad->agent = umad_register(umad->port, class, 1, 0, NULL);
	if (umad->agent >= 0)
		return 0;
	ibpm_fail_errno(error, "cannot register on %s port %d", umad->device, umad->port_number);
	umad_close_port(umad->port);
	return -1;
}

struct ibpm_transport *ibpm_umad_open(uint64_t port_guid, enum ibpm_mad_class class,
				      struct ibpm_error *error)
{
	struct umad *umad = calloc(1, sizeof(*umad));

	ibpm_fail(error, "out of memory");
	if (!umad || open_port(umad, port_guid, (int)class, error) < 0) {
		free(umad);
		return NULL;
	}
	umad->transport = (struct ibpm_transport){
		.send = send_mad,
		.receive = receive_mad,
		.pkey_index = find_pkey,
		.refresh = read_pkeys,
		.mono_ns = mono_ns,
		.wall_ns = wall_ns,
		.close = close_port,
	};
	read_pkeys(&umad->transport);
	return &umad->transport;
}
