/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "common/snapshot/check.h"
#include "common/window/window.h"

#define SUMMED_FROM offsetof(struct ibpm_window_head, size)

/* The rule is strict because the name becomes a file's name. */
bool ibpm_window_name_is_good(const char *name)
{
	static const char letters[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.+:@";
	size_t length = strspn(name, letters);

	return length && length < IBPM_WINDOW_NAME_SIZE && !name[length] && !strchr(".-", *name);
}

/* An HCA that was swapped keeps its name and its last peer, whose counts are now its successor's.
 */
bool ibpm_window_measures(const struct ibpm_window *window, uint32_t index)
{
	const struct ibpm_port *port = ibpm_snapshot_port(window->start, index);
	const struct ibpm_port *peer = ibpm_port_peer(window->start, port);

	return window->asked_for[index] &&
	       (port->link.state > IBPM_PORT_DOWN || !peer || peer->peer == index);
}

static uint64_t checksum(const struct iovec parts[4])
{
	uint64_t hash = ibpm_hash(0, (const char *)parts[0].iov_base + SUMMED_FROM,
				  parts[0].iov_len - SUMMED_FROM);

	for (int i = 1; i < 4; i++)
		hash = ibpm_hash(hash, parts[i].iov_base, parts[i].iov_len);
	return hash;
}

static void list_parts(const struct ibpm_window *window, const void *head, struct iovec parts[4])
{
	parts[0] = (struct iovec){ (void *)head, window->head.head_size };
	parts[1] = (struct iovec){ (void *)window->asked_for, window->head.flags_size };
	parts[2] = (struct iovec){ (void *)window->start, window->start->size };
	parts[3] = (struct iovec){ (void *)window->end, window->end ? window->end->size : 0 };
}

void ibpm_window_encode(struct ibpm_window *window, struct iovec parts[4])
{
	struct ibpm_window_head *head = &window->head;

	memcpy(head->magic, IBPM_WINDOW_MAGIC, sizeof(head->magic));
	head->version = IBPM_WINDOW_VERSION;
	head->head_size = sizeof(*head);
	head->flags_size = ((uint64_t)window->start->port_count + 7) / 8 * 8;
	list_parts(window, head, parts);
	head->size = parts[0].iov_len + parts[1].iov_len + parts[2].iov_len + parts[3].iov_len;
	head->checksum = checksum(parts);
}

int ibpm_window_decode(struct ibpm_window *window, const void *data, size_t size,
		       struct ibpm_error *error)
{
	const struct ibpm_window_head *head = data;
	const char *at, *end = (const char *)data + size;
	struct iovec parts[4];

	if (size < IBPM_WINDOW_HEAD_SIZE_1 ||
	    memcmp(head->magic, IBPM_WINDOW_MAGIC, sizeof(head->magic)) != 0)
		return ibpm_fail(error, "it is not a measuring window");
	if (head->version != IBPM_WINDOW_VERSION)
		return ibpm_fail(error, "it has version %u, and ibpm %s reads version %u",
				 head->version, PACKAGE_VERSION, IBPM_WINDOW_VERSION);
	if (head->size != size || head->head_size < IBPM_WINDOW_HEAD_SIZE_1 ||
	    head->head_size > size || head->flags_size > size - head->head_size ||
	    head->head_size % 8 || head->flags_size % 8)
		return ibpm_fail(error, "it is damaged or cut short");
	*window = (struct ibpm_window){ .asked_for = (const uint8_t *)data + head->head_size };
	ibpm_record_copy(&window->head, sizeof(window->head), head, head->head_size);
	at = (const char *)window->asked_for + head->flags_size;
	if (ibpm_snapshot_check(at, (size_t)(end - at), error) < 0)
		return -1;
	window->start = (const void *)at;
	at += window->start->size;
	if (at < end && ibpm_snapshot_check(at, (size_t)(end - at), error) < 0)
		return -1;
	window->end = at < end ? (const void *)at : NULL;
	list_parts(window, data, parts);
	if (window->start->port_count > head->flags_size || checksum(parts) != head->checksum)
		return ibpm_fail(error, "it is damaged or cut short");
	return 0;
}

static void copy_ports(struct ibpm_snapshot *subset, const struct ibpm_snapshot *snapshot,
		       const bool *wanted)
{
	struct ibpm_node *node = NULL;
	uint32_t nodes = 0, ports = 0;

	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		const struct ibpm_port *from = ibpm_snapshot_port(snapshot, i);
		struct ibpm_port *to = (struct ibpm_port *)ibpm_snapshot_port(subset, ports);

		if (!wanted[i])
			continue;
		if (!node || node->guid != from->guid) {
			node = (struct ibpm_node *)ibpm_snapshot_node(subset, nodes++);
			memcpy(node, ibpm_snapshot_node(snapshot, from->node),
			       snapshot->node_stride);
			node->first_port = ports;
			node->port_count = 0;
		}
		memcpy(to, from, snapshot->port_stride);
		to->node = nodes - 1;
		node->port_count++;
		ports++;
	}
	for (uint32_t i = 0; i < ports; i++) {
		struct ibpm_port *port = (struct ibpm_port *)ibpm_snapshot_port(subset, i);

		port->peer = ibpm_snapshot_find(subset, port->peer_guid, port->peer_number);
	}
}

struct ibpm_snapshot *ibpm_snapshot_subset(const struct ibpm_snapshot *snapshot, const bool *wanted)
{
	uint32_t nodes = 0, ports = 0, last_node = UINT32_MAX;
	struct ibpm_snapshot *subset;
	size_t port_offset, size;

	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		if (!wanted[i])
			continue;
		ports++;
		nodes += ibpm_snapshot_port(snapshot, i)->node != last_node;
		last_node = ibpm_snapshot_port(snapshot, i)->node;
	}
	port_offset = sizeof(*subset) + (size_t)nodes * snapshot->node_stride;
	size = port_offset + (size_t)ports * snapshot->port_stride;
	subset = calloc(1, size);
	if (!subset)
		return NULL;
	*subset = *snapshot;
	subset->node_offset = subset->header_size = sizeof(*subset);
	subset->size = size;
	subset->port_offset = port_offset;
	subset->node_count = nodes;
	subset->port_count = ports;
	subset->topology = ibpm_hash(snapshot->topology, wanted, snapshot->port_count);
	copy_ports(subset, snapshot, wanted);
	return subset;
}

bool *ibpm_snapshot_flags(const struct ibpm_snapshot *snapshot, const struct ibpm_snapshot *some)
{
	bool *flags = calloc((size_t)snapshot->port_count + 1, sizeof(*flags));

	for (uint32_t i = 0; flags && i < some->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(some, i);
		uint32_t index = ibpm_snapshot_find(snapshot, port->guid, port->number);

		if (index != IBPM_NO_PORT)
			flags[index] = true;
	}
	return flags;
}

struct ibpm_snapshot *ibpm_snapshot_with_peers(const struct ibpm_snapshot *snapshot,
					       const bool *chosen)
{
	bool *wanted = calloc((size_t)snapshot->port_count + 1, sizeof(*wanted));
	struct ibpm_snapshot *subset;

	if (!wanted)
		return NULL;
	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		uint32_t peer = ibpm_snapshot_port(snapshot, i)->peer;

		wanted[i] |= chosen[i];
		if (chosen[i] && peer != IBPM_NO_PORT)
			wanted[peer] = true;
	}
	subset = ibpm_snapshot_subset(snapshot, wanted);
	free(wanted);
	return subset;
}

void ibpm_window_choose_default(const struct ibpm_snapshot *snapshot, bool *chosen)
{
	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, i);

		chosen[i] = port->link.state > IBPM_PORT_DOWN &&
			    ibpm_snapshot_node(snapshot, port->node)->type == IBPM_NODE_HCA;
	}
}
