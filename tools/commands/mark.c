/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm mark */
#include <pwd.h>
#include <stdlib.h>
#include <strings.h>

#include "tools/cli/time_range.h"
#include "tools/cli/windows.h"
#include "tools/commands/window_backdate.h"
#include "tools/commands/window_compare.h"
#include "tools/commands/window_report.h"

static void tell(const struct ibpm_cli *cli, const char *verb)
{
	struct ibpm_error error;

	if (ibpm_window_tell(cli, verb, cli->arguments[1], cli->count - 2, cli->arguments + 2,
			     &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
}

static void report(const struct ibpm_cli *cli, const char *name)
{
	struct ibpm_window window;
	struct ibpm_error error;
	char *data = ibpm_window_fetch(cli, name, &window, &error);

	if (!data)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	ibpm_window_report(cli, name, &window);
	free(data);
}

static void put_window(struct ibpm_table *table, const struct ibpm_listed_window *window)
{
	/* cppcheck-suppress getpwuidCalled */
	const struct passwd *user = getpwuid((uid_t)window->owner);
	char number[16];

	snprintf(number, sizeof(number), "%u", (unsigned)window->owner);
	ibpm_table_text(table, window->name);
	ibpm_table_integer(table, window->owner);
	ibpm_table_text(table, user ? user->pw_name : number);
	ibpm_table_integer(table, window->ports);
	ibpm_table_integer(table, window->started_ns);
	ibpm_table_integer_if(table, window->stopped_ns >= 0, window->stopped_ns);
	ibpm_table_integer(table, window->expires_ns);
	ibpm_table_text(table, user ? user->pw_name : NULL);
}

static void list(const struct ibpm_cli *cli)
{
	static const struct ibpm_column columns[] = {
		{ "name", "NAME", IBPM_AS_TEXT },	{ "owner", NULL, IBPM_AS_NUMBER },
		{ NULL, "OWNER", IBPM_AS_TEXT },	{ "ports", "PORTS", IBPM_AS_NUMBER },
		{ "started", "STARTED", IBPM_AS_TIME }, { "stopped", "STOPPED", IBPM_AS_TIME },
		{ "expires", "EXPIRES", IBPM_AS_TIME }, { "owner_name", NULL, IBPM_AS_TEXT },
	};
	struct ibpm_error error;
	size_t count;
	struct ibpm_listed_window *windows = ibpm_window_list(cli, &count, &error);
	struct ibpm_table *table;

	if (!windows)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	table = ibpm_table_create(stdout, cli->format);
	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
	for (size_t i = 0; i < count; i++)
		put_window(table, &windows[i]);
	ibpm_table_finish(table);
	free(windows);
}

static void start(const struct ibpm_cli *cli, const char *name)
{
	if (ibpm_has_span_flag(cli)) {
		ibpm_window_start_earlier(cli, name, cli->count - 2, cli->arguments + 2);
		return;
	}
	free(ibpm_window_ports(cli, cli->count - 2, cli->arguments + 2));
	tell(cli, "start");
}

static int run(const struct ibpm_cli *cli)
{
	const char *verb = cli->arguments[0], *name = cli->arguments[1];

	if (strcasecmp(verb, "start") == 0 && name)
		start(cli, name);
	else if (ibpm_has_span_flag(cli))
		ibpm_die(IBPM_EXIT_USAGE, "--since and --until go with `mark start NAME`");
	else if (strcasecmp(verb, "list") == 0 && !name)
		list(cli);
	else if (strcasecmp(verb, "report") == 0 && cli->count == 2)
		report(cli, name);
	else if (strcasecmp(verb, "compare") == 0 && cli->count == 3)
		ibpm_window_compare(cli, name, cli->arguments[2]);
	else if (strcasecmp(verb, "stop") == 0 && cli->count == 2)
		tell(cli, "stop");
	else if (strcasecmp(verb, "delete") == 0 && cli->count == 2)
		tell(cli, "delete");
	else
		ibpm_die(IBPM_EXIT_USAGE, "usage: ibpm mark %s", ibpm_mark_command.usage);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_mark_command = {
	.name = "mark",
	.usage =
		"start NAME [NODE...] | stop NAME | report NAME | compare BEFORE AFTER | delete NAME | list",
	.summary = "measure a benchmark, job or repair, clearing nothing",
	.help = "start and stop read the nodes' ports (default: every HCA's) and their peers. Windows\n"
		"overlap freely, survive a restart and expire. Any user may start some; only the owner\n"
		"or a privileged user stops or deletes one. compare shows the rates of two windows, for\n"
		"each end and counter, and says whether errors are gone.\n\n"
		"Example: ibpm mark start hpl 'n[01-16]'; ...; ibpm mark stop hpl; ibpm mark report hpl\n",
	.flags =
		(const struct ibpm_flag[]){
			IBPM_WINDOW_REPORT_FLAGS,
			{ "since", 0, "TIME",
			  "start in the past, from the database: such as 2h or 03:12" },
			{ "until", 0, "TIME", "with --since: stop in the past too" },
			{ 0 },
		},
	.least_arguments = 1,
	.most_arguments = -1,
	.run = run,
	.is_live = true,
	.first_node = 2,
};
