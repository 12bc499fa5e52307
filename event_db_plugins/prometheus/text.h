/* SPDX-License-Identifier: BSD-2-Clause */
/* A buffer of text in Prometheus's format. A write that does not fit sets `overflowed`. */
#ifndef IBPM_PROMETHEUS_TEXT_H
#define IBPM_PROMETHEUS_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct text {
	char *bytes;
	size_t size;
	size_t length;
	bool overflowed;
};

static inline void ibpm_put_bytes(struct text *text, const char *bytes, size_t length)
{
	if (length > text->size - text->length) {
		text->overflowed = true;
		return;
	}
	memcpy(text->bytes + text->length, bytes, length);
	text->length += length;
}

static inline void ibpm_put(struct text *text, const char *string)
{
	ibpm_put_bytes(text, string, strlen(string));
}

void ibpm_put_number(struct text *text, uint64_t number);
void ibpm_put_header(struct text *text, const char *name, const char *type, const char *help);

/* Each writes `key="value"`, after a comma unless it is the first label. */
void ibpm_put_label(struct text *text, const char *key, const char *value);
void ibpm_put_number_label(struct text *text, const char *key, uint64_t value);
void ibpm_put_guid_label(struct text *text, const char *key, uint64_t guid);

/* Closes the labels, writes the value and ends the line. */
void ibpm_put_value(struct text *text, uint64_t value);
void ibpm_put_real_value(struct text *text, double value);

#endif
