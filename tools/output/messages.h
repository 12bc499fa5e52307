/* SPDX-License-Identifier: BSD-2-Clause */
/* Warnings and errors on standard error, and the command's exit statuses. */
#ifndef IBPM_OUTPUT_MESSAGES_H
#define IBPM_OUTPUT_MESSAGES_H

#include "common/util/base.h"

enum ibpm_exit {
	IBPM_EXIT_DONE,
	IBPM_EXIT_FINDINGS,
	IBPM_EXIT_USAGE,
	IBPM_EXIT_FAILED,
};

/* One line on standard error. */
IBPM_PRINTF(1) void ibpm_warn(const char *format, ...);
/* The same, and exits. */
IBPM_PRINTF(2) _Noreturn void ibpm_die(enum ibpm_exit status, const char *format, ...);
/* Exits because of a wrong argument, unless the cause is a lack of memory. */
_Noreturn void ibpm_refuse(const struct ibpm_error *error);
/* From now on, dying prints an UNKNOWN result instead: to Nagios, status 2 means a broken fabric.
 */
void ibpm_die_as_nagios(void);
/* From now on, it exits with this status. */
void ibpm_die_with_status(int status);

/* Exits if an allocation has failed. */
void *ibpm_need(void *memory);

#endif
