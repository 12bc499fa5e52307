/* SPDX-License-Identifier: BSD-2-Clause */
#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <infiniband/umad.h>

#include <ibpm/snapshot.h>

#include "common/util/text.h"
#include "perfmgr/hosts/daemon/ports.h"

int ibpm_local_port_order(const void *left, const void *right)
{
	const struct ibpm_local_port *a = left, *b = right;
	int order = strverscmp(a->device, b->device);

	return order ? order : a->number - b->number;
}

static int by_preference(const void *left, const void *right)
{
	const struct ibpm_local_port *a = left, *b = right;

	return a->active == b->active ? ibpm_local_port_order(a, b) : b->active - a->active;
}

static size_t add_device(const char *name, int number, struct ibpm_local_port *ports, size_t count)
{
	umad_ca_t device;

	if (umad_get_ca(name, &device) < 0)
		return count;
	for (int i = 0; i < UMAD_CA_MAX_PORTS && count < IBPM_MAX_LOCAL_PORTS; i++) {
		const umad_port_t *port = device.ports[i];

		if (!port || (number && i != number) || strcmp(port->link_layer, "Ethernet") == 0)
			continue;
		ports[count] = (struct ibpm_local_port){
			.number = i,
			.guid = be64toh(port->port_guid),
			.subnet_prefix = be64toh(port->gid_prefix),
			.sm_lid = (uint16_t)port->sm_lid,
			.linked = port->state > IBPM_PORT_DOWN,
			.sm_sl = (uint8_t)port->sm_sl,
			.active = port->state >= IBPM_PORT_ACTIVE,
		};
		snprintf(ports[count++].device, sizeof(ports->device), "%s", name);
	}
	umad_release_ca(&device);
	return count;
}

size_t ibpm_local_ports(struct ibpm_port_choice choice, struct ibpm_local_port *ports,
			struct ibpm_error *error)
{
	char names[UMAD_MAX_DEVICES][UMAD_CA_NAME_LEN];
	int devices = umad_get_cas_names(names, UMAD_MAX_DEVICES);
	size_t count = 0;

	ibpm_fail(error, "this host has no InfiniBand port");
	if (choice.number)
		ibpm_text_append(error->text, sizeof(error->text), " %d", choice.number);
	if (*choice.device)
		ibpm_text_append(error->text, sizeof(error->text), " on %s", choice.device);
	for (int i = 0; i < devices; i++)
		if (!*choice.device || strcmp(names[i], choice.device) == 0)
			count = add_device(names[i], choice.number, ports, count);
	qsort(ports, count, sizeof(*ports), by_preference);
	return count;
}
