/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "tools/output/buffer.h"
#include "tools/output/messages.h"

static ssize_t append(void *context, const char *data, size_t size)
{
	struct ibpm_buffer *buffer = context;

	if (!buffer->failed && size >= buffer->room - buffer->size) {
		size_t room = buffer->room + buffer->room / 2 + size;
		char *text = realloc(buffer->text, room);

		buffer->failed = !text;
		if (text) {
			buffer->text = text;
			buffer->room = room;
		}
	}
	if (buffer->failed)
		return 0;
	memcpy(buffer->text + buffer->size, data, size);
	buffer->size += size;
	return (ssize_t)size;
}

FILE *ibpm_buffer_open(struct ibpm_buffer *buffer)
{
	*buffer = (struct ibpm_buffer){ .text = ibpm_need(malloc(BUFSIZ)), .room = BUFSIZ };
	buffer->out =
		ibpm_need(fopencookie(buffer, "w", (cookie_io_functions_t){ .write = append }));
	return buffer->out;
}

void ibpm_buffer_flush(struct ibpm_buffer *buffer)
{
	if (fflush(buffer->out) != 0 || buffer->failed)
		ibpm_need(NULL);
	buffer->text[buffer->size] = '\0';
}

char *ibpm_buffer_close(struct ibpm_buffer *buffer)
{
	ibpm_buffer_flush(buffer);
	fclose(buffer->out);
	return buffer->text;
}
