/* SPDX-License-Identifier: BSD-2-Clause */
/* Sorts the nodes into kinds, and shares the time between those. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "perfmgr/selftest/inspect.h"
#include "perfmgr/selftest/record.h"
#include "perfmgr/selftest/report.h"
#include "perfmgr/selftest/selftest.h"

#define NODES_PER_KIND 8
/* With the discovery before it and one last timeout, that is about a minute. */
#define TIME_NS (45 * IBPM_SECOND)
#define MAX_KINDS 256

struct kinds {
	struct ibpm_findings *items;
	size_t count;
};

static bool is_of_kind(const struct ibpm_topology *topology, const struct ibpm_topology_node *node,
		       const struct ibpm_findings *kind)
{
	bool can_be_asked = false;

	for (unsigned i = 0; i < node->port_count; i++)
		can_be_asked |= ibpm_port_can_be_asked(&topology->ports[node->first_port + i]);
	return can_be_asked && ibpm_topology_node_type(node) == kind->type &&
	       node->vendor_id == kind->vendor_id && node->device_id == kind->device_id;
}

static int switches_first(const void *left, const void *right)
{
	const struct ibpm_findings *a = left, *b = right;

	if (a->type != b->type)
		return a->type == IBPM_NODE_SWITCH   ? -1
		       : b->type == IBPM_NODE_SWITCH ? 1
						     : a->type - b->type;
	if (a->vendor_id != b->vendor_id)
		return a->vendor_id < b->vendor_id ? -1 : 1;
	return a->device_id - b->device_id;
}

static int list_kinds(const struct ibpm_topology *topology, struct kinds *kinds,
		      struct ibpm_error *error)
{
	for (uint32_t i = 0; i < topology->node_count; i++) {
		const struct ibpm_topology_node *node = &topology->nodes[i];
		struct ibpm_findings *kind = kinds->items, *spare = kind + kinds->count;

		spare->type = ibpm_topology_node_type(node);
		spare->vendor_id = node->vendor_id;
		spare->device_id = node->device_id;
		if (!is_of_kind(topology, node, spare))
			continue;
		while (switches_first(kind, spare) != 0)
			kind++;
		kinds->count += kind == spare;
		if (kinds->count > MAX_KINDS)
			return ibpm_fail(error, "there are more than %d kinds of device",
					 MAX_KINDS);
		kind->nodes++;
		kind->ports += node->port_count;
		kind->most_ports = IBPM_MAX(kind->most_ports, node->port_count);
	}
	qsort(kinds->items, kinds->count, sizeof(*kinds->items), switches_first);
	return kinds->count ? 0 : ibpm_fail(error, "no port is active and has a LID");
}

/* The nodes that are asked are spread over the GUIDs, and so over the years of purchase. */
static const struct ibpm_topology_node *sample(const struct ibpm_topology *topology,
					       const struct ibpm_findings *kind, unsigned turn)
{
	uint32_t wanted = IBPM_MIN(kind->nodes, NODES_PER_KIND);
	uint64_t skipped = (uint64_t)turn * kind->nodes / wanted;

	for (uint32_t i = 0; turn < wanted && i < topology->node_count; i++)
		if (is_of_kind(topology, &topology->nodes[i], kind) && !skipped--)
			return &topology->nodes[i];
	return NULL;
}

static int by_time(const void *left, const void *right)
{
	const int64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/* Kinds take turns, with equal shares of the time left, so a slow one starves none. */
static void ask_nodes(struct ibpm_inspector *inspector, const struct kinds *kinds)
{
	int64_t end_ns = ibpm_channel_now(inspector->channel) + TIME_NS;

	for (unsigned turn = 0; turn < NODES_PER_KIND; turn++) {
		for (size_t i = 0; i < kinds->count; i++) {
			const struct ibpm_topology_node *node =
				sample(inspector->test->topology, &kinds->items[i], turn);
			int64_t now = ibpm_channel_now(inspector->channel);
			int64_t share_ns = (end_ns - now) / (int64_t)(kinds->count - i);

			/* A node that is cut short at once would pass for a silent one. */
			if (node && share_ns > (turn ? 3 * IBPM_MAX_TIMEOUT_NS : 0))
				ibpm_inspect_node(inspector, node, &kinds->items[i],
						  now + share_ns);
		}
	}
	for (size_t i = 0; i < kinds->count; i++)
		qsort(kinds->items[i].reply_ns, kinds->items[i].timed, sizeof(int64_t), by_time);
}

static int run(const struct ibpm_selftest *test, struct ibpm_inspector *inspector,
	       struct kinds *kinds, struct ibpm_error *error)
{
	struct ibpm_transport *transport;
	int cause = 0;

	if (list_kinds(test->topology, kinds, error) < 0 ||
	    ibpm_inspector_open(inspector, test, error) < 0)
		return -1;
	fprintf(test->report,
		"Found %u nodes with %u linked ports. Asking up to %d of each kind, with Gets only.\n",
		test->topology->node_count, test->topology->port_count, NODES_PER_KIND);
	transport = inspector->channel->transport;
	if (!ibpm_is_full_member(transport, IBPM_DEFAULT_PKEY))
		fputs("Warning: " IBPM_LIMITED_PKEY "\n", test->report);
	fflush(test->report);
	if (test->record)
		ibpm_record_topology(test->record, test->topology);
	ask_nodes(inspector, kinds);
	errno = ibpm_engine_broken(&inspector->engine);
	if (errno)
		return ibpm_fail_errno(error, "the umad device is lost");
	if (ibpm_engine_take_unsent(&inspector->engine, &cause))
		fprintf(test->report, "Warning: this host could not send some MADs: %s\n",
			strerror(cause));
	for (size_t i = 0; i < kinds->count; i++)
		ibpm_report_kind(test->report, &kinds->items[i]);
	ibpm_report_advice(test, kinds->items, kinds->count);
	return ibpm_report_verdict(test->report, kinds->items, kinds->count);
}

int ibpm_selftest_run(const struct ibpm_selftest *test, struct ibpm_error *error)
{
	struct kinds kinds = { calloc(MAX_KINDS + 1, sizeof(*kinds.items)), 0 };
	struct ibpm_inspector *inspector = calloc(1, sizeof(*inspector));
	int result = kinds.items && inspector ? run(test, inspector, &kinds, error)
					      : ibpm_fail(error, "out of memory");

	if (inspector)
		ibpm_engine_close(&inspector->engine);
	free(inspector);
	free(kinds.items);
	return result;
}
