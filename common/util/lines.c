/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/files.h"
#include "common/util/lines.h"
#include "common/util/text.h"

#define BOM "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

/* Text pasted from a web page brings these, and they look just like spaces. */
static void replace_no_break_spaces(char *text)
{
	char *to = text;

	while (*text) {
		if (strncmp(text, NO_BREAK_SPACE, 2) == 0) {
			*to++ = ' ';
			text += 2;
		} else {
			*to++ = *text++;
		}
	}
	*to = '\0';
}

char *ibpm_text_file_read(const char *path, size_t limit, struct ibpm_error *error)
{
	size_t size;
	char *text = ibpm_file_read(path, limit, &size, error);

	if (!text || strlen(text) == size)
		return text;
	free(text);
	errno = EILSEQ;
	ibpm_fail(error, "%s is UTF-16 or not text; save it as UTF-8", path);
	return NULL;
}

int ibpm_lines_open(struct ibpm_lines *lines, const char *path, size_t limit,
		    struct ibpm_error *error)
{
	*lines = (struct ibpm_lines){ .text = ibpm_text_file_read(path, limit, error) };
	if (!lines->text)
		return -1;
	replace_no_break_spaces(lines->text);
	lines->rest = lines->text + (strncmp(lines->text, BOM, strlen(BOM)) == 0 ? strlen(BOM) : 0);
	return 0;
}

void ibpm_lines_close(struct ibpm_lines *lines)
{
	free(lines->text);
	lines->text = lines->rest = NULL;
}

char *ibpm_lines_next(struct ibpm_lines *lines)
{
	while (*lines->rest) {
		char *line = lines->rest;
		char *end = line + strcspn(line, "\r\n");

		lines->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
		lines->number++;
		*end = '\0';
		line = ibpm_text_trim(line);
		if (*line && *line != '#')
			return line;
	}
	return NULL;
}

char *ibpm_lines_value(char *text)
{
	const char *after;
	char *end;

	text = ibpm_text_trim(text);
	if (*text != '"' && *text != '\'') {
		text[strcspn(text, "#")] = '\0';
		return ibpm_text_trim(text);
	}
	end = strchr(text + 1, *text);
	if (!end)
		return NULL;
	*end = '\0';
	after = ibpm_text_trim(end + 1);
	return *after == '\0' || *after == '#' ? text + 1 : NULL;
}
