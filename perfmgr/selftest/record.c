/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>

#include "perfmgr/selftest/record.h"

#define FIRST_GUID UINT64_C(0x0200000000000000)

static const struct {
	const char *keyword;
	const char *guid_key;
	char letter;
} types[] = {
	[IBPM_NODE_HCA] = { "Ca", "caguid", 'H' },
	[IBPM_NODE_SWITCH] = { "Switch", "switchguid", 'S' },
	[IBPM_NODE_ROUTER] = { "Rt", "rtguid", 'R' },
};

/* The gaps leave room for port GUIDs, which ibsim counts up from the node's. */
static uint64_t new_guid(const struct ibpm_topology *topology,
			 const struct ibpm_topology_node *node)
{
	return FIRST_GUID + ((uint64_t)(node - topology->nodes + 1) << 8);
}

static void put_id(FILE *file, const struct ibpm_topology *topology,
		   const struct ibpm_topology_node *node)
{
	fprintf(file, "\"%c-%016" PRIx64 "\"", types[node->type].letter, new_guid(topology, node));
}

static void put_name(FILE *file, const struct ibpm_topology *topology,
		     const struct ibpm_topology_node *node)
{
	if (ibpm_topology_node_type(node) == IBPM_NODE_AGGREGATION)
		fputs("\"" IBPM_AGGREGATION_NODE "\"", file);
	else
		fprintf(file, "\"%s%td\"", ibpm_node_type_name(node->type),
			node - topology->nodes + 1);
}

static unsigned lid_of(const struct ibpm_topology_port *port)
{
	return ibpm_lid_is_unicast(port->lid) ? port->lid : 0;
}

static void put_port(FILE *file, const struct ibpm_topology *topology,
		     const struct ibpm_topology_node *node, const struct ibpm_topology_port *port)
{
	const struct ibpm_topology_node *peer = ibpm_topology_find_node(topology, port->peer_guid);
	const struct ibpm_topology_port *far =
		ibpm_topology_find(topology, port->peer_guid, port->peer_number);
	const char *speed = ibpm_speed_name(port->link.speed);

	if (!far)
		return;
	fprintf(file, "[%u]\t", port->number);
	put_id(file, topology, peer);
	fprintf(file, "[%u]\t\t# ", port->peer_number);
	if (node->type != IBPM_NODE_SWITCH)
		fprintf(file, "lid %u lmc 0 ", lid_of(port));
	put_name(file, topology, peer);
	fprintf(file, " lid %u %ux%s\n", lid_of(far), port->link.width ? port->link.width : 4U,
		speed ? speed : "SDR");
}

static void put_node(FILE *file, const struct ibpm_topology *topology,
		     const struct ibpm_topology_node *node)
{
	const struct ibpm_topology_port *ports = &topology->ports[node->first_port];
	uint64_t guid = new_guid(topology, node);

	fprintf(file, "vendid=0x%" PRIx32 "\ndevid=0x%x\n", node->vendor_id, node->device_id);
	fprintf(file, "sysimgguid=" IBPM_GUID "\n%s=" IBPM_GUID "\n", guid,
		types[node->type].guid_key, guid);
	fprintf(file, "%s\t%u ", types[node->type].keyword, node->last_port);
	put_id(file, topology, node);
	fputs("\t\t# ", file);
	put_name(file, topology, node);
	if (node->type == IBPM_NODE_SWITCH)
		fprintf(file, " %s port 0 lid %u lmc 0", node->has_port0 ? "enhanced" : "base",
			lid_of(ports));
	fputc('\n', file);
	for (unsigned i = 0; i < node->port_count; i++)
		put_port(file, topology, node, &ports[i]);
	fputc('\n', file);
}

void ibpm_record_topology(FILE *file, const struct ibpm_topology *topology)
{
	fputs("# ibpmd --selftest record, format 1, by ibpm " PACKAGE_VERSION "\n"
	      "# Names and GUIDs are made up. Cables, LIDs, models and counters are real.\n\n",
	      file);
	for (uint32_t i = 0; i < topology->node_count; i++)
		if (topology->nodes[i].port_count)
			put_node(file, topology, &topology->nodes[i]);
}

/* Only the attribute's own bytes are kept. An agent may leave anything in the rest. */
void ibpm_record_reply(FILE *file, uint16_t lid, const struct ibpm_tested_attribute *attribute,
		       unsigned port, const struct ibpm_answer *answer)
{
	static const char *const results[] = { [IBPM_ANSWERED] = "answered",
					       [IBPM_UNSUPPORTED] = "unsupported",
					       [IBPM_REFUSED] = "refused",
					       [IBPM_TIMED_OUT] = "timeout" };

	if (answer->result == IBPM_NOT_SENT)
		return;
	fprintf(file, "#reply %u %s 0x%02x %u %s %" PRId64 " ", lid,
		attribute->is_smp ? "smp" : "pma", attribute->id, port, results[answer->result],
		(answer->mono_ns - answer->sent_ns) / 1000);
	for (unsigned i = 0; answer->result == IBPM_ANSWERED && i < attribute->size; i++)
		fprintf(file, "%02x", answer->data[i]);
	fputs(answer->result == IBPM_ANSWERED ? "\n" : "-\n", file);
}
