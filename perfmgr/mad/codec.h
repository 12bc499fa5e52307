/* SPDX-License-Identifier: BSD-2-Clause */
/* What all management classes share on the wire, and what a class must supply to be sent. */
#ifndef IBPM_MAD_CODEC_H
#define IBPM_MAD_CODEC_H

#include "perfmgr/mad/transport.h"

#define IBPM_MAD_HEADER_SIZE 24
#define IBPM_STATUS_BUSY 0x01

struct ibpm_question {
	uint16_t attribute;
	uint8_t port;
	uint8_t variant; /* anything else that the codec needs */
	bool no_retry;	 /* a lost one is not asked again */
	bool hurried;	 /* its last try waits no longer than the others */
	uint32_t modifier;
	uint64_t key; /* M_Key, for subnet management */
	uint64_t set; /* what a Set changes, as the codec understands it; 0 for a Get */
};

struct ibpm_codec {
	uint8_t class;
	uint8_t class_version;
	uint8_t data_offset; /* where the attribute begins */
	/* Optional: fills in what follows the common header. The MAD starts as zeros. */
	void (*encode)(uint8_t *mad, const struct ibpm_question *question);
	/* Optional: reads where a redirect leads. False if that cannot be reached. */
	bool (*redirect)(const uint8_t *data, struct ibpm_address *to, uint16_t *pkey);
};

enum ibpm_reply_kind {
	IBPM_REPLY_DATA,
	IBPM_REPLY_BUSY,
	IBPM_REPLY_REDIRECT,
	IBPM_REPLY_UNSUPPORTED,
	IBPM_REPLY_REFUSED,
	IBPM_REPLY_GARBLED, /* short, or no answer to this question */
};

void ibpm_mad_encode(const struct ibpm_codec *codec, uint8_t *mad,
		     const struct ibpm_question *question, uint32_t tid);
/* The lower half of the transaction id. The kernel uses the upper half itself. */
uint32_t ibpm_mad_tid(const uint8_t *mad);
enum ibpm_reply_kind ibpm_mad_classify(const struct ibpm_codec *codec,
				       const struct ibpm_packet *reply, uint16_t attribute);

/* Big-endian fields. */

static inline uint16_t ibpm_get16(const uint8_t *at)
{
	return (uint16_t)(at[0] << 8 | at[1]);
}

static inline uint32_t ibpm_get32(const uint8_t *at)
{
	return (uint32_t)ibpm_get16(at) << 16 | ibpm_get16(at + 2);
}

static inline uint64_t ibpm_get64(const uint8_t *at)
{
	return (uint64_t)ibpm_get32(at) << 32 | ibpm_get32(at + 4);
}

static inline void ibpm_put16(uint8_t *at, unsigned value)
{
	at[0] = (uint8_t)(value >> 8);
	at[1] = (uint8_t)value;
}

static inline void ibpm_put32(uint8_t *at, uint32_t value)
{
	ibpm_put16(at, value >> 16);
	ibpm_put16(at + 2, value);
}

#endif
