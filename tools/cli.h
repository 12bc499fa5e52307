/* SPDX-License-Identifier: BSD-2-Clause */
/* What all of the ibpm command's subcommands share. */
#ifndef IBPM_CLI_H
#define IBPM_CLI_H

#include "common/base.h"
#include "tools/table.h"

enum ibpm_exit {
	IBPM_EXIT_DONE,
	IBPM_EXIT_FINDINGS,
	IBPM_EXIT_USAGE,
	IBPM_EXIT_FAILED,
};

struct ibpm_cli {
	const char *command;
	const char *run_dir;
	enum ibpm_format format;
	int count;
	char **arguments;
};

struct ibpm_command {
	const char *name;
	const char *usage;   /* what follows the name */
	const char *summary; /* one line */
	const char *help;    /* ends with an example */
	int least_arguments;
	int most_arguments; /* -1: any number */
	enum ibpm_exit (*run)(const struct ibpm_cli *cli);
};

extern const struct ibpm_command ibpm_status_command, ibpm_dump_command, ibpm_sweep_command,
	ibpm_db_command, ibpm_reload_command, ibpm_pause_command, ibpm_resume_command,
	ibpm_check_config_command;

/* One line on standard error. */
IBPM_PRINTF(1) void ibpm_warn(const char *format, ...);
/* The same, and exits. */
IBPM_PRINTF(2) _Noreturn void ibpm_die(enum ibpm_exit status, const char *format, ...);

/* Exits if an allocation has failed. */
void *ibpm_need(void *memory);

#endif
