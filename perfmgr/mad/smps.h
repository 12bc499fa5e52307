/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * LID-routed subnet management packets (SMPs), all of them Gets. They travel on VL15, which has no
 * flow control and carries the subnet manager's own traffic. So all who ask share one channel, and
 * its small budget. The channel opens at the first question: most fabrics need none.
 */
#ifndef IBPM_MAD_SMPS_H
#define IBPM_MAD_SMPS_H

#include "perfmgr/mad/engine.h"

enum ibpm_smp_attribute {
	IBPM_NODE_INFO = 0x11,
	IBPM_PORT_INFO = 0x15,
	IBPM_LINEAR_FORWARDING_TABLE = 0x19,
	IBPM_PORT_INFO_EXTENDED = 0x33,
};

struct ibpm_smp {
	uint16_t lid;
	uint16_t attribute;
	uint32_t modifier;
	bool hurried; /* as in struct ibpm_question */
	/* The node and port that it is about, for the callback. */
	uint64_t guid;
	uint8_t port;
	/* Called exactly once, unless the engine is closed first. It may ask again. */
	void (*answered)(void *context, const struct ibpm_smp *smp,
			 const struct ibpm_answer *answer);
	void *context;
};

/* Starts as zeros, but for the first three. */
struct ibpm_smps {
	struct ibpm_engine *engine;
	ibpm_open_transport *open;
	void *context;

	uint64_t m_key;
	struct ibpm_channel_limits limits;
	struct ibpm_channel *channel; /* NULL until it is open */
	struct ibpm_error fault;      /* why it could not be opened */
	int64_t retry_ns;
	struct ibpm_smp asked[IBPM_SLOTS];
};

/* Takes the timeouts and retries from the sweep's limits. */
void ibpm_smps_set_limits(struct ibpm_smps *smps, const struct ibpm_channel_limits *sweep,
			  unsigned max_smps);
/* Opens the channel now, for an owner that cannot do without it. */
int ibpm_smps_open(struct ibpm_smps *smps, struct ibpm_error *error);
/* Call once the engine has been closed. */
void ibpm_smps_closed(struct ibpm_smps *smps);

/* False if it cannot be asked now; there is then no callback. */
bool ibpm_smps_ask(struct ibpm_smps *smps, const struct ibpm_smp *smp);
/* Whether a question with this context is open. */
bool ibpm_smps_is_asking(const struct ibpm_smps *smps, const void *context);

/* True if a question ended only because all work was called off, and says nothing of its node. */
static inline bool ibpm_smp_was_dropped(const struct ibpm_smps *smps,
					const struct ibpm_answer *answer)
{
	return answer->result != IBPM_ANSWERED && smps->channel->give_up;
}

/* From NodeInfo. */
static inline uint64_t ibpm_smp_port_guid(const uint8_t *data)
{
	return ibpm_get64(data + 20);
}

#define IBPM_FEC_UNTOLD UINT16_MAX

/* From PortInfoExtended: FECModeActive, or IBPM_FEC_UNTOLD. */
static inline uint16_t ibpm_smp_fec_mode(const uint8_t *data)
{
	return ibpm_get32(data) & 1 ? ibpm_get16(data + 4) : IBPM_FEC_UNTOLD;
}

#endif
