/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "perfmgr/hosts/daemon/lid_check.h"

/* One answer serves all of a switch's ports in a sweep, which spares its management processor. */
#define TRUST_NS (100 * IBPM_MS)
/* After a pause this long a new sweep has begun, and it trusts no answer from the last. */
#define PAUSE_NS (20 * IBPM_MS)
#define FIRST_REST_NS IBPM_SECOND
#define LONGEST_REST_NS (30 * IBPM_SECOND)

struct owner {
	uint64_t port_guid; /* 0 if the LID did not answer */
	int64_t known_ns;
	uint8_t failures; /* in a row */
	bool asking;	  /* or queued for that */
};

struct ibpm_lid_check {
	struct ibpm_smps *smps;
	int64_t used_ns;
	int64_t resumed_ns;
	struct owner owners[UINT16_MAX + 1];
	/*
	 * So few SMPs may be in flight that LIDs which do not answer would starve the rest. So no
	 * reading waits for one that has failed. Those queue here, and are asked one at a time.
	 */
	uint16_t failed[UINT16_MAX + 1];
	uint16_t first_failed, end_of_failed; /* they wrap around */
	bool is_asking_failed;
};

static void ask_next_failed(struct ibpm_lid_check *check);

static void take_answer(void *context, const struct ibpm_smp *smp, const struct ibpm_answer *answer)
{
	struct ibpm_lid_check *check = context;
	struct owner *owner = &check->owners[smp->lid];
	const struct ibpm_channel_limits *limits = &check->smps->limits;
	int64_t longest_ns = (limits->retries + 1) * limits->timeout_ns + limits->max_reply_ns;
	bool answered = answer->result == IBPM_ANSWERED;

	owner->asking = false;
	if (owner->failures)
		check->is_asking_failed = false;
	/* A reply slower than any try has been waiting to be read, and may be outdated. */
	if (!ibpm_smp_was_dropped(check->smps, answer) &&
	    (!answered || answer->mono_ns - answer->sent_ns <= longest_ns)) {
		owner->port_guid = answered ? ibpm_smp_port_guid(answer->data) : 0;
		owner->failures = answered ? 0 : IBPM_MIN(owner->failures + 1, 8);
		owner->known_ns = answer->mono_ns;
	}
	ask_next_failed(check);
}

static bool ask(struct ibpm_lid_check *check, uint16_t lid)
{
	const struct ibpm_smp smp = { .lid = lid,
				      .attribute = IBPM_NODE_INFO,
				      .hurried = !check->owners[lid].failures,
				      .answered = take_answer,
				      .context = check };

	return ibpm_smps_ask(check->smps, &smp);
}

static void ask_next_failed(struct ibpm_lid_check *check)
{
	if (check->is_asking_failed || check->first_failed == check->end_of_failed)
		return;
	check->is_asking_failed = ask(check, check->failed[check->first_failed]);
	check->first_failed += check->is_asking_failed;
}

struct ibpm_lid_check *ibpm_lid_check_create(struct ibpm_smps *smps)
{
	struct ibpm_lid_check *check = calloc(1, sizeof(*check));

	if (check)
		check->smps = smps;
	return check;
}

static void queue_failed(struct ibpm_lid_check *check, uint16_t lid, int64_t now)
{
	struct owner *owner = &check->owners[lid];
	int64_t rest_ns = owner->failures > 1 ? FIRST_REST_NS << (owner->failures - 2) : 0;

	if (!owner->asking && now - owner->known_ns >= IBPM_MIN(rest_ns, LONGEST_REST_NS)) {
		owner->asking = true;
		check->failed[check->end_of_failed++] = lid;
	}
	ask_next_failed(check);
}

enum ibpm_lid_owner ibpm_lid_check(struct ibpm_lid_check *check, uint64_t port_guid, uint16_t lid)
{
	struct owner *owner = &check->owners[lid];
	int64_t now = ibpm_channel_now(check->smps->channel);

	if (now - check->used_ns > PAUSE_NS)
		check->resumed_ns = now;
	check->used_ns = now;
	if (owner->failures) {
		queue_failed(check, lid, now);
		return IBPM_LID_MOVED;
	}
	if (owner->known_ns >= IBPM_MAX(check->resumed_ns, now - TRUST_NS))
		return owner->port_guid == port_guid ? IBPM_LID_SAME : IBPM_LID_MOVED;
	if (!owner->asking)
		owner->asking = ask(check, lid);
	return IBPM_LID_UNKNOWN;
}
