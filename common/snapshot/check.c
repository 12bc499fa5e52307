/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <string.h>

#include <ibpm/sections.h>

#include "common/snapshot/check.h"

/* Released files and plugins rely on these sizes, so they must never change. */
#define KEEPS_SIZE(type, size) \
	_Static_assert(sizeof(type) == (size), "what is new belongs in a section")
KEEPS_SIZE(struct ibpm_snapshot, 264);
KEEPS_SIZE(struct ibpm_node, 152);
KEEPS_SIZE(struct ibpm_port, 168);

static bool array_fits(const struct ibpm_snapshot *snapshot, uint64_t offset, uint32_t count,
		       uint32_t stride, size_t least_stride)
{
	return offset % 8 == 0 && stride % 8 == 0 && stride >= least_stride &&
	       count <= IBPM_MAX_PORTS && offset >= snapshot->header_size &&
	       offset <= snapshot->size && (uint64_t)count * stride <= snapshot->size - offset;
}

static bool header_is_sound(const struct ibpm_snapshot *snapshot, size_t size)
{
	return snapshot->header_size >= sizeof(*snapshot) && snapshot->size <= size &&
	       snapshot->size % 8 == 0 && snapshot->counter_count <= 64 &&
	       snapshot->totals_offset % 8 == 0 &&
	       snapshot->totals_offset >= sizeof(struct ibpm_port) &&
	       memchr(snapshot->fabric, 0, sizeof(snapshot->fabric)) &&
	       array_fits(snapshot, snapshot->node_offset, snapshot->node_count,
			  snapshot->node_stride, sizeof(struct ibpm_node)) &&
	       array_fits(snapshot, snapshot->port_offset, snapshot->port_count,
			  snapshot->port_stride,
			  snapshot->totals_offset + sizeof(uint64_t) * snapshot->counter_count);
}

bool ibpm_snapshot_port_is_sound(const struct ibpm_snapshot *snapshot, uint32_t index)
{
	const struct ibpm_port *port = ibpm_snapshot_port(snapshot, index);
	uint64_t absent = snapshot->counter_count < 64 ? UINT64_MAX << snapshot->counter_count : 0;
	const struct ibpm_node *node;

	if (port->node >= snapshot->node_count || (port->valid & absent) || port->mono_ns < 0 ||
	    (port->peer != IBPM_NO_PORT && port->peer >= snapshot->port_count))
		return false;
	node = ibpm_snapshot_node(snapshot, port->node);
	return port->guid == node->guid && memchr(node->name, 0, sizeof(node->name)) &&
	       (uint64_t)node->first_port + node->port_count <= snapshot->port_count;
}

static bool ports_are_sound(const struct ibpm_snapshot *snapshot, uint32_t node_index)
{
	const struct ibpm_node *node = ibpm_snapshot_node(snapshot, node_index);
	unsigned last_number = 0;

	for (uint32_t i = 0; i < node->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, node->first_port + i);

		if (port->node != node_index || port->number <= last_number ||
		    !ibpm_snapshot_port_is_sound(snapshot, node->first_port + i))
			return false;
		last_number = port->number;
	}
	return true;
}

static bool records_are_sound(const struct ibpm_snapshot *snapshot)
{
	uint32_t ports = 0;

	for (uint32_t i = 0; i < snapshot->node_count; i++) {
		const struct ibpm_node *node = ibpm_snapshot_node(snapshot, i);

		if ((i && node->guid <= ibpm_snapshot_node(snapshot, i - 1)->guid) ||
		    node->first_port != ports || node->port_count > snapshot->port_count - ports ||
		    !memchr(node->name, 0, sizeof(node->name)) || !ports_are_sound(snapshot, i))
			return false;
		ports += node->port_count;
	}
	for (uint32_t i = 0; i < ibpm_port0_count(snapshot); i++)
		if (!ibpm_snapshot_port_is_sound(snapshot, snapshot->port_count + i))
			return false;
	return ports == snapshot->port_count;
}

int ibpm_snapshot_check_header(const void *data, size_t size, struct ibpm_error *error)
{
	const struct ibpm_snapshot *snapshot = data;

	errno = EBADMSG;
	if (size < sizeof(*snapshot) ||
	    memcmp(snapshot->magic, IBPM_SNAPSHOT_MAGIC, sizeof(snapshot->magic)) != 0)
		return ibpm_fail(error, "it is not a snapshot");
	if (snapshot->version != IBPM_SNAPSHOT_VERSION) {
		errno = ENOTSUP;
		return ibpm_fail(error, "it has snapshot version %u, and ibpm %s reads version %u",
				 snapshot->version, PACKAGE_VERSION, IBPM_SNAPSHOT_VERSION);
	}
	if (!header_is_sound(snapshot, size))
		return ibpm_fail(error, "it is damaged or cut short");
	return 0;
}

int ibpm_snapshot_check(const void *data, size_t size, struct ibpm_error *error)
{
	if (ibpm_snapshot_check_header(data, size, error) < 0)
		return -1;
	return records_are_sound(data) ? 0 : ibpm_fail(error, "it is damaged or cut short");
}
