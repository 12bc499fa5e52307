/* SPDX-License-Identifier: BSD-2-Clause */
/* A preload that appends syslog's messages to the file SYSLOG_FILE, each after its priority. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <syslog.h>

static void append(int priority, const char *format, va_list arguments)
{
	const char *path = getenv("SYSLOG_FILE");
	FILE *file = path ? fopen(path, "ae") : NULL;

	if (!file)
		return;
	fprintf(file, "<%d>", priority);
	vfprintf(file, format, arguments);
	putc('\n', file);
	fclose(file);
}

void syslog(int priority, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	append(priority, format, arguments);
	va_end(arguments);
}

/* What syslog() becomes in a fortified build. */
void __syslog_chk(int priority, __attribute__((unused)) int flag, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	append(priority, format, arguments);
	va_end(arguments);
}
