/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/text.h"
#include "tools/output/messages.h"
#include "tools/output/nagios.h"

static bool is_nagios_check;
static int fixed_status = -1;

__attribute__((format(printf, 2, 0))) static void say(bool to_nagios, const char *format,
						      va_list arguments)
{
	char text[2048];

	vsnprintf(text, sizeof(text), format, arguments);
	ibpm_text_clean(text, sizeof(text), text, sizeof(text));
	fflush(stdout);
	if (to_nagios)
		ibpm_nagios_print(IBPM_NAGIOS_UNKNOWN, text, NULL);
	else
		fprintf(stderr, "ibpm: %s\n", text);
}

void ibpm_warn(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(false, format, arguments);
	va_end(arguments);
}

void ibpm_die(enum ibpm_exit status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(is_nagios_check, format, arguments);
	va_end(arguments);
	exit(fixed_status >= 0 ? fixed_status : (int)status);
}

void ibpm_refuse(const struct ibpm_error *error)
{
	ibpm_die(strcmp(error->text, "out of memory") == 0 ? IBPM_EXIT_FAILED : IBPM_EXIT_USAGE,
		 "%s", error->text);
}

void ibpm_die_as_nagios(void)
{
	is_nagios_check = true;
	fixed_status = IBPM_NAGIOS_UNKNOWN;
}

void ibpm_die_with_status(int status)
{
	fixed_status = status;
}

void *ibpm_need(void *memory)
{
	if (!memory)
		ibpm_die(IBPM_EXIT_FAILED, "out of memory");
	return memory;
}
