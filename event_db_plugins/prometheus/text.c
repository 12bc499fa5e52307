/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>

#include "text.h"

/* printf would take most of a scrape's time. */
void ibpm_put_number(struct text *text, uint64_t number)
{
	char digits[20];
	size_t first = sizeof(digits);

	do {
		digits[--first] = (char)('0' + number % 10);
		number /= 10;
	} while (number);
	ibpm_put_bytes(text, digits + first, sizeof(digits) - first);
}

void ibpm_put_header(struct text *text, const char *name, const char *type, const char *help)
{
	const char *parts[] = { "# HELP ", name, " ", help, ".\n# TYPE ", name, " ", type, "\n" };

	for (size_t i = 0; i < COUNT(parts); i++)
		ibpm_put(text, parts[i]);
}

static void open_label(struct text *text, const char *key)
{
	if (text->length && text->bytes[text->length - 1] == '"')
		ibpm_put(text, ",");
	ibpm_put(text, key);
	ibpm_put(text, "=\"");
}

/* A snapshot's names are valid UTF-8 already. */
void ibpm_put_label(struct text *text, const char *key, const char *value)
{
	open_label(text, key);
	while (*value) {
		size_t plain = strcspn(value, "\\\"\n");

		ibpm_put_bytes(text, value, plain);
		value += plain;
		if (*value) {
			ibpm_put(text, "\\");
			ibpm_put_bytes(text, *value == '\n' ? "n" : value, 1);
			value++;
		}
	}
	ibpm_put(text, "\"");
}

void ibpm_put_number_label(struct text *text, const char *key, uint64_t value)
{
	open_label(text, key);
	ibpm_put_number(text, value);
	ibpm_put(text, "\"");
}

void ibpm_put_guid_label(struct text *text, const char *key, uint64_t guid)
{
	char digits[16];

	for (size_t i = sizeof(digits); i-- > 0; guid >>= 4)
		digits[i] = "0123456789abcdef"[guid & 0xf];
	open_label(text, key);
	ibpm_put(text, "0x");
	ibpm_put_bytes(text, digits, sizeof(digits));
	ibpm_put(text, "\"");
}

void ibpm_put_value(struct text *text, uint64_t value)
{
	ibpm_put(text, "} ");
	ibpm_put_number(text, value);
	ibpm_put(text, "\n");
}

void ibpm_put_real_value(struct text *text, double value)
{
	char line[32];

	snprintf(line, sizeof(line), "} %.6g\n", value);
	ibpm_put(text, line);
}
