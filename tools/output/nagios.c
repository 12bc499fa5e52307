/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>

#include "tools/output/nagios.h"

int ibpm_nagios_print(enum ibpm_nagios status, const char *text, const char *figures)
{
	static const char *const names[] = { "OK", "WARNING", "CRITICAL", "UNKNOWN" };

	printf("IBPM %s - ", names[status]);
	/* A bar in a node's name would begin the performance data. */
	for (; *text; text++)
		putchar(*text == '|' ? '/' : *text);
	if (figures)
		printf(" | %s", figures);
	putchar('\n');
	return (int)status;
}
