/* SPDX-License-Identifier: BSD-2-Clause */
/* Text from nodes and users, made safe to show. */
#ifndef IBPM_UTIL_TEXT_H
#define IBPM_UTIL_TEXT_H

#include <stddef.h>

/*
 * Copies a string of at most `length` bytes, as valid UTF-8. Control characters, text direction
 * marks and invalid bytes become '?'. `to` may be `from`.
 */
void ibpm_text_clean(char *to, size_t size, const char *from, size_t length);

/* The bytes of the character at `text` if it shows as a space or as nothing, but is no ASCII. */
size_t ibpm_text_odd_space(const char *text);

struct ibpm_character_name {
	char text[48];
};

/* What to call that character, such as "a no-break space (U+00A0)". */
struct ibpm_character_name ibpm_text_name_odd_space(const char *text);

/* Cuts white space off both ends, in place. */
char *ibpm_text_trim(char *text);

/* Copies the words with one space between them, cutting what does not fit. */
void ibpm_text_squeeze(char *to, size_t size, const char *from);

/* Adds to the string in `to`, cutting what does not fit. */
__attribute__((format(printf, 3, 4))) void ibpm_text_append(char *to, size_t size,
							    const char *format, ...);

/* The ending of a noun that follows that count. */
static inline const char *ibpm_plural(size_t count)
{
	return count == 1 ? "" : "s";
}

#endif
