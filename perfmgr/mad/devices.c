/* SPDX-License-Identifier: BSD-2-Clause */
#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <infiniband/umad.h>

#include "perfmgr/mad/devices.h"

#define IS_SM_DISABLED 0x400 /* of CapabilityMask */

static size_t add_device(const char *name, struct ibpm_device_port *ports)
{
	umad_ca_t device;
	size_t count = 0;

	if (umad_get_ca(name, &device) < 0)
		return 0;
	for (int i = 0; i < UMAD_CA_MAX_PORTS; i++) {
		const umad_port_t *port = device.ports[i];

		if (!port || strcmp(port->link_layer, "Ethernet") == 0)
			continue;
		ports[count] = (struct ibpm_device_port){
			.number = i,
			.guid = be64toh(port->port_guid),
			.subnet_prefix = be64toh(port->gid_prefix),
			.sm_lid = (uint16_t)port->sm_lid,
			.sm_sl = (uint8_t)port->sm_sl,
			.state = (uint8_t)port->state,
			.has_smi = !(be32toh(port->capmask) & IS_SM_DISABLED),
		};
		snprintf(ports[count++].device, sizeof(ports->device), "%s", name);
	}
	umad_release_ca(&device);
	return count;
}

static int by_device_and_number(const void *left, const void *right)
{
	const struct ibpm_device_port *a = left, *b = right;
	int order = strverscmp(a->device, b->device);

	return order ? order : a->number - b->number;
}

struct ibpm_device_port *ibpm_device_ports(size_t *count)
{
	/* Unlike umad_get_cas_names(), this does not stop at 32 devices. */
	struct umad_device_node *devices = umad_get_ca_device_list();
	struct ibpm_device_port *ports;
	size_t room = 1;

	for (const struct umad_device_node *device = devices; device; device = device->next)
		room += UMAD_CA_MAX_PORTS;
	ports = calloc(room, sizeof(*ports));
	*count = 0;
	for (const struct umad_device_node *device = devices; ports && device;
	     device = device->next)
		*count += add_device(device->ca_name, ports + *count);
	umad_free_ca_device_list(devices);
	if (ports)
		qsort(ports, *count, sizeof(*ports), by_device_and_number);
	return ports;
}
