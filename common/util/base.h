/* SPDX-License-Identifier: BSD-2-Clause */
/* Macros, error messages, clocks, growing arrays and a hash that every part uses. */
#ifndef IBPM_UTIL_BASE_H
#define IBPM_UTIL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define IBPM_PRINTF(position) __attribute__((format(printf, (position), (position) + 1)))
#define IBPM_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define IBPM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define IBPM_MAX(a, b) ((a) > (b) ? (a) : (b))

#define IBPM_FOR_EACH_BIT(bit, mask)                                              \
	for (uint64_t bit##_rest = (mask), bit;                                   \
	     bit##_rest && ((bit) = (uint64_t)__builtin_ctzll(bit##_rest), true); \
	     bit##_rest &= bit##_rest - 1)

#define IBPM_MS INT64_C(1000000)
#define IBPM_SECOND (1000 * IBPM_MS)
#define IBPM_MINUTE (60 * IBPM_SECOND)
#define IBPM_HOUR (60 * IBPM_MINUTE)
#define IBPM_DAY (24 * IBPM_HOUR)
#define IBPM_NEVER INT64_MAX

#define IBPM_GUID "0x%016" PRIx64

/* Why a call returned -1 or NULL, for people. */
struct ibpm_error {
	char text[512];
};

/* All three return -1 and keep errno. */
IBPM_PRINTF(2) int ibpm_fail(struct ibpm_error *error, const char *format, ...);
/* Adds errno's meaning after the text. */
IBPM_PRINTF(2) int ibpm_fail_errno(struct ibpm_error *error, const char *format, ...);
/* Puts the text in front of the cause that `error` already has. */
IBPM_PRINTF(2) int ibpm_fail_because(struct ibpm_error *error, const char *format, ...);

/* After a start, the wall clock may be wrong for this long, until a time server has set it. */
#define IBPM_CLOCK_SETTLES_NS IBPM_HOUR
/* A smaller shift of the wall clock against the monotonic one is not taken for a step. */
#define IBPM_LEAST_STEP_NS (2 * IBPM_SECOND)

int64_t ibpm_mono_ns(void);
int64_t ibpm_wall_ns(void);
struct timespec ibpm_timespec(int64_t ns);

/*
 * Makes room for the item at index `count` of an array that has only ever been sized by this
 * function. `items` points to the array's pointer. If memory is short, leaves it and returns false.
 */
bool ibpm_grow(void *items, size_t count, size_t size);

/* Finds accidental damage; it is no defence against forgery. Chain calls through `hash`. */
uint64_t ibpm_hash(uint64_t hash, const void *data, size_t size);

#endif
