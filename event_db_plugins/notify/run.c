/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/util/files.h"
#include "common/util/text.h"
#include "common/util/units.h"
#include "run.h"

#define PATH "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define POLL_MS 10
/* Each round kills one generation of what the program has left behind. */
#define KILL_ROUNDS 100
/* The plugin's process has only a few descriptors. */
#define DESCRIPTORS 256

static volatile sig_atomic_t is_cancelled;

static void cancel(__attribute__((unused)) int signal_number)
{
	is_cancelled = 1;
}

/* A file, not a pipe, so that a program which reads nothing cannot block its writer. */
static int make_input(const struct notice *notice)
{
	int fd = memfd_create("incident", MFD_CLOEXEC);

	if (fd >= 0 &&
	    json_dumpfd(notice->incident, fd, JSON_COMPACT | JSON_REAL_PRECISION(16)) == 0 &&
	    ibpm_write_all(fd, "\n", 1) == 0 && lseek(fd, 0, SEEK_SET) == 0)
		return fd;
	ibpm_close(fd);
	return -1;
}

/* OpenSM's environment is no business of the program's. Returns 0 or an errno. */
static int spawn(pid_t *pid, const struct program *program, int input, int output)
{
	/* cppcheck-suppress getpwuidCalled ; there is only one thread */
	const struct passwd *user = getpwuid(geteuid());
	char home[PATH_MAX], run_dir[PATH_MAX];
	char *const arguments[] = { (char *)program->path, NULL };
	char *const environment[] = { PATH, "LANG=C.UTF-8", home, run_dir, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t all;

	snprintf(home, sizeof(home), "HOME=%s", user ? user->pw_dir : "/");
	snprintf(run_dir, sizeof(run_dir), "IBPM_RUN_DIR=%s", program->run_dir);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&actions);
	if (chdir("/") < 0 || posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) ||
	    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ||
	    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO))
		return ENOMEM;
	return posix_spawn(pid, program->path, &actions, &attributes, arguments, environment);
}

/* Keeps the last line that the program has printed. False if there is no more for now. */
static bool read_output(struct pollfd *output, int wait_ms, char *last_line, size_t size)
{
	char bytes[4096], *line;
	ssize_t got;

	if (poll(output, 1, wait_ms) <= 0)
		return false;
	got = read(output->fd, bytes, sizeof(bytes) - 1);
	if (got <= 0) {
		output->fd = -1;
		return false;
	}
	bytes[got] = '\0';
	line = ibpm_text_trim(bytes);
	if (strrchr(line, '\n'))
		line = strrchr(line, '\n') + 1;
	if (*line)
		ibpm_text_clean(last_line, size, line, strlen(line));
	return true;
}

/* As a subreaper, the supervisor inherits even those that have left the program's group. */
static void kill_descendants(pid_t program)
{
	char path[64], pids[4096];

	kill(-program, SIGKILL);
	snprintf(path, sizeof(path), "/proc/self/task/%d/children", (int)getpid());
	for (int round = 0; round < KILL_ROUNDS; round++) {
		int fd = open(path, O_RDONLY | O_CLOEXEC);
		ssize_t got = fd < 0 ? 0 : read(fd, pids, sizeof(pids) - 1);
		pid_t ended;

		ibpm_close(fd);
		pids[IBPM_MAX(got, 0)] = '\0';
		/* Each ends with a space, so one that the buffer has cut short is left out. */
		for (char *at = pids, *end; (end = strchr(at, ' ')); at = end + 1)
			kill((pid_t)strtol(at, NULL, 10), SIGKILL);
		while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
			continue;
		if (ended < 0)
			return;
		usleep(POLL_MS * 1000);
	}
}

static int watch(pid_t pid, int output_fd, int64_t timeout_ns, struct ibpm_error *error)
{
	int64_t deadline_ns = ibpm_mono_ns() + timeout_ns;
	struct pollfd output = { output_fd, POLLIN, 0 };
	char last_line[200] = "";
	int status = 0;
	pid_t ended;

	while (!(ended = waitpid(pid, &status, WNOHANG)) && !is_cancelled &&
	       ibpm_mono_ns() < deadline_ns)
		read_output(&output, output.fd < 0 ? 1 : POLL_MS, last_line, sizeof(last_line));
	/* A program that succeeds may leave something running, such as a mailer's queue run. */
	if (ended > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 0)
		return 0;
	kill_descendants(pid);
	for (int i = 0; i < 32 && read_output(&output, 0, last_line, sizeof(last_line)); i++)
		continue;
	if (ended <= 0)
		ibpm_fail(error, "it was killed after %s (notify.timeout)",
			  ibpm_format_duration(timeout_ns).text);
	else if (WIFSIGNALED(status))
		ibpm_fail(error, "it died of signal %d", WTERMSIG(status));
	else
		ibpm_fail(error, "it exited with status %d", WEXITSTATUS(status));
	return *last_line ? ibpm_fail(error, "%s: %s", error->text, last_line) : -1;
}

static int run_program(const struct program *program, const struct notice *notice,
		       struct ibpm_error *error)
{
	int input = make_input(notice), output[2];
	pid_t pid = 0;

	if (input < 0 || pipe2(output, O_CLOEXEC) < 0)
		return ibpm_fail_errno(error, "cannot prepare its input and output");
	errno = spawn(&pid, program, input, output[1]);
	if (errno)
		return ibpm_fail_errno(error, "user %u cannot run %s", (unsigned)geteuid(),
				       program->path);
	close(output[1]);
	return watch(pid, output[0], program->timeout_ns, error);
}

static _Noreturn void supervise(const struct program *program, const struct notice *notice,
				int backlog_fd, int report)
{
	struct ibpm_error error;

	sigaction(SIGTERM, &(struct sigaction){ .sa_handler = cancel }, NULL);
	backlog_lock_for_run(backlog_fd);
	/* Or the manager's socket would stay open when the plugin dies. */
	for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS; fd++)
		if (fd != backlog_fd && fd != report)
			close(fd);
	prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
	if (run_program(program, notice, &error) == 0) {
		backlog_note_delivered(backlog_fd, notice->stamp);
		_exit(EXIT_SUCCESS);
	}
	ibpm_write_all(report, error.text, strlen(error.text));
	_exit(EXIT_FAILURE);
}

int run_start(struct run *run, const struct program *program, const struct backlog *backlog,
	      const struct notice *notice, struct ibpm_error *error)
{
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return ibpm_fail_errno(error, "cannot make a pipe");
	pid = fork();
	if (pid == 0)
		supervise(program, notice, backlog->fd, ends[1]);
	ibpm_close(ends[1]);
	if (pid < 0) {
		ibpm_close(ends[0]);
		return ibpm_fail_errno(error, "cannot start a process");
	}
	*run = (struct run){ pid, ends[0], notice->stamp };
	return 0;
}

int run_wait(struct run *run, int64_t wait_ns, struct ibpm_error *error)
{
	struct pollfd report = { run->report, POLLIN, 0 };
	char cause[sizeof(error->text)] = "";
	int status = -1;

	if (poll(&report, 1, (int)(IBPM_MAX(wait_ns, 0) / IBPM_MS)) <= 0)
		return 0;
	if (read(run->report, cause, sizeof(cause) - 1) <= 0)
		snprintf(cause, sizeof(cause), "its supervisor was killed");
	while (waitpid(run->supervisor, &status, 0) < 0 && errno == EINTR)
		continue;
	close(run->report);
	run->supervisor = 0;
	return status == 0 ? 1 : ibpm_fail(error, "%s", cause);
}

void run_cancel(const struct run *run)
{
	kill(run->supervisor, SIGTERM);
}
