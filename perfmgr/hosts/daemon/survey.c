/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <infiniband/ibnetdisc.h>

#include "common/util/files.h"
#include "common/util/text.h"
#include "perfmgr/hosts/daemon/survey.h"
#include "perfmgr/mad/transport.h"
#include "perfmgr/topology/link.h"

#define FDR10 1
#define IS_SM 0x2 /* of CapabilityMask */
/* libibnetdisc's own default. These are on top of the LID check's. */
#define DISCOVERY_SMPS 2
#define NO_SMI "it cannot send SMPs, as on a virtual function"

static uint32_t field(const uint8_t *attribute, enum MAD_FIELDS name)
{
	return mad_get_field((void *)attribute, 0, name);
}

static struct ibpm_topology_node *add_node(struct ibpm_topology *topology, const uint8_t *info,
					   const void *description)
{
	struct ibpm_topology_node *node = &topology->nodes[topology->node_count++];
	uint32_t type = field(info, IB_NODE_TYPE_F);

	*node = (struct ibpm_topology_node){
		.guid = mad_get_field64((void *)info, 0, IB_NODE_GUID_F),
		.first_port = topology->port_count,
		.device_id = (uint16_t)field(info, IB_NODE_DEVID_F),
		.vendor_id = field(info, IB_NODE_VENDORID_F),
		.type = type == IB_NODE_SWITCH	 ? IBPM_NODE_SWITCH
			: type == IB_NODE_ROUTER ? IBPM_NODE_ROUTER
						 : IBPM_NODE_HCA,
		.last_port = (uint8_t)field(info, IB_NODE_NPORTS_F),
	};
	memcpy(node->description, description, sizeof(node->description));
	return node;
}

/* `home` has the LID and the capabilities: port 0 on a switch, else the port itself. */
static struct ibpm_topology_port describe_port(const ibnd_port_t *port, const ibnd_port_t *home,
					       uint8_t sl)
{
	return (struct ibpm_topology_port){
		.port_guid = home->guid,
		.peer_guid = port->remoteport ? port->remoteport->node->guid : 0,
		.link = ibpm_link_decode(
			port->info, home->info,
			field(port->ext_info, IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F) & FDR10,
			field(port->ext_info, IB_MLNX_EXT_PORT_LINK_SPEED_SUPPORTED_F) & FDR10),
		.lid = (uint16_t)field(home->info, IB_PORT_LID_F),
		.sl = sl,
		.number = (uint8_t)port->portnum,
		.peer_number = port->remoteport ? (uint8_t)port->remoteport->portnum : 0,
		.runs_sm = field(home->info, IB_PORT_CAPMASK_F) & IS_SM,
		.may_withhold = ibpm_link_may_withhold(port->info, home->info),
	};
}

static void copy_node(struct ibpm_topology *topology, const ibnd_node_t *node, uint8_t sl,
		      struct ibpm_survey *survey)
{
	struct ibpm_topology_node *to = add_node(topology, node->info, node->nodedesc);

	to->has_port0 = node->type == IB_NODE_SWITCH && node->smaenhsp0;
	for (int number = 1; number <= node->numports; number++) {
		const ibnd_port_t *port = node->ports[number];
		const ibnd_port_t *home = node->type == IB_NODE_SWITCH ? node->ports[0] : port;
		struct ibpm_topology_port copy;

		/* A switch should report all its ports. An HCA's may be on other subnets. */
		if (!port || !home || !field(port->info, IB_PORT_STATE_F)) {
			survey->unanswered_links += port || node->type == IB_NODE_SWITCH;
			continue;
		}
		copy = describe_port(port, home, sl);
		if (copy.link.state <= IBPM_PORT_DOWN)
			continue;
		if (!copy.peer_number) {
			survey->unanswered_links++;
			continue;
		}
		topology->ports[topology->port_count++] = copy;
		to->port_count++;
	}
}

static struct ibpm_topology *discover_fabric(struct ibpm_local_port *from, unsigned max_smps,
					     struct ibpm_survey *survey)
{
	struct ibnd_config config = { .flags = IBND_CONFIG_MLX_EPI,
				      .max_smps = IBPM_MIN(max_smps, DISCOVERY_SMPS),
				      .mkey = survey->m_key };
	ibnd_fabric_t *fabric =
		ibnd_discover_fabric(from->smi_device, from->smi_number, NULL, &config);
	struct ibpm_topology *topology;
	size_t nodes = 0, ports = 0;

	for (const ibnd_node_t *node = fabric ? fabric->nodes : NULL; node; node = node->next) {
		nodes++;
		ports += (size_t)node->numports;
	}
	topology = nodes ? ibpm_topology_create(nodes, ports) : NULL;
	for (const ibnd_node_t *node = topology ? fabric->nodes : NULL; node; node = node->next)
		copy_node(topology, node, from->sm_sl, survey);
	ibnd_destroy_fabric(fabric);
	if (!topology)
		ibpm_fail(
			&survey->error,
			"cannot discover the fabric from %s port %d; if it has an M_Key, check m_key",
			from->device, from->number);
	return topology;
}

/* The GUID of the port with that LID, or 0. */
static uint64_t owner_of_lid(const struct ibpm_topology *topology, uint16_t lid)
{
	for (uint32_t i = 0; lid && i < topology->port_count; i++)
		if (topology->ports[i].lid == lid)
			return topology->ports[i].port_guid;
	return 0;
}

/* A directed route of no hops, so nothing leaves the host. */
static bool ask_own_port(struct ibpm_local_port *own, uint64_t m_key, uint8_t *info,
			 uint8_t *description, ibnd_port_t *port)
{
	int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS }, number = own->smi_number;
	struct ibmad_port *agent =
		mad_rpc_open_port(own->smi_device, number, classes, IBPM_COUNT(classes));
	ib_portid_t self = { 0 };
	bool answered;

	if (!agent)
		return false;
	smp_mkey_set(agent, m_key);
	answered = smp_query_via(info, &self, IB_ATTR_NODE_INFO, 0, 0, agent) &&
		   smp_query_via(description, &self, IB_ATTR_NODE_DESC, 0, 0, agent) &&
		   smp_query_via(port->info, &self, IB_ATTR_PORT_INFO, number, 0, agent);
	/* FDR10 looks like QDR in PortInfo. */
	if (answered && field(port->info, IB_PORT_LINK_SPEED_ACTIVE_F) == 4 &&
	    !field(port->info, IB_PORT_LINK_SPEED_EXT_ACTIVE_F) &&
	    !smp_query_via(port->ext_info, &self, IB_ATTR_MLNX_EXT_PORT_INFO, number, 0, agent))
		memset(port->ext_info, 0, sizeof(port->ext_info));
	mad_rpc_close_port(agent);
	return answered;
}

/* Names the first port that is left out, and counts the others. */
static void leave_out(const struct ibpm_local_port *own, const char *why,
		      struct ibpm_error *warning, unsigned *count)
{
	if (!(*count)++)
		ibpm_fail(warning, "%s port %d is left out: %s", own->device, own->number, why);
}

/* Returns why the port is left out, or NULL. */
static const char *add_own_port(struct ibpm_topology *topology, struct ibpm_local_port *own,
				struct ibpm_survey *survey)
{
	uint8_t info[IB_SMP_DATA_SIZE] = { 0 }, description[IB_SMP_DATA_SIZE] = { 0 };
	ibnd_port_t port = { .guid = own->guid, .portnum = own->number };
	struct ibpm_topology_port copy;
	struct ibpm_topology_node *node;

	if (!ask_own_port(own, survey->m_key, info, description, &port)) {
		survey->unanswered_links++;
		return "it cannot be asked about itself; if it has an M_Key, check m_key";
	}
	copy = describe_port(&port, &port, own->sm_sl);
	if (!own->active)
		copy.lid = 0; /* it has none yet, or one that may be another port's by now */
	if (owner_of_lid(topology, copy.lid))
		return "another port has its LID; give it an ibpmd of its own";
	node = add_node(topology, info, description);
	if (topology->node_count > 1 && node[-1].guid == node->guid) {
		topology->node_count--;
		node--;
	}
	topology->ports[topology->port_count++] = copy;
	node->port_count++;
	return NULL;
}

/* One port that cannot be used must not cost the host its others. */
static struct ibpm_topology *describe_own_ports(struct ibpm_local_port *ports, size_t count,
						struct ibpm_survey *survey)
{
	struct ibpm_topology *topology = ibpm_topology_create(count, count);
	unsigned left_out = 0;

	if (!topology) {
		ibpm_fail(&survey->error, "out of memory");
		return NULL;
	}
	/* The ports of one node must be adjacent, and in the order of their numbers. */
	qsort(ports, count, sizeof(*ports), ibpm_local_port_order);
	for (struct ibpm_local_port *own = ports; own < ports + count; own++) {
		const char *why = NULL;

		if (!own->smi_device[0])
			continue;
		if (own->linked)
			why = add_own_port(topology, own, survey);
		else
			survey->down_ports++;
		if (why)
			leave_out(own, why, &survey->error, &left_out);
	}
	for (const struct ibpm_local_port *own = ports; own < ports + count; own++)
		if (!own->smi_device[0])
			leave_out(own, NO_SMI, &survey->error, &left_out);
	if (left_out > 1)
		ibpm_text_append(survey->error.text, sizeof(survey->error.text),
				 "; %u more are left out too", left_out - 1);
	if (topology->port_count || !survey->unanswered_links)
		return topology;
	ibpm_topology_destroy(topology);
	return NULL;
}

/* The libraries do not say why they could not open a device, which is the usual first failure. */
static void blame_device(uint64_t port_guid, struct ibpm_error *error)
{
	struct ibpm_error cause;
	struct ibpm_transport *transport = ibpm_umad_open(port_guid, IBPM_SMP_CLASS, &cause);

	if (transport)
		transport->close(transport);
	else
		*error = cause;
}

struct ibpm_topology *ibpm_survey_make(const struct ibpm_survey_request *request,
				       struct ibpm_survey *survey)
{
	static struct ibpm_local_port ports[IBPM_MAX_LOCAL_PORTS];
	struct ibpm_topology *topology;
	size_t count;

	*survey = (struct ibpm_survey){ .result = IBPM_SURVEY_PORT_DOWN, .m_key = request->m_key };
	count = ibpm_local_ports((struct ibpm_port_choice){ request->device, request->number },
				 ports, &survey->error);
	if (!count)
		return NULL;
	/* A host's own ports can be described when they are down. The fabric cannot. */
	if (!ports->smi_device[0] || (!ports->active && !request->local)) {
		ibpm_fail(&survey->error, "%s port %d %s", ports->device, ports->number,
			  ports->smi_device[0] ? "is not active yet" : "cannot be used: " NO_SMI);
		return NULL;
	}
	survey->error.text[0] = '\0';
	survey->port_guid = ports->guid;
	survey->subnet_prefix = ports->subnet_prefix;
	topology = request->local ? describe_own_ports(ports, count, survey)
				  : discover_fabric(ports, request->max_smps, survey);
	survey->result = topology ? IBPM_SURVEY_DONE : IBPM_SURVEY_FAILED;
	if (!topology) {
		blame_device(ports->guid, &survey->error);
		return NULL;
	}
	survey->master_guid = request->local ? 0 : owner_of_lid(topology, ports->sm_lid);
	survey->node_count = topology->node_count;
	survey->port_count = topology->port_count;
	return topology;
}

int ibpm_survey_run(int fd)
{
	struct ibpm_survey_request request;
	struct ibpm_topology *topology;
	struct ibpm_survey survey;
	bool failed;

	if (read(fd, &request, sizeof(request)) != sizeof(request))
		return 1;
	request.device[sizeof(request.device) - 1] = '\0';
	topology = ibpm_survey_make(&request, &survey);
	failed = ibpm_write_all(fd, &survey, sizeof(survey)) < 0 ||
		 (topology && (ibpm_write_all(fd, topology->nodes,
					      survey.node_count * sizeof(*topology->nodes)) < 0 ||
			       ibpm_write_all(fd, topology->ports,
					      survey.port_count * sizeof(*topology->ports)) < 0));
	ibpm_topology_destroy(topology);
	return failed;
}
