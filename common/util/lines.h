/* SPDX-License-Identifier: BSD-2-Clause */
/* Files that people type, line by line: any line ending, with or without a byte order mark. */
#ifndef IBPM_UTIL_LINES_H
#define IBPM_UTIL_LINES_H

#include "common/util/base.h"

struct ibpm_lines {
	char *text;
	char *rest;
	unsigned number; /* of the line last returned */
};

/* The file as it is, for a format with rules of its own. The caller frees it. */
char *ibpm_text_file_read(const char *path, size_t limit, struct ibpm_error *error);

int ibpm_lines_open(struct ibpm_lines *lines, const char *path, size_t limit,
		    struct ibpm_error *error);
void ibpm_lines_close(struct ibpm_lines *lines);

/* The next line that is not blank or a comment, trimmed. The caller may change it. */
char *ibpm_lines_next(struct ibpm_lines *lines);

/*
 * The rest of a line as one value, in place: what stands between quotes, or else all before a '#'.
 * NULL if a quote is left open or more than a comment follows it.
 */
char *ibpm_lines_value(char *text);

#endif
