/* SPDX-License-Identifier: BSD-2-Clause */
/* A stream into memory. open_memstream() would drop text in silence when memory runs out. */
#ifndef IBPM_OUTPUT_BUFFER_H
#define IBPM_OUTPUT_BUFFER_H

#include <stdbool.h>
#include <stdio.h>

/* Must not move while it is open. */
struct ibpm_buffer {
	FILE *out;
	char *text; /* ends with a NUL, after a flush */
	size_t size, room;
	bool failed;
};

/* These exit if memory is short. */
FILE *ibpm_buffer_open(struct ibpm_buffer *buffer);
void ibpm_buffer_flush(struct ibpm_buffer *buffer);
/* Returns the text, which the caller frees. */
char *ibpm_buffer_close(struct ibpm_buffer *buffer);

#endif
