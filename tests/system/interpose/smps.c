/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that gives ibsim's subnet management agents two ways of real ones. With M_KEY, they
 * drop a LID-routed SMP that has another key, and with DIRECTED_M_KEY a directed one. With
 * WITHHOLD, the switches show their extended speeds only to a request that says that it knows them.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

#include "mad.h"

#define MAD_MODIFIER 20
#define MAD_M_KEY 24
#define PORT_INFO 0x15
#define CAPABILITIES (MAD_DATA + 20)
#define EXTENDED_SPEEDS (MAD_DATA + 62)

static bool has_wrong_key(const uint8_t *mad)
{
	const char *key = getenv(mad[MAD_CLASS] == CLASS_SM ? "M_KEY" : "DIRECTED_M_KEY");

	return key && strtoull(key, NULL, 0) != ((uint64_t)mad_u32(mad, MAD_M_KEY) << 32 |
						 mad_u32(mad, MAD_M_KEY + 4));
}

/* ibsim's reply still has the request's key and modifier. */
int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	int (*next_recv)(int, void *, int *, int) = dlsym(RTLD_NEXT, "umad_recv");
	int agent = next_recv(portid, umad, length, timeout_ms);
	uint8_t *mad = mad_of(umad);

	if (agent < 0 || (mad[MAD_CLASS] != CLASS_SM && mad[MAD_CLASS] != CLASS_SM_DIRECTED) ||
	    mad[MAD_METHOD] != 0x81)
		return agent;
	if (has_wrong_key(mad))
		((struct ib_user_mad *)umad)->status = ETIMEDOUT;
	/* Only a switch's outer ports have no capabilities. */
	if (getenv("WITHHOLD") && mad_u16(mad, MAD_ATTRIBUTE) == PORT_INFO &&
	    !mad_u32(mad, CAPABILITIES) && !(mad_u32(mad, MAD_MODIFIER) >> 31))
		mad[EXTENDED_SPEEDS] = 0;
	return agent;
}
