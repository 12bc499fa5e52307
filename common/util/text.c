/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "common/util/text.h"

/* The length of the UTF-8 sequence at `text`, or 0 if there is none. */
static size_t decode(const unsigned char *text, size_t left, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;

	*code = text[0];
	if (text[0] < 0x80)
		return 1;
	if (text[0] < 0xc0 || text[0] > 0xf4 || length > left)
		return 0;
	*code &= 0xffU >> (length + 1);
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x200e || code == 0x200f ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

void ibpm_text_clean(char *to, size_t size, const char *from, size_t length)
{
	size_t used = 0;

	length = strnlen(from, length);
	for (size_t at = 0; at < length;) {
		uint32_t code;
		size_t step = decode((const unsigned char *)from + at, length - at, &code);
		bool keep = step && !is_control(code);

		if (used + (keep ? step : 1) >= size)
			break;
		if (keep) {
			memmove(to + used, from + at, step);
			used += step;
		} else {
			to[used++] = '?';
		}
		at += step ? step : 1;
	}
	to[used] = '\0';
}

size_t ibpm_text_odd_space(const char *text)
{
	uint32_t code;
	size_t length = decode((const unsigned char *)text, strnlen(text, 4), &code);
	bool is_odd = code == 0xa0 || (code >= 0x2000 && code <= 0x200f) || code == 0x202f ||
		      code == 0x205f || code == 0x2060 || code == 0x3000 || code == 0xfeff;

	return is_odd ? length : 0;
}

struct ibpm_character_name ibpm_text_name_odd_space(const char *text)
{
	struct ibpm_character_name name;
	uint32_t code;

	decode((const unsigned char *)text, strnlen(text, 4), &code);
	snprintf(name.text, sizeof(name.text), "%s (U+%04X)",
		 code == 0xa0	  ? "a no-break space"
		 : code == 0xfeff ? "a byte order mark"
				  : "an invisible character",
		 code);
	return name;
}

char *ibpm_text_trim(char *text)
{
	static const char space[] = " \t\r\n\v\f";
	size_t length;

	text += strspn(text, space);
	length = strlen(text);
	while (length && strchr(space, text[length - 1]))
		length--;
	text[length] = '\0';
	return text;
}

void ibpm_text_squeeze(char *to, size_t size, const char *from)
{
	static const char spaces[] = " \t\r\n";
	size_t length = 0;

	for (from += strspn(from, spaces); *from && length + 1 < size;) {
		size_t gap = strspn(from, spaces);

		from += gap;
		if (!gap)
			to[length++] = *from++;
		else if (*from)
			to[length++] = ' ';
	}
	to[length] = '\0';
}

void ibpm_text_append(char *to, size_t size, const char *format, ...)
{
	size_t used = strlen(to);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(to + used, size - used, format, arguments);
	va_end(arguments);
}
