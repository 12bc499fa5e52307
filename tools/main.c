/* SPDX-License-Identifier: BSD-2-Clause */
/* The ibpm command: reads the command line, and hands over to a subcommand. */
#include <errno.h>
#include <getopt.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/options.h"
#include "tools/cli.h"

static const struct ibpm_command *const commands[] = {
	&ibpm_status_command, &ibpm_dump_command,  &ibpm_sweep_command,	 &ibpm_db_command,
	&ibpm_reload_command, &ibpm_pause_command, &ibpm_resume_command, &ibpm_check_config_command,
};

static const char common_help[] =
	"Options for every command:\n"
	"  --format table|csv|json  CSV and JSON have every field, with exact numbers\n"
	"  --run-dir DIR            the manager's run_dir (or IBPM_RUN_DIR; " IBPM_DEFAULT_RUN_DIR
	")\n";

static void print_overview(FILE *out)
{
	fputs("Usage: ibpm COMMAND [OPTION...] [ARGUMENT...]\n\n", out);
	for (size_t i = 0; i < IBPM_COUNT(commands); i++)
		fprintf(out, "  %-13s %s\n", commands[i]->name, commands[i]->summary);
	fprintf(out, "\n%s\n`ibpm COMMAND --help` says more, and so does ibpm(1).\n", common_help);
}

static const struct ibpm_command *find_command(const char *name)
{
	for (size_t i = 0; i < IBPM_COUNT(commands); i++)
		if (strcmp(commands[i]->name, name) == 0)
			return commands[i];
	ibpm_die(IBPM_EXIT_USAGE, "there is no command `%s`; see `ibpm --help`", name);
}

static enum ibpm_format parse_format(const char *name)
{
	static const char *const names[] = { "table", "csv", "json" };

	for (size_t i = 0; i < IBPM_COUNT(names); i++)
		if (strcmp(names[i], name) == 0)
			return (enum ibpm_format)i;
	ibpm_die(IBPM_EXIT_USAGE, "--format %s: allowed: table, csv or json", name);
}

/* Returns true if help is wanted. */
static bool parse_options(struct ibpm_cli *cli, int argc, char **argv)
{
	static const struct option options[] = {
		{ "format", required_argument, NULL, 'f' },
		{ "run-dir", required_argument, NULL, 'r' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ NULL, 0, NULL, 0 },
	};
	bool help = false;
	int option;

	while ((option = getopt_long(argc, argv, ":hV", options, NULL)) != -1) {
		if (option == 'f') {
			cli->format = parse_format(optarg);
		} else if (option == 'r') {
			cli->run_dir = optarg;
		} else if (option == 'h') {
			help = true;
		} else if (option == 'V') {
			puts("ibpm " PACKAGE_VERSION);
			exit(IBPM_EXIT_DONE);
		} else {
			ibpm_die(IBPM_EXIT_USAGE, "option %s %s; see `ibpm --help`",
				 argv[optind - 1],
				 option == ':' ? "needs a value" : "is not known");
		}
	}
	cli->arguments = argv + optind;
	cli->count = argc - optind;
	return help;
}

static enum ibpm_exit run(struct ibpm_cli *cli, bool help)
{
	const struct ibpm_command *command;

	if (cli->count && strcmp(cli->arguments[0], "help") == 0) {
		help = true;
		cli->arguments++;
		cli->count--;
	}
	if (!cli->count) {
		print_overview(help ? stdout : stderr);
		return help ? IBPM_EXIT_DONE : IBPM_EXIT_USAGE;
	}
	cli->command = *cli->arguments++;
	cli->count--;
	command = find_command(cli->command);
	if (help) {
		printf("Usage: ibpm %s %s\n\n%s\n%s", command->name, command->usage, command->help,
		       common_help);
		return IBPM_EXIT_DONE;
	}
	if (cli->count < command->least_arguments ||
	    (command->most_arguments >= 0 && cli->count > command->most_arguments))
		ibpm_die(IBPM_EXIT_USAGE, "usage: ibpm %s %s", command->name, command->usage);
	return command->run(cli);
}

int main(int argc, char **argv)
{
	struct ibpm_cli cli = { .run_dir = getenv("IBPM_RUN_DIR") };
	enum ibpm_exit status;

	/* Names are UTF-8 whatever the user's locale, and numbers must not follow it. */
	setlocale(LC_CTYPE, "C.UTF-8");
	signal(SIGPIPE, SIG_DFL);
	if (!cli.run_dir || !*cli.run_dir)
		cli.run_dir = IBPM_DEFAULT_RUN_DIR;
	status = run(&cli, parse_options(&cli, argc, argv));
	if (fflush(stdout) != 0 || ferror(stdout))
		ibpm_die(IBPM_EXIT_FAILED, "cannot write the output: %s", strerror(errno));
	return (int)status;
}
