/* SPDX-License-Identifier: BSD-2-Clause */
/* A result as the Monitoring Plugins' guidelines want it: one line, and an exit status. */
#ifndef IBPM_OUTPUT_NAGIOS_H
#define IBPM_OUTPUT_NAGIOS_H

enum ibpm_nagios {
	IBPM_NAGIOS_OK,
	IBPM_NAGIOS_WARNING,
	IBPM_NAGIOS_CRITICAL,
	IBPM_NAGIOS_UNKNOWN,
};

/* `figures` is the performance data, or NULL. Returns the exit status. */
int ibpm_nagios_print(enum ibpm_nagios status, const char *text, const char *figures);

#endif
