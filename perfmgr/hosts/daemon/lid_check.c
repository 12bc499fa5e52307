/* SPDX-License-Identifier: BSD-2-Clause */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include <infiniband/umad_sm.h>

#include "perfmgr/hosts/daemon/lid_check.h"

/* One answer serves all of a switch's ports in a sweep, which spares its management processor. */
#define TRUST_NS (100 * IBPM_MS)
/* After such a pause a new sweep has begun, and it trusts nothing from the last. */
#define LULL_NS (20 * IBPM_MS)
#define TIMEOUT_NS (200 * IBPM_MS)
#define TRIES 2
#define PORT_GUID_AT 20 /* in NodeInfo */

struct owner {
	uint64_t port_guid;
	int64_t known_ns;
	int64_t due_ns; /* of the answer, or 0 */
	uint16_t serial;
	uint8_t tries;
};

struct ibpm_lid_check {
	struct ibpm_transport *transport;
	unsigned unanswered;
	int64_t used_ns;
	int64_t resumed_ns;
	struct owner owners[UINT16_MAX + 1];
};

struct ibpm_lid_check *ibpm_lid_check_create(struct ibpm_transport *transport)
{
	struct ibpm_lid_check *check = calloc(1, sizeof(*check));

	if (check)
		check->transport = transport;
	else
		transport->close(transport);
	return check;
}

void ibpm_lid_check_destroy(struct ibpm_lid_check *check)
{
	if (check)
		check->transport->close(check->transport);
	free(check);
}

static void settle(struct owner *owner, uint64_t port_guid, int64_t now)
{
	*owner = (struct owner){ port_guid, now, 0, owner->serial, 0 };
}

static void take_answer(struct ibpm_lid_check *check, const struct ibpm_packet *packet, int64_t now)
{
	struct owner *owner;
	struct umad_smp smp;
	uint64_t id, port_guid;

	memcpy(&smp, packet->mad, sizeof(smp));
	id = be64toh(smp.tid);
	owner = &check->owners[(uint16_t)(id >> 16)];
	/* An answer that lay in the queue since the last sweep says nothing of now. */
	if (now >= owner->due_ns || owner->serial != (uint16_t)id)
		return;
	owner->due_ns = 0;
	memcpy(&port_guid, smp.data + PORT_GUID_AT, sizeof(port_guid));
	if (!packet->timed_out && smp.method == UMAD_METHOD_GET_RESP && !smp.status &&
	    packet->length >= offsetof(struct umad_smp, data) + PORT_GUID_AT + sizeof(port_guid))
		settle(owner, be64toh(port_guid), now);
}

static void ask(struct ibpm_lid_check *check, uint16_t lid, int64_t now)
{
	struct owner *owner = &check->owners[lid];
	const struct ibpm_address to = { .lid = lid };
	const struct umad_smp smp = {
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = UMAD_CLASS_SUBN_LID_ROUTED,
		.class_version = 1,
		.method = UMAD_METHOD_GET,
		.tid = htobe64((uint64_t)lid << 16 | ++owner->serial),
		.attr_id = htobe16(UMAD_SM_ATTR_NODE_INFO),
	};

	owner->tries++;
	owner->due_ns = 0;
	if (check->transport->send(check->transport, &to, (const uint8_t *)&smp, TIMEOUT_NS) !=
	    IBPM_TRANSFER_DONE)
		return;
	owner->due_ns = now + 2 * TIMEOUT_NS;
	check->unanswered++;
}

enum ibpm_lid_owner ibpm_lid_check(struct ibpm_lid_check *check, uint64_t port_guid, uint16_t lid)
{
	struct ibpm_transport *transport = check->transport;
	struct owner *owner = &check->owners[lid];
	int64_t now = transport->mono_ns(transport), oldest_ns;
	struct ibpm_packet packet;

	if (now - check->used_ns > LULL_NS)
		check->resumed_ns = now;
	check->used_ns = now;
	oldest_ns = IBPM_MAX(check->resumed_ns, now - TRUST_NS);
	for (; check->unanswered && transport->receive(transport, &packet, 0) == IBPM_TRANSFER_DONE;
	     check->unanswered--)
		take_answer(check, &packet, now);
	if (owner->known_ns < oldest_ns && now >= owner->due_ns) {
		if (owner->tries < TRIES)
			ask(check, lid, now);
		else
			settle(owner, 0, now);
	}
	if (owner->known_ns < oldest_ns)
		return IBPM_LID_UNKNOWN;
	return owner->port_guid == port_guid ? IBPM_LID_SAME : IBPM_LID_MOVED;
}
