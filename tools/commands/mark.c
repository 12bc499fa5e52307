/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm mark and ibpm run */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/cli/client.h"
#include "tools/cli/live.h"
#include "tools/commands/window_report.h"
#include "tools/output/answer.h"

#define REPORT_FLAGS                                                               \
	{ "by", 0, "node|port|group", "what a row of the report is" },             \
	{                                                                          \
		"group", 0, "NAME=NODES", "a row for these nodes; may be repeated" \
	}

static char *ask(const struct ibpm_cli *cli, const char *verb, const char *name, int node_count,
		 char *const *nodes, size_t *length)
{
	char command[128];

	if (!ibpm_window_name_is_good(name))
		ibpm_die(IBPM_EXIT_USAGE, IBPM_WINDOW_NAME_RULE);
	snprintf(command, sizeof(command), "mark\t%s\t%s", verb, name);
	return ibpm_client_request(cli->run_dir, command, node_count, nodes, length);
}

/* The ports that the manager will put in the window. */
static struct ibpm_snapshot *expected_ports(const struct ibpm_snapshot *snapshot, int node_count,
					    char *const *nodes)
{
	bool *chosen = ibpm_select(snapshot, node_count, nodes);
	struct ibpm_snapshot *ports;

	if (!node_count)
		ibpm_window_choose_default(snapshot, chosen);
	ports = ibpm_need(ibpm_snapshot_with_peers(snapshot, chosen));
	free(chosen);
	return ports;
}

static void start(const struct ibpm_cli *cli, const char *name, int node_count, char *const *nodes)
{
	struct ibpm_snapshot *ports = expected_ports(ibpm_live_snapshot(cli), node_count, nodes);

	/* Report bad options now, and not after the job has run. */
	ibpm_window_check_options(cli, ports);
	free(ports);
	free(ask(cli, "start", name, node_count, nodes, NULL));
}

/* The window that `ibpm run` has named itself, while it exists. */
static struct {
	const char *run_dir;
	char *name;
} temporary;

/* Also runs at exit, since a window that is left behind counts against its owner's limit. */
static void delete_temporary(void)
{
	char *name = temporary.name;
	struct ibpm_error error;
	char *answer;

	if (!name)
		return;
	temporary.name = NULL;
	answer = ibpm_client_try(temporary.run_dir, "mark\tdelete", 1, &name, &error);
	if (!answer)
		ibpm_warn("window %s stays until it expires: %s", name, error.text);
	free(answer);
	free(name);
}

static void report(const struct ibpm_cli *cli, const char *name)
{
	struct ibpm_window window;
	struct ibpm_error error;
	size_t length;
	char *answer = ask(cli, "report", name, 0, NULL, &length);

	/* Before printing, which a closed pipe ends with a signal. */
	delete_temporary();
	if (ibpm_window_decode(&window, answer, length, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "cannot use window %s: %s", name, error.text);
	ibpm_window_report(cli, name, &window);
	free(answer);
}

static void list(const struct ibpm_cli *cli)
{
	static const struct ibpm_column titles[] = {
		{ .name = "name", .title = "NAME" },
		{ .name = "owner", .title = "OWNER" },
		{ .name = "ports", .title = "PORTS" },
		{ .name = "started", .title = "STARTED" },
		{ .name = "stopped", .title = "STOPPED" },
		{ .name = "expires", .title = "EXPIRES" },
		{ 0 },
	};
	char *answer = ibpm_client_ask(cli);

	ibpm_answer_print_rows(answer, stdout, cli->format, titles);
	free(answer);
}

static int run_mark(const struct ibpm_cli *cli)
{
	const char *verb = cli->arguments[0], *name = cli->arguments[1];

	if (strcmp(verb, "list") == 0 && !name) {
		list(cli);
	} else if (strcmp(verb, "start") == 0 && name) {
		start(cli, name, cli->count - 2, cli->arguments + 2);
	} else if (strcmp(verb, "report") == 0 && cli->count == 2) {
		report(cli, name);
	} else if ((strcmp(verb, "stop") == 0 || strcmp(verb, "delete") == 0) && cli->count == 2) {
		free(ask(cli, verb, name, 0, NULL, NULL));
	} else {
		ibpm_die(IBPM_EXIT_USAGE, "usage: ibpm mark %s", ibpm_mark_command.usage);
	}
	return IBPM_EXIT_DONE;
}

static volatile sig_atomic_t child;

static void forward_signal(int signal_number)
{
	if (child > 0)
		kill(child, signal_number);
}

/*
 * Runs the command, and returns its exit status as a shell would. Ctrl-C ends only the command, so
 * the report is still printed.
 */
static int run_to_end(char *const *words)
{
	const struct sigaction forward = { .sa_handler = forward_signal };
	int status = 0;

	fflush(NULL);
	child = fork();
	if (child == 0) {
		execvp(words[0], words);
		status = errno == ENOENT ? 127 : 126;
		ibpm_warn("cannot run %s: %s", words[0], strerror(errno));
		_exit(status);
	}
	if (child < 0)
		ibpm_die(IBPM_EXIT_FAILED, "cannot run %s: %s", words[0], strerror(errno));
	signal(SIGINT, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	sigaction(SIGTERM, &forward, NULL);
	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	child = 0;
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static int run_run(const struct ibpm_cli *cli)
{
	const char *kept = ibpm_flag(cli, "name");
	char own[IBPM_WINDOW_NAME_SIZE];
	const char *name = kept ? kept : own;
	int status;

	if (cli->before_dashes == cli->count)
		ibpm_die(IBPM_EXIT_USAGE, "usage: ibpm run %s", ibpm_run_command.usage);
	snprintf(own, sizeof(own), "run-%" PRId64 "-%d", ibpm_wall_ns() / IBPM_SECOND,
		 (int)getpid());
	start(cli, name, cli->before_dashes, cli->arguments);
	if (!kept) {
		temporary.run_dir = cli->run_dir;
		temporary.name = ibpm_need(strdup(own));
		atexit(delete_temporary);
	}
	status = run_to_end(cli->arguments + cli->before_dashes);
	free(ask(cli, "stop", name, 0, NULL, NULL));
	report(cli, name);
	return status;
}

const struct ibpm_command ibpm_mark_command = {
	.name = "mark",
	.usage = "start NAME [NODE...] | stop NAME | report NAME | delete NAME | list",
	.summary = "measure a benchmark or job, clearing nothing",
	.help = "start and stop read the nodes' ports (default: every HCA's) and their peers. Windows\n"
		"overlap freely, survive a restart and expire. Any user may start some; only the owner\n"
		"or a privileged user stops or deletes one.\n\n"
		"Example: ibpm mark start hpl 'n[01-16]'; ...; ibpm mark stop hpl; ibpm mark report hpl\n",
	.flags = (const struct ibpm_flag[]){ REPORT_FLAGS, { 0 } },
	.least_arguments = 1,
	.most_arguments = -1,
	.run = run_mark,
};

const struct ibpm_command ibpm_run_command = {
	.name = "run",
	.usage = "[NODE...] -- COMMAND [ARGUMENT...]",
	.summary = "run a command within a measuring window, and report",
	.help = "The report follows the command's own output, and the exit status is the command's.\n\n"
		"Example: ibpm run 'n[01-16]' -- mpirun ./all_reduce\n",
	.flags = (const struct ibpm_flag[]){ REPORT_FLAGS,
					     { "name", 0, "NAME",
					       "keep the window under this name" },
					     { 0 } },
	.least_arguments = 1,
	.most_arguments = -1,
	.run = run_run,
};
