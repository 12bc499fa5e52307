/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/agent/agent.h"

#define HEADER_SIZE 24
#define MAX_COMPLETIONS (1 << 18) /* most are timeouts that a reply has overtaken */
#define EDR_BYTES_PER_S UINT64_C(12500000000)

struct completion {
	int64_t due_ns;
	uint64_t sequence;
	bool ends_request;  /* false for a late reply or a duplicate */
	bool needs_request; /* it ends the request with its TID, and is dropped if there is none */
	bool overtaken;	    /* by such a reply */
	struct device *device;
	struct completion *next; /* in its TID's bucket */
	struct ibpm_packet packet;
};

void *agent_allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		abort();
	return memory;
}

static bool is_sooner(const struct completion *a, const struct completion *b)
{
	return a->due_ns != b->due_ns ? a->due_ns < b->due_ns : a->sequence < b->sequence;
}

/* Where this TID is in flight, or else the end of its bucket. */
static struct completion **find_tid(struct agent *agent, const uint8_t *mad)
{
	struct completion **link = &agent->by_tid[(mad[14] << 8 | mad[15]) % AGENT_TID_BUCKETS];

	while (*link && memcmp((*link)->packet.mad + 12, mad + 12, 4) != 0)
		link = &(*link)->next;
	return link;
}

static struct completion *push(struct agent *agent, const struct ibpm_packet *packet,
			       int64_t delay_ns, struct device *device, bool ends_request)
{
	struct completion *new = agent_allocate(1, sizeof(*new));
	uint32_t at = agent->heap_count++;

	if (at == MAX_COMPLETIONS)
		abort();
	*new = (struct completion){ agent->now_ns + delay_ns,
				    agent->sequence++,
				    ends_request,
				    false,
				    false,
				    device,
				    NULL,
				    *packet };
	for (; at && is_sooner(new, agent->heap[(at - 1) / 2]); at = (at - 1) / 2)
		agent->heap[at] = agent->heap[(at - 1) / 2];
	agent->heap[at] = new;
	if (!ends_request)
		return new;
	*find_tid(agent, packet->mad) = new;
	if (++agent->in_flight > agent->most_in_flight)
		agent->most_in_flight++;
	if (device && ++device->in_flight > device->most_in_flight)
		device->most_in_flight++;
	return new;
}

static void end_request(struct agent *agent, struct completion *request)
{
	*find_tid(agent, request->packet.mad) = request->next;
	request->ends_request = false;
	agent->in_flight--;
	if (request->device)
		request->device->in_flight--;
}

/* False if the kernel would not pass it on. */
static bool pop(struct agent *agent, struct ibpm_packet *packet)
{
	struct completion **heap = agent->heap, *first = heap[0], *last = heap[--agent->heap_count];
	struct completion *request;
	uint32_t at = 0;
	bool arrives;

	for (uint32_t child = 1; child < agent->heap_count; at = child, child = 2 * at + 1) {
		child += child + 1 < agent->heap_count && is_sooner(heap[child + 1], heap[child]);
		if (!is_sooner(heap[child], last))
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	request = first->needs_request ? *find_tid(agent, first->packet.mad) : NULL;
	arrives = first->needs_request ? request != NULL : !first->overtaken;
	if (request) {
		request->overtaken = true;
		end_request(agent, request);
	}
	if (first->ends_request)
		end_request(agent, first);
	*packet = first->packet;
	free(first);
	return arrives;
}

static bool is_at_home(const struct agent *agent, const struct request *request)
{
	const struct ibpm_address *to = &request->to;

	return to->lid == request->device->lid && to->qp == 1 && to->sl == request->device->sl &&
	       (agent->pkeys[to->pkey_index] == 0xffff ||
		(agent->pkeys[to->pkey_index] == 0x7fff && request->device->is_switch));
}

static bool is_redirected(const struct agent *agent, const struct request *request)
{
	const struct ibpm_address *to = &request->to, *wanted = &request->device->redirect;

	return to->lid == wanted->lid && to->qp == wanted->qp && to->sl == wanted->sl &&
	       agent->pkeys[to->pkey_index] == request->device->redirect_pkey;
}

/* A MAD on the wrong SL, P_Key or QP is dropped on its way. Only switches are full members. */
static bool answer(struct agent *agent, const struct request *request, uint8_t *mad)
{
	const struct device *device = request->device;

	if (!device || device->silent)
		return false;
	if (!is_at_home(agent, request))
		return is_redirected(agent, request) && device_serve(device, mad, agent->now_ns);
	if (!device->redirect.lid)
		return device_serve(device, mad, agent->now_ns);
	device_redirect(device, mad);
	return true;
}

/* What must not become a count carries values that would show if it did. */
static void spoil(struct ibpm_packet *reply, enum fate fate)
{
	if (fate != ECHOED_REQUEST)
		reply->mad[3] = 0x81;
	reply->mad[5] = fate == BUSY ? 0x01 : fate == BAD_STATUS ? 0x1c : 0;
	reply->mad[17] ^= fate == WRONG_ATTRIBUTE ? 0x40 : 0;
	reply->lid += fate == WRONG_SENDER;
	reply->length = fate == SHORT_REPLY ? 100 : IBPM_MAD_SIZE;
	memset(reply->mad + 68, 0x07, IBPM_MAD_SIZE - 68);
}

static void complete(struct agent *agent, const struct request *request, const uint8_t *mad,
		     enum fate fate, int64_t timeout_ns)
{
	struct ibpm_packet reply = { .length = IBPM_MAD_SIZE, .lid = request->to.lid };
	struct ibpm_packet timeout = { .length = HEADER_SIZE, .timed_out = true };
	bool acts = fate == DELIVERED || fate == REPLY_LOST || fate == LATE_REPLY ||
		    fate == DUPLICATE_REPLY || fate == KILLED_AFTER;
	bool answered = fate != REQUEST_LOST;

	memcpy(reply.mad, mad, IBPM_MAD_SIZE);
	memset(reply.mad + 8, 0xa5, 4); /* the kernel's half of the TID */
	memcpy(timeout.mad, reply.mad, HEADER_SIZE);
	if (acts)
		answered = answer(agent, request, reply.mad) && fate != REPLY_LOST;
	else
		spoil(&reply, fate);
	if (answered && request->device->service_ns) {
		struct device *device = request->device;

		device->busy_until_ns =
			IBPM_MAX(device->busy_until_ns, agent->now_ns) + device->service_ns;
		push(agent, &timeout, timeout_ns, device, true);
		push(agent, &reply, device->busy_until_ns - agent->now_ns + agent->transit_ns, NULL,
		     false)
			->needs_request = true;
		return;
	}
	if (answered && fate != LATE_REPLY)
		push(agent, &reply, agent->latency_ns, request->device, true);
	else
		push(agent, &timeout, timeout_ns, request->device, true);
	if (answered && (fate == LATE_REPLY || fate == DUPLICATE_REPLY))
		push(agent, &reply,
		     (fate == LATE_REPLY ? timeout_ns : agent->latency_ns) + agent->latency_ns / 2,
		     NULL, false);
}

static enum ibpm_transfer broken(void)
{
	errno = EIO;
	return IBPM_TRANSFER_BROKEN;
}

static enum ibpm_transfer send_mad(struct ibpm_transport *transport, const struct ibpm_address *to,
				   const uint8_t *mad, int64_t timeout_ns)
{
	struct agent *agent = (struct agent *)transport;
	struct request request = {
		.device = to->lid < agent->lid_count ? agent->by_lid[to->lid] : NULL,
		.to = *to,
		.attribute = mad[17],
		.is_set = mad[3] == 0x02,
		.selected = device_selected(mad),
	};
	enum fate fate = DELIVERED;

	if (agent->dead)
		return broken();
	if (*find_tid(agent, mad)) {
		agent->refused_tids++;
		return IBPM_TRANSFER_NOTHING;
	}
	if (request.device)
		request.port = device_port(request.device, mad[65]);
	if (request.device && agent->script)
		fate = agent->script(agent->context, &request);
	errno = ENOMEM;
	if (fate == SEND_REFUSED)
		return IBPM_TRANSFER_NOTHING;
	agent->dead = fate == KILLED_BEFORE || fate == KILLED_AFTER;
	agent->mads++;
	agent->misaddressed += !to->lid || to->lid >= 0xc000;
	agent->by_attribute[request.attribute]++;
	agent->sums += mad[65] == ALL_PORTS;
	agent->sets += request.is_set;
	agent->selected |= request.selected;
	if (fate != SEND_VANISHES && fate != KILLED_BEFORE)
		complete(agent, &request, mad, fate, timeout_ns);
	return agent->dead ? broken() : IBPM_TRANSFER_DONE;
}

static enum ibpm_transfer receive_mad(struct ibpm_transport *transport, struct ibpm_packet *packet,
				      int64_t wait_ns)
{
	struct agent *agent = (struct agent *)transport;
	int64_t until_ns = agent->now_ns + wait_ns;

	agent->receives++;
	if (agent->dead)
		return broken();
	while (agent->heap_count && agent->heap[0]->due_ns <= until_ns) {
		agent->now_ns = IBPM_MAX(agent->now_ns, agent->heap[0]->due_ns);
		if (pop(agent, packet))
			return IBPM_TRANSFER_DONE;
	}
	agent->now_ns = until_ns;
	return IBPM_TRANSFER_NOTHING;
}

static int find_pkey(struct ibpm_transport *transport, uint16_t pkey)
{
	const struct agent *agent = (const struct agent *)transport;

	for (int i = 0; pkey && i < (int)IBPM_COUNT(agent->pkeys); i++)
		if (agent->pkeys[i] == pkey)
			return i;
	return -1;
}

static void refresh(__attribute__((unused)) struct ibpm_transport *transport)
{
}

static int64_t mono_ns(struct ibpm_transport *transport)
{
	return ((struct agent *)transport)->now_ns;
}

static int64_t wall_ns(struct ibpm_transport *transport)
{
	return mono_ns(transport) + ((struct agent *)transport)->wall_offset_ns;
}

/* The fabric outlives its transport, which may then be used again. */
static void close_transport(struct ibpm_transport *transport)
{
	struct agent *agent = (struct agent *)transport;
	struct ibpm_packet packet;

	while (agent->heap_count)
		pop(agent, &packet);
	agent->dead = false;
}

void agent_init(struct agent *agent, unsigned last_lid)
{
	*agent = (struct agent){
		.transport = { send_mad, receive_mad, find_pkey, refresh, mono_ns, wall_ns,
			       close_transport },
		.now_ns = IBPM_HOUR,
		.wall_offset_ns = 20000 * IBPM_DAY,
		.latency_ns = 50000,
		.pkeys = { 0xffff },
		.devices = agent_allocate(last_lid, sizeof(void *)),
		.by_lid = agent_allocate(last_lid + 1, sizeof(void *)),
		.lid_count = last_lid + 1,
		.heap = agent_allocate(MAX_COMPLETIONS, sizeof(void *)),
	};
}

void agent_release(struct agent *agent)
{
	close_transport(&agent->transport);
	for (uint32_t i = 0; i < agent->device_count; i++) {
		free(agent->devices[i]->ports);
		free(agent->devices[i]->port0);
		free(agent->devices[i]);
	}
	free(agent->devices);
	free(agent->by_lid);
	free(agent->heap);
}

void agent_route(struct agent *agent, unsigned lid, struct device *device)
{
	if (lid >= agent->lid_count)
		abort();
	agent->by_lid[lid] = device;
}

struct device *agent_add(struct agent *agent, enum model model, unsigned ports)
{
	struct device *device = agent_allocate(1, sizeof(*device));
	unsigned lid = agent->device_count + 1;

	*device = (struct device){
		.model = device_models[model],
		.guid = UINT64_C(0x0002c90300000000) + 16 * (uint64_t)lid,
		.lid = (uint16_t)lid,
		.device_id = (uint16_t)model,
		.state = IBPM_PORT_ACTIVE,
		.speed = IBPM_SPEED_EDR,
		.first_number = 1,
		.port_count = (uint8_t)ports,
		.is_switch = ports > 1,
		.ports = agent_allocate(ports, sizeof(*device->ports)),
	};
	snprintf(device->description, sizeof(device->description),
		 model == AGGREGATION_NODE ? "Mellanox Technologies Aggregation Node" : "node%u",
		 lid);
	agent_route(agent, lid, device);
	agent->devices[agent->device_count++] = device;
	return device;
}

static void describe(struct ibpm_topology *topology, const struct device *device)
{
	struct ibpm_topology_node *node = &topology->nodes[topology->node_count];

	if (topology->node_count && node[-1].guid == device->guid) {
		node--;
	} else {
		topology->node_count++;
		node->guid = device->guid;
		node->vendor_id = 0x2c9;
		node->device_id = device->device_id;
		node->has_port0 = device->port0;
		node->first_port = topology->port_count;
		node->type = device->is_switch ? IBPM_NODE_SWITCH : IBPM_NODE_HCA;
		memcpy(node->description, device->description, sizeof(node->description));
	}
	node->port_count += device->port_count;
	node->last_port = (uint8_t)(device->first_number + device->port_count - 1);
	for (unsigned i = 0; i < device->port_count; i++)
		topology->ports[topology->port_count++] = (struct ibpm_topology_port){
			.port_guid = device_port_guid(device),
			.link = { .bytes_per_s = EDR_BYTES_PER_S,
				  .state = device->state,
				  .width = 4,
				  .speed = device->speed },
			.lid = device->lid,
			.sl = device->sl,
			.number = (uint8_t)(device->first_number + i),
		};
}

struct ibpm_topology *agent_topology(const struct agent *agent)
{
	struct ibpm_topology *topology;
	size_t ports = 0;

	for (uint32_t i = 0; i < agent->device_count; i++)
		ports += agent->devices[i]->port_count;
	topology = ibpm_topology_create(agent->device_count, ports);
	if (!topology)
		abort();
	for (uint32_t i = 0; i < agent->device_count; i++)
		describe(topology, agent->devices[i]);
	return topology;
}
