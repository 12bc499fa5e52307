/* SPDX-License-Identifier: BSD-2-Clause */
#include "perfmgr/hosts/opensm/subnet.h"

#include <string.h>

#include "perfmgr/topology/link.h"

#define FOR_EACH_NODE(node, osm)                                                           \
	for (osm_node_t * (node) = (osm_node_t *)cl_qmap_head(&(osm)->subn.node_guid_tbl); \
	     (node) != (osm_node_t *)cl_qmap_end(&(osm)->subn.node_guid_tbl);              \
	     (node) = (osm_node_t *)cl_qmap_next(&(node)->map_item))

#define NAMES_LOCK_WAIT_NS (5 * IBPM_MS)
#define PORTS_PER_LOCK 2048

static uint8_t path_sl(const osm_opensm_t *osm, ib_net16_t lid)
{
	const struct osm_routing_engine *engine = osm->routing_engine_used;

	if (!engine || !engine->path_sl || !lid)
		return osm->subn.opt.sm_sl;
	return engine->path_sl(engine->context, osm->subn.opt.sm_sl, osm->subn.sm_base_lid, lid);
}

/* `home` has the LID and the capabilities: port 0 on a switch, else the port itself. */
static bool copy_port(struct ibpm_topology_port *to, const osm_physp_t *port,
		      const osm_physp_t *home)
{
	const osm_physp_t *peer = port->p_remote_physp;

	if (!peer)
		return false;
	*to = (struct ibpm_topology_port){
		.port_guid = cl_ntoh64(home->port_guid),
		.peer_guid = cl_ntoh64(osm_node_get_node_guid(peer->p_node)),
		.link = ibpm_link_decode((const uint8_t *)&port->port_info,
					 (const uint8_t *)&home->port_info,
					 port->ext_port_info.link_speed_active & FDR10,
					 port->ext_port_info.link_speed_supported & FDR10),
		.lid = cl_ntoh16(home->port_info.base_lid),
		.number = port->port_num,
		.peer_number = peer->port_num,
		.may_withhold = ibpm_link_may_withhold((const uint8_t *)&port->port_info,
						       (const uint8_t *)&home->port_info),
	};
	return to->link.state > IBPM_PORT_DOWN && to->peer_number;
}

static void copy_node(struct ibpm_topology *topology, const osm_opensm_t *osm, osm_node_t *node)
{
	struct ibpm_topology_node *to = &topology->nodes[topology->node_count++];
	const osm_physp_t *port0 = node->sw ? osm_node_get_physp_ptr(node, 0) : NULL;
	uint8_t type = osm_node_get_type(node);
	uint8_t switch_sl = port0 ? path_sl(osm, port0->port_info.base_lid) : 0;

	*to = (struct ibpm_topology_node){
		.guid = cl_ntoh64(osm_node_get_node_guid(node)),
		.first_port = topology->port_count,
		.device_id = cl_ntoh16(node->node_info.device_id),
		.vendor_id = cl_ntoh32(ib_node_info_get_vendor_id(&node->node_info)),
		.type = type == IB_NODE_TYPE_SWITCH   ? IBPM_NODE_SWITCH
			: type == IB_NODE_TYPE_ROUTER ? IBPM_NODE_ROUTER
						      : IBPM_NODE_HCA,
		.last_port = node->node_info.num_ports,
		.has_port0 = node->sw && ib_switch_info_is_enhanced_port0(&node->sw->switch_info),
	};
	memcpy(to->description, node->node_desc.description, sizeof(to->description));
	if (to->type == IBPM_NODE_SWITCH && !port0)
		return;
	for (unsigned number = 1; number < osm_node_get_num_physp(node); number++) {
		const osm_physp_t *port = osm_node_get_physp_ptr(node, number);
		struct ibpm_topology_port *copy = &topology->ports[topology->port_count];

		if (!port || !copy_port(copy, port, port0 ? port0 : port))
			continue;
		copy->sl = port0 ? switch_sl : path_sl(osm, port->port_info.base_lid);
		topology->port_count++;
		to->port_count++;
	}
}

struct size {
	size_t nodes;
	size_t ports;
};

/*
 * Counts the nodes and ports, and copies those that fit in `room`. It releases the lock now and
 * then, for the threads that answer SA queries. That is safe because only the SM's thread removes
 * nodes, and this is that thread.
 */
static struct size walk(osm_opensm_t *osm, struct ibpm_topology *topology, struct size room)
{
	struct size size = { 0 };
	size_t unlocked_at = 0;

	cl_plock_acquire(&osm->lock);
	FOR_EACH_NODE(node, osm) {
		size.nodes++;
		size.ports += osm_node_get_num_physp(node);
		if (size.nodes <= room.nodes && size.ports <= room.ports)
			copy_node(topology, osm, node);
		if (size.ports - unlocked_at >= PORTS_PER_LOCK) {
			unlocked_at = size.ports;
			cl_plock_release(&osm->lock);
			cl_plock_acquire(&osm->lock);
		}
	}
	cl_plock_release(&osm->lock);
	return size;
}

struct ibpm_topology *ibpm_subnet_copy(osm_opensm_t *osm)
{
	struct size room = { 0 }, size = walk(osm, NULL, room);
	struct ibpm_topology *topology = NULL;

	/* A late reply may still add a node. */
	do {
		room = size;
		ibpm_topology_destroy(topology);
		topology = ibpm_topology_create(room.nodes, room.ports);
		if (!topology)
			return NULL;
		size = walk(osm, topology, room);
	} while (size.nodes > room.nodes || size.ports > room.ports);
	topology->m_key = cl_ntoh64(osm->subn.opt.m_key);
	topology->subnet_prefix = cl_ntoh64(osm->subn.opt.subnet_prefix);
	return topology;
}

struct ibpm_topology *ibpm_subnet_losses(osm_opensm_t *osm)
{
	struct ibpm_topology *loss = NULL;
	bool has_switch = false;
	size_t count = 0;

	cl_plock_acquire(&osm->lock);
	FOR_EACH_NODE(node, osm) {
		count += !node->discovery_count;
		has_switch |= !node->discovery_count && node->sw;
	}
	if (has_switch)
		loss = ibpm_topology_create(count, 0);
	if (loss) {
		loss->is_loss = true;
		FOR_EACH_NODE(node, osm)
			if (!node->discovery_count && loss->node_count < count)
				loss->nodes[loss->node_count++].guid =
					cl_ntoh64(osm_node_get_node_guid(node));
	}
	cl_plock_release(&osm->lock);
	return loss;
}

/*
 * OpenSM updates its LID table before it tells any port. So if the table still gives the LID to
 * this port, an earlier reply from that LID came from this port.
 */
enum ibpm_lid_owner ibpm_subnet_check_lid(osm_opensm_t *osm, uint64_t port_guid, uint16_t lid,
					  int64_t wait_ns)
{
	const osm_port_t *owner;
	bool same;

	if (!ibpm_plock_try(&osm->lock, false, wait_ns))
		return IBPM_LID_UNKNOWN;
	owner = lid < cl_ptr_vector_get_size(&osm->subn.port_lid_tbl)
			? cl_ptr_vector_get(&osm->subn.port_lid_tbl, lid)
			: NULL;
	same = owner && cl_ntoh64(owner->guid) == port_guid;
	cl_plock_release(&osm->lock);
	return same ? IBPM_LID_SAME : IBPM_LID_MOVED;
}

int ibpm_subnet_refresh_names(osm_opensm_t *osm, struct ibpm_topology *topology)
{
	int changed = 0;

	if (!ibpm_plock_try(&osm->lock, false, NAMES_LOCK_WAIT_NS))
		return -1;
	for (uint32_t i = 0; i < topology->node_count; i++) {
		char *known = topology->nodes[i].description;
		const cl_map_item_t *item =
			cl_qmap_get(&osm->subn.node_guid_tbl, cl_hton64(topology->nodes[i].guid));
		const uint8_t *now;

		if (item == cl_qmap_end(&osm->subn.node_guid_tbl))
			continue;
		now = ((const osm_node_t *)item)->node_desc.description;
		/* A node that is being discovered again has no description yet. */
		if (*now && memcmp(known, now, IBPM_DESCRIPTION_SIZE) != 0) {
			memcpy(known, now, IBPM_DESCRIPTION_SIZE);
			changed = 1;
		}
	}
	cl_plock_release(&osm->lock);
	return changed;
}
