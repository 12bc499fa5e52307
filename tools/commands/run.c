/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm run */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/cli/client.h"
#include "tools/cli/windows.h"
#include "tools/commands/window_report.h"

/* How long the report waits for a manager that is starting again. */
#define PATIENCE_NS (5 * IBPM_SECOND)
#define RETRY_US 100000

static volatile sig_atomic_t child;

static void forward_signal(int signal_number)
{
	if (child > 0)
		kill(child, signal_number);
}

static void forward(int signal_number)
{
	const struct sigaction action = { .sa_handler = forward_signal, .sa_flags = SA_RESTART };

	sigaction(signal_number, &action, NULL);
}

/*
 * Runs the command, and returns its exit status as a shell would. Ctrl-C and a hang-up end only the
 * command, so the window is still stopped.
 */
static int run_to_end(char *const *words)
{
	sigset_t all, before;
	int status = 0;

	fflush(NULL);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	child = fork();
	if (child == 0) {
		sigprocmask(SIG_SETMASK, &before, NULL);
		execvp(words[0], words);
		status = errno == ENOENT ? 127 : 126;
		ibpm_warn("cannot run %s: %s", words[0], strerror(errno));
		_exit(status);
	}
	if (child < 0)
		ibpm_die(IBPM_EXIT_FAILED, "cannot run %s: %s", words[0], strerror(errno));
	signal(SIGINT, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	forward(SIGTERM);
	forward(SIGHUP);
	sigprocmask(SIG_SETMASK, &before, NULL);
	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	child = 0;
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static void start(const struct ibpm_cli *cli, const char *name)
{
	/* With these, the manager ends the window if this process cannot. */
	const char *verb = ibpm_flag(cli, "name") ? "start-tied" : "start-temporary";
	struct ibpm_error error;
	int result;

	free(ibpm_window_ports(cli, cli->before_dashes, cli->arguments));
	result = ibpm_window_tell(cli, verb, name, cli->before_dashes, cli->arguments, &error);
	if (result < 0 && strcmp(error.text, IBPM_NO_SUCH_MARK_COMMAND) == 0)
		result = ibpm_window_tell(cli, "start", name, cli->before_dashes, cli->arguments,
					  &error);
	if (result < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
}

static bool is_starting(const struct ibpm_cli *cli)
{
	struct ibpm_error error;
	json_t *status = ibpm_client_status(cli->run_dir, true, &error);
	bool starting = !json_integer_value(json_object_get(status, "sweeps"));

	json_decref(status);
	return starting;
}

static bool stop(const struct ibpm_cli *cli, const char *name, struct ibpm_error *error)
{
	int64_t deadline_ns = ibpm_mono_ns() + PATIENCE_NS;

	if (ibpm_window_tell(cli, "stop", name, 0, NULL, error) == 0)
		return true;
	while (is_starting(cli) && ibpm_mono_ns() < deadline_ns)
		usleep(RETRY_US);
	return ibpm_window_tell(cli, "stop", name, 0, NULL, error) == 0;
}

static void finish(const struct ibpm_cli *cli, const char *name)
{
	struct ibpm_window window;
	struct ibpm_error error, ignored;
	bool has_stopped = stop(cli, name, &error);
	char *data = ibpm_window_fetch(cli, name, &window, has_stopped ? &error : &ignored);

	/* The command itself may have stopped it. */
	if (data && !has_stopped && (!window.head.stopped_ns || window.head.pid != getpid())) {
		free(data);
		data = NULL;
	}
	if (!ibpm_flag(cli, "name"))
		ibpm_window_tell(cli, "delete", name, 0, NULL, &ignored);
	if (data)
		ibpm_window_report(cli, name, &window);
	else
		ibpm_warn("window %s has no report: %s", name, error.text);
	free(data);
}

static int run(const struct ibpm_cli *cli)
{
	char own[IBPM_WINDOW_NAME_SIZE];
	const char *name = ibpm_flag(cli, "name") ? ibpm_flag(cli, "name") : own;
	int status;

	if (cli->before_dashes == cli->count)
		ibpm_die(IBPM_EXIT_USAGE, "usage: ibpm run %s", ibpm_run_command.usage);
	snprintf(own, sizeof(own), "run-%" PRId64 "-%d", ibpm_wall_ns() / IBPM_SECOND,
		 (int)getpid());
	start(cli, name);
	status = run_to_end(cli->arguments + cli->before_dashes);
	ibpm_die_with_status(status);
	finish(cli, name);
	/* A reader that has had enough, such as `head`, is no failure. */
	if ((fflush(stdout) != 0 || ferror(stdout)) && errno == EPIPE)
		clearerr(stdout);
	return status;
}

const struct ibpm_command ibpm_run_command = {
	.name = "run",
	.usage = "[NODE...] -- COMMAND [ARGUMENT...]",
	.summary = "run a command within a measuring window, and report",
	.help = "The report follows the command's own output. The exit status is the command's, even if\n"
		"there can be no report.\n\n"
		"Example: ibpm run 'n[01-16]' -- mpirun ./all_reduce\n",
	.flags = (const struct ibpm_flag[]){ IBPM_WINDOW_REPORT_FLAGS,
					     { "name", 0, "NAME",
					       "keep the window under this name" },
					     { 0 } },
	.least_arguments = 1,
	.most_arguments = -1,
	.run = run,
	.is_live = true,
	.runs_a_program = true,
};
