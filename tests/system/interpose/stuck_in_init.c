/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that keeps new links in Init while the file INIT_FILE exists. It takes the new state
 * out of the subnet manager's Sets of PortInfo.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "mad.h"

#define PORT_INFO 0x15
#define PORT_STATE (MAD_DATA + 32) /* in the low four bits; 0 is "no change" */

int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
	int (*next_send)(int, int, void *, int, int, int) = dlsym(RTLD_NEXT, "umad_send");
	const char *path = getenv("INIT_FILE");
	uint8_t *mad = mad_of(umad);

	if (path && mad[MAD_CLASS] == CLASS_SM_DIRECTED && mad[MAD_METHOD] == METHOD_SET &&
	    mad_u16(mad, MAD_ATTRIBUTE) == PORT_INFO && access(path, F_OK) == 0)
		mad[PORT_STATE] &= 0xf0;
	return next_send(portid, agentid, umad, length, timeout_ms, retries);
}
