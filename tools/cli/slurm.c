/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/cli/slurm.h"
#include "tools/output/buffer.h"
#include "tools/output/messages.h"

#define MOST_ID_LENGTH 32

static void check_id(const char *id)
{
	size_t digits = strspn(id, "0123456789");
	size_t more =
		id[digits] == '_' || id[digits] == '+' ? strspn(id + digits + 1, "0123456789") : 0;

	if (!digits || id[digits + (more ? more + 1 : 0)] || strlen(id) > MOST_ID_LENGTH)
		ibpm_die(IBPM_EXIT_USAGE, "--slurm %s: expected a job's ID, such as 4711 or 4711_3",
			 id);
}

/* Returns the end of a pipe that has its output. */
static int start_sacct(const char *id, pid_t *pid)
{
	const char *const words[] = { "sacct", "-j", id, "-XnP", "-o", "JobID,NodeList,Start,End",
				      NULL };
	posix_spawn_file_actions_t actions;
	int ends[2], failure;

	/* Unix times are the same in every zone, and in the hour that autumn repeats. */
	if (setenv("SLURM_TIME_FORMAT", "%s", true) < 0 || pipe2(ends, O_CLOEXEC) < 0 ||
	    posix_spawn_file_actions_init(&actions) ||
	    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO))
		ibpm_die(IBPM_EXIT_FAILED, "cannot run sacct: %s", strerror(errno));
	failure = posix_spawnp(pid, words[0], &actions, NULL, (char *const *)words, environ);
	if (failure == ENOENT)
		ibpm_die(IBPM_EXIT_FAILED, "--slurm needs Slurm's sacct, which is not in PATH");
	if (failure)
		ibpm_die(IBPM_EXIT_FAILED, "cannot run sacct: %s", strerror(failure));
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	return ends[0];
}

static char *run_sacct(const char *id)
{
	pid_t pid;
	FILE *output = ibpm_need(fdopen(start_sacct(id, &pid), "r"));
	char *answer = NULL;
	size_t room = 0;
	bool has_answer = getdelim(&answer, &room, '\0', output) > 0;
	int status = 0;

	fclose(output);
	waitpid(pid, &status, 0);
	if (status)
		ibpm_die(IBPM_EXIT_FAILED,
			 "sacct failed; without it, give the job's hosts, --since and --until");
	if (!has_answer)
		ibpm_die(IBPM_EXIT_USAGE, "sacct knows no job %s, or does not show it to you", id);
	return answer;
}

struct ibpm_slurm_job ibpm_ask_slurm(const char *id)
{
	struct ibpm_slurm_job job = { .span = { IBPM_NEVER, 0 } };
	struct ibpm_buffer hosts;
	char *answer, *rest, *line;

	check_id(id);
	rest = answer = run_sacct(id);
	ibpm_buffer_open(&hosts);
	for (unsigned rows = 0; (line = strsep(&rest, "\n")) && *line; rows++) {
		const char *name = strsep(&line, "|"), *nodes = strsep(&line, "|");
		const char *start = strsep(&line, "|"), *end = strsep(&line, "|");
		int64_t start_ns, end_ns;

		if (!end)
			ibpm_die(IBPM_EXIT_FAILED, "cannot understand sacct's answer: %s", name);
		if (strchr(name, '_') && (rows || (rest && *rest)))
			ibpm_die(IBPM_EXIT_USAGE, "job %s is an array; name one task, such as %s",
				 id, name);
		start_ns = ibpm_parse_time(start, 0);
		end_ns = ibpm_parse_time(end, 0);
		if (start_ns <= 0 || strcmp(nodes, "None assigned") == 0)
			ibpm_die(IBPM_EXIT_USAGE, "job %s has not run", id);
		fprintf(hosts.out, "%s%s", rows ? "," : "", nodes);
		job.span.since_ns = IBPM_MIN(job.span.since_ns, start_ns);
		/* Slurm cuts off the fraction of a second. */
		job.span.until_ns = IBPM_MAX(job.span.until_ns,
					     end_ns <= 0 ? IBPM_NEVER : end_ns + IBPM_SECOND);
	}
	job.hosts = ibpm_buffer_close(&hosts);
	if (!job.span.until_ns)
		ibpm_die(IBPM_EXIT_FAILED, "cannot understand sacct's answer");
	free(answer);
	return job;
}
