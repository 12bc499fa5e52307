/* SPDX-License-Identifier: BSD-2-Clause */
/* The ibpm command: reads the command line, and hands over to a subcommand. */
#include <errno.h>
#include <getopt.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <jansson.h>

#include "common/config/groups.h"
#include "common/config/options.h"
#include "common/util/paths.h"
#include "common/util/text.h"
#include "common/util/units.h"
#include "tools/cli/client.h"
#include "tools/cli/time_range.h"
#include "tools/cli/unknown.h"

#define MAX_FLAGS 32
#define FORMATS "table|csv|json"
#define FORMATS_OF(command) ((command) && (command)->has_html ? FORMATS "|html" : FORMATS)
#define FIRST_LONG_OPTION 256
#define AN_ARGUMENT 1

#define LIST_COMMAND(name) &ibpm_##name##_command,
static const struct ibpm_command *const commands[] = { IBPM_COMMANDS(LIST_COMMAND) };

static const struct ibpm_flag common_flags[] = {
	{ "format", 0, FORMATS, "CSV and JSON have every field, with exact numbers" },
	{ "run-dir", 0, "DIR",
	  "the manager's run_dir (or IBPM_RUN_DIR; " IBPM_DEFAULT_RUN_DIR ")" },
	{ "db", 0, "FILE", "the database, for questions about the past (the manager's)" },
	{ "help", 'h', NULL, "show this" },
	{ "version", 'V', NULL, "show ibpm's version" },
	{ 0 },
};

static const struct ibpm_flag *node_flags(const struct ibpm_command *command)
{
	static const struct ibpm_flag flags[] = {
		{ "skip-unknown", 0, NULL, "warn of names that are not found, and go on" },
		{ 0 },
	};

	return command && strstr(command->usage, "NODE") ? flags : NULL;
}

static void print_flags(FILE *out, const struct ibpm_flag *flag)
{
	for (; flag && flag->name; flag++) {
		char start[96] = "    ";

		if (flag->letter)
			snprintf(start, sizeof(start), "-%c, ", flag->letter);
		ibpm_text_append(start, sizeof(start), "--%s %s", flag->name,
				 flag->value ? flag->value : "");
		fprintf(out, "  %-28s %s\n", start, flag->help);
	}
}

static void print_help(FILE *out, const struct ibpm_command *command)
{
	struct ibpm_flag format[2] = { common_flags[0] };

	format->value = FORMATS_OF(command);
	if (command) {
		fprintf(out, "Usage: ibpm %s %s\n\n%s", command->name, command->usage,
			command->help);
	} else {
		fputs("Usage: ibpm COMMAND [OPTION...] [ARGUMENT...]\n\nCommands:\n", out);
		for (size_t i = 0; i < IBPM_COUNT(commands); i++)
			fprintf(out, "  %-13s %s\n", commands[i]->name, commands[i]->summary);
		fputs("\n`ibpm COMMAND --help` says more, and so does ibpm(1).\n", out);
	}
	fputs("\nOptions:\n", out);
	print_flags(out, command ? command->flags : NULL);
	print_flags(out, node_flags(command));
	print_flags(out, format);
	print_flags(out, common_flags + 1);
}

static const struct ibpm_command *find_command(const char *name)
{
	for (size_t i = 0; i < IBPM_COUNT(commands); i++)
		if (strcasecmp(commands[i]->name, name) == 0)
			return commands[i];
	ibpm_die(IBPM_EXIT_USAGE, "there is no command `%s`; see `ibpm --help`", name);
}

/* What getopt_long needs. */
struct known_flags {
	size_t count;
	const struct ibpm_flag *flags[MAX_FLAGS];
	struct option options[MAX_FLAGS + 1];
	char letters[2 * MAX_FLAGS + 3];
};

static void add_flags(struct known_flags *known_flags, const struct ibpm_flag *flag)
{
	for (; flag && flag->name && known_flags->count < MAX_FLAGS; flag++, known_flags->count++) {
		known_flags->flags[known_flags->count] = flag;
		known_flags->options[known_flags->count] = (struct option){
			flag->name, flag->value ? required_argument : no_argument, NULL,
			flag->letter ? flag->letter : FIRST_LONG_OPTION + (int)known_flags->count
		};
		if (flag->letter)
			ibpm_text_append(known_flags->letters, sizeof(known_flags->letters), "%c%s",
					 flag->letter, flag->value ? ":" : "");
	}
}

static struct ibpm_given read_option(const struct known_flags *known_flags, int code,
				     const char *word)
{
	for (size_t i = 0; i < known_flags->count; i++)
		if (known_flags->options[i].val == code)
			return (struct ibpm_given){ known_flags->flags[i]->name,
						    optarg ? optarg : "" };
	ibpm_die(IBPM_EXIT_USAGE, "option %s %s; see --help", word,
		 code == ':' ? "needs a value" : "is not known");
}

/* Options may stand anywhere, but a command's own only after its name. */
static const struct ibpm_command *parse(struct ibpm_cli *cli, int argc, char **argv)
{
	struct known_flags known_flags = { .letters = "-:" };
	const struct ibpm_command *command = NULL;
	struct ibpm_given *given = cli->given;
	int code;

	add_flags(&known_flags, common_flags);
	while ((code = getopt_long(argc, argv, known_flags.letters, known_flags.options, NULL)) !=
	       -1) {
		if (code != AN_ARGUMENT) {
			*given++ = read_option(&known_flags, code, argv[optind - 1]);
		} else if (command) {
			cli->arguments[cli->count++] = optarg;
		} else if (strcasecmp(optarg, "help") == 0) {
			*given++ = (struct ibpm_given){ "help", "" };
		} else {
			command = find_command(optarg);
			add_flags(&known_flags, command->flags);
			add_flags(&known_flags, node_flags(command));
		}
	}
	cli->before_dashes = cli->count;
	while (optind < argc)
		cli->arguments[cli->count++] = argv[optind++];
	return command;
}

static void warn_of_months(const struct ibpm_cli *cli)
{
	static const char *const flags[] = { "since", "until", "from", "for", "step", "interval" };

	for (size_t i = 0; i < IBPM_COUNT(flags); i++) {
		const char *value = ibpm_flag(cli, flags[i]);

		if (value && ibpm_parse_duration(value) >= 0 && ibpm_may_mean_months(value))
			ibpm_warn("warning: --%s %s: M is minutes; a month is 30d", flags[i],
				  value);
	}
}

static int run(struct ibpm_cli *cli, const struct ibpm_command *command)
{
	bool help = ibpm_flag(cli, "help");

	if (ibpm_flag(cli, "version")) {
		puts("ibpm " PACKAGE_VERSION);
		return IBPM_EXIT_DONE;
	}
	if (help || !command) {
		print_help(help ? stdout : stderr, command);
		return help ? IBPM_EXIT_DONE : IBPM_EXIT_USAGE;
	}
	if (cli->count < command->least_arguments ||
	    (command->most_arguments >= 0 && cli->count > command->most_arguments))
		ibpm_die(IBPM_EXIT_USAGE, "usage: ibpm %s %s", command->name, command->usage);
	cli->command = command->name;
	cli->format = ibpm_flag_choice(cli, "format", FORMATS_OF(command));
	cli->run_dir =
		ibpm_flag(cli, "run-dir") ? ibpm_flag(cli, "run-dir") : getenv("IBPM_RUN_DIR");
	if (!cli->run_dir || !*cli->run_dir)
		cli->run_dir = IBPM_DEFAULT_RUN_DIR;
	ibpm_node_groups_follow(cli->run_dir);
	if (command->is_live && ibpm_reads_a_copy(cli) && ibpm_client_manager_runs(cli->run_dir))
		ibpm_die(
			IBPM_EXIT_USAGE,
			"`ibpm %s` is about the running manager, and %s is not its database; leave out --db",
			command->name, ibpm_flag(cli, "db"));
	warn_of_months(cli);
	memcpy(cli->typed, cli->arguments, (size_t)cli->count * sizeof(*cli->typed));
	if (ibpm_flag(cli, "skip-unknown") && !command->reports_unknown)
		ibpm_skip_unknown(cli, command);
	return command->run(cli);
}

/* Short of memory, jansson would leave members out. */
static void *allocate_or_exit(size_t size)
{
	return ibpm_need(malloc(size));
}

int main(int argc, char **argv)
{
	static struct ibpm_cli cli;
	size_t most_options = 1;
	int status;

	/* Names are UTF-8 whatever the user's locale, and numbers must not follow it. */
	setlocale(LC_CTYPE, "C.UTF-8");
	signal(SIGPIPE, SIG_DFL);
	signal(SIGCHLD, SIG_DFL); /* if ignored, a child's status would be lost */
	ibpm_follow_all_links(true);
	json_set_alloc_funcs(allocate_or_exit, free);
	for (int i = 0; i < argc; i++)
		most_options += strlen(argv[i]); /* one word can hold many letters */
	/* Before parsing, which may fail on an earlier word. */
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
		if (strcmp(argv[i], "--nagios") == 0)
			ibpm_die_as_nagios();
	cli.arguments = ibpm_need(calloc((size_t)argc + 1, sizeof(*cli.arguments)));
	cli.typed = ibpm_need(calloc((size_t)argc + 1, sizeof(*cli.typed)));
	cli.given = ibpm_need(calloc(most_options, sizeof(*cli.given)));
	status = run(&cli, parse(&cli, argc, argv));
	if (fflush(stdout) != 0 || ferror(stdout))
		ibpm_die(IBPM_EXIT_FAILED, "cannot write the output: %s", strerror(errno));
	return status;
}
