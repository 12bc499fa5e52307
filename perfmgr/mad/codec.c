/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "perfmgr/mad/codec.h"

#define BASE_VERSION 1
#define METHOD_GET 0x01
#define METHOD_SET 0x02
#define METHOD_GET_RESPONSE 0x81

#define STATUS_REDIRECT 0x02
#define STATUS_CODE 0x1c
#define CODE_NO_METHOD 0x08
#define CODE_NO_ATTRIBUTE 0x0c

void ibpm_mad_encode(const struct ibpm_codec *codec, uint8_t *mad,
		     const struct ibpm_question *question, uint32_t tid)
{
	memset(mad, 0, IBPM_MAD_SIZE);
	mad[0] = BASE_VERSION;
	mad[1] = codec->class;
	mad[2] = codec->class_version;
	mad[3] = question->set ? METHOD_SET : METHOD_GET;
	ibpm_put32(mad + 12, tid);
	ibpm_put16(mad + 16, question->attribute);
	ibpm_put32(mad + 20, question->modifier);
	if (codec->encode)
		codec->encode(mad, question);
}

uint32_t ibpm_mad_tid(const uint8_t *mad)
{
	return ibpm_get32(mad + 12);
}

/* The port is not compared, because real agents do not all echo it. */
enum ibpm_reply_kind ibpm_mad_classify(const struct ibpm_codec *codec,
				       const struct ibpm_packet *reply, uint16_t attribute)
{
	unsigned status = ibpm_get16(reply->mad + 4), code = status & STATUS_CODE;

	if (reply->length < IBPM_MAD_SIZE || reply->mad[1] != codec->class ||
	    reply->mad[3] != METHOD_GET_RESPONSE)
		return IBPM_REPLY_GARBLED;
	if (status & IBPM_STATUS_BUSY)
		return IBPM_REPLY_BUSY;
	if (status & STATUS_REDIRECT)
		return IBPM_REPLY_REDIRECT;
	if (ibpm_get16(reply->mad + 16) != attribute)
		return IBPM_REPLY_GARBLED;
	if (code == CODE_NO_METHOD || code == CODE_NO_ATTRIBUTE)
		return IBPM_REPLY_UNSUPPORTED;
	return status ? IBPM_REPLY_REFUSED : IBPM_REPLY_DATA;
}
