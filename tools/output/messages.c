/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/util/text.h"
#include "tools/output/messages.h"

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments)
{
	char text[2048];

	vsnprintf(text, sizeof(text), format, arguments);
	ibpm_text_clean(text, sizeof(text), text, sizeof(text));
	fflush(stdout);
	fprintf(stderr, "ibpm: %s\n", text);
}

void ibpm_warn(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
}

void ibpm_die(enum ibpm_exit status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	exit((int)status);
}

void *ibpm_need(void *memory)
{
	if (!memory)
		ibpm_die(IBPM_EXIT_FAILED, "out of memory");
	return memory;
}
