/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perfmgr/isolation/frames.h"
#include "perfmgr/isolation/spawn.h"

/*
 * `theirs` is put above descriptor 3, so that setting up the child's 0 to 3 cannot overwrite it. It
 * could be that low if this process has closed its own 0 to 2.
 */
static int make_pair(int *ours, int *theirs)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	*ours = ends[0];
	*theirs = fcntl(ends[1], F_DUPFD_CLOEXEC, IBPM_CHILD_FD + 1);
	close(ends[1]);
	return *theirs;
}

/* Not fork: that would copy the page tables of a large subnet manager, and stall it meanwhile. */
static int start(pid_t *pid, char *const *arguments, int socket, int output)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	int result = ENOMEM;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETSID);
	if (!posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) &&
	    !posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) &&
	    !posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO) &&
	    !posix_spawn_file_actions_adddup2(&actions, socket, IBPM_CHILD_FD))
		result = posix_spawn(pid, arguments[0], &actions, &attributes, arguments, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	errno = result;
	return result ? -1 : 0;
}

static void close_both(int one, int other)
{
	if (one >= 0)
		close(one);
	if (other >= 0)
		close(other);
}

int ibpm_spawn(struct ibpm_process *process, char *const *arguments, struct ibpm_error *error)
{
	int socket = -1, output = -1, result = 0;

	process->socket = process->output = -1;
	if (make_pair(&process->socket, &socket) < 0 || make_pair(&process->output, &output) < 0 ||
	    start(&process->pid, arguments, socket, output) < 0) {
		result = ibpm_fail_errno(error, "cannot run %s", arguments[0]);
		close_both(process->socket, process->output);
	}
	close_both(socket, output);
	return result;
}

int ibpm_reap(struct ibpm_process *process, int64_t wait_ns)
{
	int64_t deadline_ns = ibpm_mono_ns() + wait_ns;
	int status = 0;
	pid_t ended;

	close_both(process->socket, process->output);
	while (!(ended = waitpid(process->pid, &status, WNOHANG)) && ibpm_mono_ns() < deadline_ns)
		usleep(1000);
	if (!ended) {
		kill(process->pid, SIGKILL);
		while (waitpid(process->pid, &status, 0) < 0 && errno == EINTR)
			continue;
	}
	return status;
}
