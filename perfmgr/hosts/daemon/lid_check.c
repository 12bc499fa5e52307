/* SPDX-License-Identifier: BSD-2-Clause */
#include <endian.h>
#include <infiniband/umad_sm.h>
#include <stdlib.h>
#include <string.h>

#include "perfmgr/hosts/daemon/lid_check.h"

/* One answer serves all of a switch's ports in a sweep, which spares its management processor. */
#define TRUST_NS (100 * IBPM_MS)
/* After a pause this long a new sweep has begun, and it trusts no answer from the last. */
#define PAUSE_NS (20 * IBPM_MS)
#define TIMEOUT_NS (200 * IBPM_MS)
#define PORT_GUID_AT 20 /* in NodeInfo */

struct owner {
	uint64_t port_guid; /* 0 if the LID did not answer */
	int64_t known_ns;
	bool asking;
};

struct ibpm_lid_check {
	struct ibpm_channel *channel;
	int64_t used_ns;
	int64_t resumed_ns;
	struct owner owners[UINT16_MAX + 1];
};

static const struct ibpm_codec smp_codec = {
	.class = UMAD_CLASS_SUBN_LID_ROUTED,
	.class_version = 1,
	.data_offset = offsetof(struct umad_smp, data),
};

static void take_answer(void *context, const struct ibpm_answer *answer)
{
	struct ibpm_lid_check *check = context;
	struct owner *owner = &check->owners[answer->from.lid];
	bool answered = answer->result == IBPM_ANSWERED;
	uint64_t port_guid = 0;

	owner->asking = false;
	/* Ignore a cancelled question, and a reply that waited so long that it may be outdated. */
	if (answered ? answer->mono_ns - answer->sent_ns > 2 * TIMEOUT_NS : check->channel->give_up)
		return;
	if (answered)
		memcpy(&port_guid, answer->data + PORT_GUID_AT, sizeof(port_guid));
	owner->port_guid = be64toh(port_guid);
	owner->known_ns = answer->mono_ns;
}

struct ibpm_lid_check *ibpm_lid_check_create(struct ibpm_engine *engine,
					     struct ibpm_transport *transport)
{
	static const struct ibpm_channel_limits limits = {
		.timeout_ns = TIMEOUT_NS,
		.retries = 1,
		/* The sweep's window bounds these. With fewer, LIDs that time out would starve the
		   rest. */
		.max_outstanding = IBPM_MAX_OUTSTANDING,
		.max_per_node = 1,
	};
	struct ibpm_lid_check *check = calloc(1, sizeof(*check));
	/* Readings wait for these answers, so they are as urgent as the sweep itself. */
	const struct ibpm_channel_spec spec = { &smp_codec, IBPM_PRIORITY_SWEEP, take_answer,
						check };
	struct ibpm_channel *channel = ibpm_engine_add(engine, transport, &spec);

	if (!check || !channel) {
		free(check);
		return NULL;
	}
	ibpm_channel_set_limits(channel, &limits);
	check->channel = channel;
	return check;
}

static void ask(struct ibpm_lid_check *check, uint16_t lid)
{
	static const struct ibpm_question node_info = { .attribute = UMAD_SM_ATTR_NODE_INFO };
	int slot = ibpm_channel_free_slot(check->channel);

	if (slot < 0 || check->channel->give_up)
		return;
	check->owners[lid].asking = true;
	ibpm_channel_ask(check->channel, (unsigned)slot, &(struct ibpm_address){ .lid = lid },
			 &node_info);
}

enum ibpm_lid_owner ibpm_lid_check(struct ibpm_lid_check *check, uint64_t port_guid, uint16_t lid)
{
	const struct owner *owner = &check->owners[lid];
	int64_t now = ibpm_channel_now(check->channel);

	if (now - check->used_ns > PAUSE_NS)
		check->resumed_ns = now;
	check->used_ns = now;
	if (owner->known_ns >= IBPM_MAX(check->resumed_ns, now - TRUST_NS))
		return owner->port_guid == port_guid ? IBPM_LID_SAME : IBPM_LID_MOVED;
	if (!owner->asking)
		ask(check, lid);
	return IBPM_LID_UNKNOWN;
}
