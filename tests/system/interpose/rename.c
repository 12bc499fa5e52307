/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that renames a node, which ibsim cannot do. Once the file RENAME_FILE exists, a
 * NodeDescription that equals its first 64 bytes arrives as its next 64.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mad.h"

#define CLASS_SM 0x01
#define CLASS_SM_DIRECTED 0x81
#define NODE_DESCRIPTION 0x10
#define DESCRIPTION_SIZE 64

static void rename_in(uint8_t *description)
{
	const char *path = getenv("RENAME_FILE");
	FILE *file = path ? fopen(path, "re") : NULL;
	char names[2][DESCRIPTION_SIZE];

	if (!file)
		return;
	if (fread(names, sizeof(names), 1, file) == 1 &&
	    memcmp(description, names[0], DESCRIPTION_SIZE) == 0)
		memcpy(description, names[1], DESCRIPTION_SIZE);
	fclose(file);
}

int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	int (*next_recv)(int, void *, int *, int) = dlsym(RTLD_NEXT, "umad_recv");
	int agent = next_recv(portid, umad, length, timeout_ms);
	uint8_t *mad = mad_of(umad);

	if (agent >= 0 && (mad[MAD_CLASS] == CLASS_SM || mad[MAD_CLASS] == CLASS_SM_DIRECTED) &&
	    mad_u16(mad, MAD_ATTRIBUTE) == NODE_DESCRIPTION)
		rename_in(mad + MAD_DATA);
	return agent;
}
