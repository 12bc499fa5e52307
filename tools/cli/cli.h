/* SPDX-License-Identifier: BSD-2-Clause */
/* What all of the ibpm command's subcommands share. */
#ifndef IBPM_CLI_CLI_H
#define IBPM_CLI_CLI_H

#include "common/util/base.h"
#include "tools/output/messages.h"
#include "tools/output/table.h"

/* An option of one command. */
struct ibpm_flag {
	const char *name;
	char letter;	   /* or 0 */
	const char *value; /* what to call its value in the help; NULL if it takes none */
	const char *help;
};

struct ibpm_given {
	const char *name;
	const char *value; /* "" for an option that takes none */
};

struct ibpm_cli {
	const char *command;
	const char *run_dir;
	enum ibpm_format format;
	int count;
	char **arguments;	  /* ends with NULL */
	char **typed;		  /* the same, as they were before --skip-unknown */
	int before_dashes;	  /* how many arguments came before a "--" */
	struct ibpm_given *given; /* the options in order; ends with a NULL name */
};

struct ibpm_command {
	const char *name;
	const char *usage;	       /* what follows the name */
	const char *summary;	       /* one line */
	const char *help;	       /* ends with an example */
	const struct ibpm_flag *flags; /* NULL, or ends with a NULL name */
	int least_arguments;
	int most_arguments;			/* -1: any number */
	int (*run)(const struct ibpm_cli *cli); /* returns the exit status */
	bool has_html;				/* as a --format */
	bool is_live;				/* it has no answer from a copy of the database */

	/* For --skip-unknown, which every command has whose usage says NODE. */
	int first_node;	      /* among the arguments */
	bool runs_a_program;  /* the nodes end at "--" */
	bool asks_manager;    /* which also knows the nodes that left before it took over */
	bool reports_unknown; /* it skips them by itself, always */
};

/* Every command, in the order of the help. Each is defined as ibpm_NAME_command. */
/* clang-format off */
#define IBPM_COMMANDS(X) \
	X(status) \
	X(dump) \
	X(stat) \
	X(top) \
	X(congestion) \
	X(path) \
	X(job) \
	X(errors) \
	X(links) \
	X(cable) \
	X(trend) \
	X(audit) \
	X(report) \
	X(history) \
	X(events) \
	X(health) \
	X(doctor) \
	X(incidents) \
	X(ack) \
	X(unack) \
	X(maintenance) \
	X(forget) \
	X(alerts) \
	X(mute) \
	X(unmute) \
	X(mark) \
	X(run) \
	X(serve) \
	X(sweep) \
	X(db) \
	X(plugin) \
	X(reload) \
	X(pause) \
	X(resume) \
	X(backup) \
	X(restore) \
	X(check_config)
/* clang-format on */

#define IBPM_DECLARE_COMMAND(name) extern const struct ibpm_command ibpm_##name##_command;
IBPM_COMMANDS(IBPM_DECLARE_COMMAND)

/* Returns the last value given for an option, or NULL. */
const char *ibpm_flag(const struct ibpm_cli *cli, const char *name);
/* These return the fallback if the option is absent, and exit if its value is not above 0. */
int64_t ibpm_flag_duration(const struct ibpm_cli *cli, const char *name, int64_t fallback_ns);
int64_t ibpm_flag_count(const struct ibpm_cli *cli, const char *name, int64_t fallback);
/* Returns the value's index in `choices`, written as "a|b|c"; 0 if the option is absent. */
unsigned ibpm_flag_choice(const struct ibpm_cli *cli, const char *name, const char *choices);

#endif
