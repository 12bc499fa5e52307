/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/base.h"
#include "common/util/text.h"

int ibpm_fail(struct ibpm_error *error, const char *format, ...)
{
	int saved = errno;
	char text[sizeof(error->text)]; /* an argument may be error->text */
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	ibpm_text_clean(error->text, sizeof(error->text), text, sizeof(text));
	errno = saved;
	return -1;
}

int ibpm_fail_errno(struct ibpm_error *error, const char *format, ...)
{
	int saved = errno;
	char text[sizeof(error->text) - 64];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	errno = saved;
	return ibpm_fail(error, "%s: %s", text, strerror(saved));
}

int ibpm_fail_because(struct ibpm_error *error, const char *format, ...)
{
	char text[sizeof(error->text) - 128];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return ibpm_fail(error, "%s: %s", text, error->text);
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * IBPM_SECOND + now.tv_nsec;
}

int64_t ibpm_mono_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

int64_t ibpm_wall_ns(void)
{
	return read_clock(CLOCK_REALTIME);
}

struct timespec ibpm_timespec(int64_t ns)
{
	return (struct timespec){ .tv_sec = ns / IBPM_SECOND, .tv_nsec = ns % IBPM_SECOND };
}

/* Each step is one-to-one in both arguments, so damage to any single word always shows. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ (hash >> 32);
}

static uint64_t word_at(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* The array grows at 8, 10, 12, 14, 16, 20 and so on, so it needs no capacity, and wastes little.
 */
bool ibpm_grow(void *items, size_t count, size_t size)
{
	size_t step = count < 8 ? 1 : (size_t)1 << (61 - __builtin_clzll(count));
	void *array, *grown;

	if (count % step)
		return true;
	memcpy(&array, items, sizeof(array));
	grown = reallocarray(array, count + step, size);
	if (grown)
		memcpy(items, &grown, sizeof(grown));
	return grown;
}

uint64_t ibpm_hash(uint64_t hash, const void *data, size_t size)
{
	const char *bytes = data;
	uint64_t lanes[4] = { 1, 2, 3, 4 }; /* independent, so that the multiplies overlap */
	uint64_t words[4] = { 0 };

	hash = mix(hash, size);
	/* Unrolled by hand, or gcc -O2 keeps the lanes in memory. */
	for (; size >= sizeof(words); size -= sizeof(words), bytes += sizeof(words)) {
		lanes[0] = mix(lanes[0], word_at(bytes));
		lanes[1] = mix(lanes[1], word_at(bytes + 8));
		lanes[2] = mix(lanes[2], word_at(bytes + 16));
		lanes[3] = mix(lanes[3], word_at(bytes + 24));
	}
	if (size)
		memcpy(words, bytes, size);
	for (int i = 0; i < 4; i++)
		hash = mix(hash, mix(lanes[i], words[i]));
	return hash;
}
