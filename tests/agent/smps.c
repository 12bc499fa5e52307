/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "perfmgr/mad/codec.h"
#include "tests/agent/smps.h"

#define DATA 64
#define STATUS_UNSUPPORTED 0x0c

/* A 4x link that is active. Without bit 31 of the modifier, it shows as QDR. */
static void put_port_info(const struct device *device, uint32_t modifier, uint8_t *data)
{
	data[30] = data[31] = 0x02;
	data[32] = 0x74;
	data[35] = 0x40;
	if (modifier >> 31 && device->speed >= IBPM_SPEED_FDR)
		data[62] = (uint8_t)(0x10 << (device->speed - IBPM_SPEED_FDR) | 0x07);
}

static void serve(const struct device *device, uint8_t *mad)
{
	uint64_t guid = device_port_guid(device);
	uint8_t *data = mad + DATA;

	mad[3] = 0x81;
	if (mad[17] == NODE_INFO) {
		ibpm_put32(data + 20, (uint32_t)(guid >> 32));
		ibpm_put32(data + 24, (uint32_t)guid);
	} else if (mad[17] == PORT_INFO) {
		put_port_info(device, ibpm_get32(mad + 20), data);
	} else if (mad[17] == PORT_INFO_EXTENDED && device->fec_mode != NO_PORT_INFO_EXTENDED &&
		   device_port(device, mad[23])) {
		data[3] = 1;
		data[5] = device->fec_mode;
	} else {
		mad[5] = STATUS_UNSUPPORTED;
	}
}

static enum ibpm_transfer send_mad(struct ibpm_transport *transport, const struct ibpm_address *to,
				   const uint8_t *mad, int64_t timeout_ns)
{
	struct smp_agent *smps = (struct smp_agent *)transport;
	const struct agent *agent = smps->agent;
	const struct device *device = to->lid < agent->lid_count ? agent->by_lid[to->lid] : NULL;
	struct ibpm_packet *packet = &smps->pending[smps->in_flight].packet;
	bool has_key = ibpm_get64(mad + 24) == smps->m_key;

	*packet = (struct ibpm_packet){ .length = IBPM_MAD_SIZE, .lid = to->lid };
	memcpy(packet->mad, mad, IBPM_MAD_SIZE);
	packet->timed_out = !device || device->silent || device->ignores_smps || !has_key || to->qp;
	if (smps->script)
		smps->script(device, packet);
	else if (!packet->timed_out)
		serve(device, packet->mad);
	smps->pending[smps->in_flight++].due_ns =
		agent->now_ns + (packet->timed_out ? timeout_ns : agent->latency_ns);
	smps->most_in_flight = IBPM_MAX(smps->most_in_flight, smps->in_flight);
	smps->by_attribute[mad[17]]++;
	smps->sets += mad[3] != 0x01;
	smps->wrong_keys += !has_key;
	return IBPM_TRANSFER_DONE;
}

static enum ibpm_transfer receive_mad(struct ibpm_transport *transport, struct ibpm_packet *packet,
				      int64_t wait_ns)
{
	struct smp_agent *smps = (struct smp_agent *)transport;
	struct agent *agent = smps->agent;
	unsigned first = 0;

	for (unsigned i = 1; i < smps->in_flight; i++)
		if (smps->pending[i].due_ns < smps->pending[first].due_ns)
			first = i;
	if (!smps->in_flight || smps->pending[first].due_ns > agent->now_ns + wait_ns) {
		agent->now_ns += wait_ns;
		return IBPM_TRANSFER_NOTHING;
	}
	agent->now_ns = IBPM_MAX(agent->now_ns, smps->pending[first].due_ns);
	*packet = smps->pending[first].packet;
	smps->pending[first] = smps->pending[--smps->in_flight];
	return IBPM_TRANSFER_DONE;
}

static int64_t mono_ns(struct ibpm_transport *transport)
{
	return ((struct smp_agent *)transport)->agent->now_ns;
}

static int pkey_index(struct ibpm_transport *transport, uint16_t pkey)
{
	struct ibpm_transport *other = &((struct smp_agent *)transport)->agent->transport;

	return other->pkey_index(other, pkey);
}

static void refresh(__attribute__((unused)) struct ibpm_transport *transport)
{
}

static void close_transport(struct ibpm_transport *transport)
{
	((struct smp_agent *)transport)->in_flight = 0;
}

void smp_agent_init(struct smp_agent *smps, struct agent *agent)
{
	smps->transport = (struct ibpm_transport){ .send = send_mad,
						   .receive = receive_mad,
						   .pkey_index = pkey_index,
						   .refresh = refresh,
						   .mono_ns = mono_ns,
						   .close = close_transport };
	smps->agent = agent;
}
