/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that changes what nodes tell the subnet manager, such as a name or a port's GUID,
 * which ibsim cannot. Once the file REWRITE_FILE exists, bytes of an SMP's data that equal its
 * first half arrive as its second half.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mad.h"

#define SMP_DATA_SIZE 64

static void rewrite(uint8_t *data)
{
	const char *path = getenv("REWRITE_FILE");
	FILE *file = path ? fopen(path, "re") : NULL;
	char halves[2 * SMP_DATA_SIZE];
	size_t length;
	void *found;

	if (!file)
		return;
	length = fread(halves, 1, sizeof(halves), file) / 2;
	fclose(file);
	found = memmem(data, SMP_DATA_SIZE, halves, length);
	if (found)
		memcpy(found, halves + length, length);
}

int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	int (*next_recv)(int, void *, int *, int) = dlsym(RTLD_NEXT, "umad_recv");
	int agent = next_recv(portid, umad, length, timeout_ms);
	uint8_t *mad = mad_of(umad);

	if (agent >= 0 && (mad[MAD_CLASS] == CLASS_SM || mad[MAD_CLASS] == CLASS_SM_DIRECTED))
		rewrite(mad + MAD_DATA);
	return agent;
}
