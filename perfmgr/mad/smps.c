/* SPDX-License-Identifier: BSD-2-Clause */
#include "perfmgr/mad/smps.h"

#define DATA_OFFSET 64
#define REOPEN_NS IBPM_MINUTE

static void encode(uint8_t *mad, const struct ibpm_question *question)
{
	ibpm_put32(mad + IBPM_MAD_HEADER_SIZE, (uint32_t)(question->key >> 32));
	ibpm_put32(mad + IBPM_MAD_HEADER_SIZE + 4, (uint32_t)question->key);
}

static const struct ibpm_codec codec = { IBPM_SMP_CLASS, 1, DATA_OFFSET, encode, NULL };

void ibpm_smps_set_limits(struct ibpm_smps *smps, const struct ibpm_channel_limits *sweep,
			  unsigned max_smps)
{
	smps->limits = (struct ibpm_channel_limits){
		.timeout_ns = sweep->timeout_ns,
		.max_reply_ns = sweep->max_reply_ns,
		.retries = sweep->retries,
		.max_outstanding = max_smps,
		.max_per_node = 1,
	};
	if (smps->channel)
		ibpm_channel_set_limits(smps->channel, &smps->limits);
}

static void take_answer(void *context, const struct ibpm_answer *answer)
{
	/* A copy, since the callback may use the slot again. */
	const struct ibpm_smp smp = ((struct ibpm_smps *)context)->asked[answer->slot];

	smp.answered(smp.context, &smp, answer);
}

int ibpm_smps_open(struct ibpm_smps *smps, struct ibpm_error *error)
{
	/* In ibpmd readings wait for these answers, so they are as urgent as the sweep itself. */
	const struct ibpm_channel_spec spec = { &codec, IBPM_PRIORITY_SWEEP, take_answer, smps };
	struct ibpm_transport *transport;

	if (smps->channel)
		return 0;
	transport = smps->open(smps->context, IBPM_SMP_CLASS, error);
	if (!transport)
		return -1;
	smps->channel = ibpm_engine_add(smps->engine, transport, &spec);
	if (!smps->channel)
		return ibpm_fail(error, "out of memory");
	ibpm_channel_set_limits(smps->channel, &smps->limits);
	smps->fault.text[0] = '\0';
	return 0;
}

void ibpm_smps_closed(struct ibpm_smps *smps)
{
	smps->channel = NULL;
	smps->retry_ns = 0;
}

static bool is_open(struct ibpm_smps *smps)
{
	const struct ibpm_channel *first = smps->engine->channels[0];

	if (smps->channel)
		return true;
	if (!first || first->give_up || ibpm_channel_now(first) < smps->retry_ns)
		return false;
	smps->retry_ns = ibpm_channel_now(first) + REOPEN_NS;
	return ibpm_smps_open(smps, &smps->fault) == 0;
}

bool ibpm_smps_ask(struct ibpm_smps *smps, const struct ibpm_smp *smp)
{
	const struct ibpm_question question = { .attribute = smp->attribute,
						.hurried = smp->hurried,
						.modifier = smp->modifier,
						.key = smps->m_key };
	int slot = is_open(smps) ? ibpm_channel_free_slot(smps->channel) : -1;

	if (slot < 0 || smps->channel->give_up || smps->channel->broken)
		return false;
	smps->asked[slot] = *smp;
	ibpm_channel_ask(smps->channel, (unsigned)slot, &(struct ibpm_address){ .lid = smp->lid },
			 &question);
	return true;
}

bool ibpm_smps_is_asking(const struct ibpm_smps *smps, const void *context)
{
	for (unsigned i = 0; smps->channel && i < IBPM_SLOTS; i++)
		if (smps->channel->slots[i].state != IBPM_SLOT_FREE &&
		    smps->asked[i].context == context)
			return true;
	return false;
}
