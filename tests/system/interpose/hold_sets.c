/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that holds up the subnet manager's Sets while the file HOLD_FILE exists. Discovery
 * needs only Gets, so this stands for a long configuration and routing after it.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "mad.h"

int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
	int (*next_send)(int, int, void *, int, int, int) = dlsym(RTLD_NEXT, "umad_send");
	const char *path = getenv("HOLD_FILE");
	const uint8_t *mad = mad_of(umad);

	while (path && mad[MAD_CLASS] == CLASS_SM_DIRECTED && mad[MAD_METHOD] == METHOD_SET &&
	       access(path, F_OK) == 0)
		usleep(10000);
	return next_send(portid, agentid, umad, length, timeout_ms, retries);
}
