/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

	if (!a->smi_device[0] != !b->smi_device[0])
		return a->smi_device[0] ? -1 : 1;
	return a->active == b->active ? ibpm_local_port_order(a, b) : b->active - a->active;
}

static bool is_chosen(const struct ibpm_device_port *port, struct ibpm_port_choice choice)
{
	return (!*choice.device || strcmp(port->device, choice.device) == 0) &&
	       (!choice.number || port->number == choice.number);
}

/*
 * An XDR adapter shows one port several times: on a device without an SMI, whose name people know,
 * and once for each plane on a device that has one. Of all with the GUID of `port`, this describes
 * the first chosen one, and returns false for the others.
 */
static bool describe(const struct ibpm_device_port *all, size_t count,
		     const struct ibpm_device_port *port, struct ibpm_port_choice choice,
		     struct ibpm_local_port *to)
{
	const struct ibpm_device_port *named = port, *smi = port->has_smi ? port : NULL;

	for (const struct ibpm_device_port *twin = all; twin < all + count; twin++) {
		if (twin->guid != port->guid)
			continue;
		if (twin < port && is_chosen(twin, choice))
			return false;
		if (!twin->has_smi)
			named = twin;
		else if (!smi || twin->state > smi->state)
			smi = twin;
	}
	*to = (struct ibpm_local_port){
		.smi_number = smi ? smi->number : 0,
		.number = named->number,
		.guid = named->guid,
		.subnet_prefix = named->subnet_prefix,
		.sm_lid = named->sm_lid,
		.sm_sl = named->sm_sl,
		.linked = named->state > IBPM_PORT_DOWN,
		.active = named->state >= IBPM_PORT_ACTIVE,
	};
	snprintf(to->device, sizeof(to->device), "%s", named->device);
	snprintf(to->smi_device, sizeof(to->smi_device), "%s", smi ? smi->device : "");
	return true;
}

size_t ibpm_local_ports(struct ibpm_port_choice choice, struct ibpm_local_port *ports,
			struct ibpm_error *error)
{
	size_t all_count, count = 0;
	struct ibpm_device_port *all = ibpm_device_ports(&all_count);
	struct ibpm_local_port *found = all ? calloc(all_count + 1, sizeof(*found)) : NULL;

	/* A virtual function has no GUID until one is assigned. */
	for (size_t i = 0; found && i < all_count; i++)
		if (all[i].guid && is_chosen(&all[i], choice))
			count += describe(all, all_count, &all[i], choice, &found[count]);
	ibpm_fail(error, found ? "this host has no InfiniBand port" : "out of memory");
	if (choice.number)
		ibpm_text_append(error->text, sizeof(error->text), " %d", choice.number);
	if (*choice.device)
		ibpm_text_append(error->text, sizeof(error->text), " on %s", choice.device);
	if (count) {
		qsort(found, count, sizeof(*found), by_preference);
		count = IBPM_MIN(count, IBPM_MAX_LOCAL_PORTS);
		memcpy(ports, found, count * sizeof(*ports));
	}
	free(found);
	free(all);
	return count;
}
