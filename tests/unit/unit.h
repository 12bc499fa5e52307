/* SPDX-License-Identifier: BSD-2-Clause */
/* What every unit test includes. */
#ifndef IBPM_UNIT_H
#define IBPM_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "common/util/base.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_contains(text, part)                                  \
	do {                                                         \
		if (!strstr(text, part))                             \
			fail_msg("\"%s\" lacks \"%s\"", text, part); \
	} while (0)

#endif
