/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/protocol.h"
#include "common/util/text.h"
#include "common/util/units.h"
#include "tools/cli/client.h"

#define GREETING_MS 10000
#define ANSWER_MS 330000 /* the manager gives up first */
#define FETCH_MS 4000	 /* twice this is within the 10 s that Nagios allows */
#define GLANCE_MS 300
#define BUSY_TRIES 40
#define QUEUE_TRIES 1200 /* a minute */
#define BUSY_WAIT_US 50000

/* How long to wait for the manager. */
struct patience {
	long greeting_ms, answer_ms;
	int tries;
};

static const struct patience usual = { GREETING_MS, ANSWER_MS, BUSY_TRIES };
static const struct patience much = { GREETING_MS, ANSWER_MS, QUEUE_TRIES };
static const struct patience some = { FETCH_MS, FETCH_MS, BUSY_TRIES };
static const struct patience little = { GLANCE_MS, GLANCE_MS, 1 };

static void set_timeout(int fd, long ms)
{
	struct timeval limit = { .tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000 };

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
}

static int open_socket(const char *run_dir, long timeout_ms, struct ibpm_error *error)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd >= 0) {
		set_timeout(fd, timeout_ms);
		if (ibpm_socket_connect(fd, run_dir) == 0)
			return fd;
	}
	if (errno == ENOENT || errno == ECONNREFUSED)
		ibpm_fail(error, "no manager is running in %s (see --run-dir, and OpenSM's log)",
			  run_dir);
	else
		ibpm_fail_errno(error, "cannot reach the manager in %s", run_dir);
	if (fd >= 0)
		close(fd);
	return -1;
}

/* Returns NULL on failure, with errno EBUSY if the manager says to try again. */
static char *read_reply(FILE *in, size_t *size, struct ibpm_error *error)
{
	char head[64], *text = NULL;
	const char *space =
		fgets(head, sizeof(head), in) ? strchr(ibpm_text_trim(head), ' ') : NULL;
	int64_t length = space ? ibpm_parse_count(space + 1) : -1;

	if (length >= 0 && length <= IBPM_MAX_ANSWER) {
		*size = (size_t)length;
		text = ibpm_need(calloc((size_t)length + 1, 1));
		if (fread(text, 1, (size_t)length, in) != (size_t)length)
			length = -1;
		else if (strncmp(head, "ok ", 3) == 0)
			return text;
	}
	if (!text || length < 0) {
		ibpm_fail(error, ferror(in) && errno == EAGAIN
					 ? "the manager does not answer"
					 : "the manager broke off its answer");
		errno = EPROTO;
	} else {
		ibpm_fail(error, "%s", length ? text : "the manager is out of memory");
		errno = strncmp(head, "busy ", 5) == 0 ? EBUSY : EINVAL;
	}
	free(text);
	return NULL;
}

/* Closes `fd`. A failed send() is not checked, since reading the reply then reports the reason. */
static char *send_request(int fd, long timeout_ms, const char *request, size_t *size,
			  struct ibpm_error *error)
{
	FILE *in = ibpm_need(fdopen(fd, "r"));
	char greeting[32], *text;
	int saved;

	snprintf(greeting, sizeof(greeting), "ibpm 1 %d\n", IBPM_PROTOCOL_VERSION);
	send(fd, greeting, strlen(greeting), MSG_NOSIGNAL);
	text = read_reply(in, size, error);
	if (text) {
		free(text);
		send(fd, request, strlen(request), MSG_NOSIGNAL);
		set_timeout(fd, timeout_ms);
		text = read_reply(in, size, error);
	}
	saved = errno;
	fclose(in);
	errno = saved;
	return text;
}

static char *exchange(const char *run_dir, const struct patience *patience, const char *command,
		      int count, char *const *words, size_t *size, struct ibpm_error *error)
{
	char request[IBPM_MAX_REQUEST - 32] = "";
	char *answer = NULL;

	ibpm_text_append(request, sizeof(request), "%s", command);
	for (int i = 0; i < count; i++) {
		if (strpbrk(words[i], "\t\n"))
			ibpm_die(IBPM_EXIT_USAGE, "an argument may not hold a tab or a line break");
		ibpm_text_append(request, sizeof(request), "\t%s", words[i]);
	}
	ibpm_text_append(request, sizeof(request), "\n");
	if (!strchr(request, '\n'))
		ibpm_die(IBPM_EXIT_USAGE,
			 "the arguments are longer than the limit of 16,000 bytes");
	for (int tries = 0; !answer && tries < patience->tries; tries++) {
		int fd = open_socket(run_dir, patience->greeting_ms, error);

		if (fd < 0)
			break;
		answer = send_request(fd, patience->answer_ms, request, size, error);
		if (answer || errno != EBUSY)
			break;
		usleep(BUSY_WAIT_US);
	}
	return answer;
}

char *ibpm_client_try(const char *run_dir, const char *command, int count, char *const *words,
		      struct ibpm_error *error)
{
	size_t size;

	return exchange(run_dir, &usual, command, count, words, &size, error);
}

char *ibpm_client_queue(const char *run_dir, const char *command, int count, char *const *words,
			size_t *size, struct ibpm_error *error)
{
	return exchange(run_dir, &much, command, count, words, size, error);
}

void *ibpm_client_fetch(const char *run_dir, const char *command, int count, char *const *words,
			size_t *size, struct ibpm_error *error)
{
	return exchange(run_dir, &some, command, count, words, size, error);
}

char *ibpm_client_request(const char *run_dir, const char *command, int count, char *const *words,
			  size_t *size)
{
	struct ibpm_error error;
	size_t ignored;
	char *answer =
		exchange(run_dir, &usual, command, count, words, size ? size : &ignored, &error);

	if (!answer)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	return answer;
}

char *ibpm_client_ask(const struct ibpm_cli *cli)
{
	return ibpm_client_request(cli->run_dir, cli->command, cli->count, cli->arguments, NULL);
}

json_t *ibpm_client_status(const char *run_dir, bool at_a_glance, struct ibpm_error *error)
{
	size_t size;
	char *answer =
		exchange(run_dir, at_a_glance ? &little : &usual, "status", 0, NULL, &size, error);
	json_t *status = answer ? json_loads(answer, 0, NULL) : NULL;

	if (answer && !status)
		ibpm_fail(error, "the manager's status is not readable");
	free(answer);
	return status;
}

const char *ibpm_field(const json_t *object, const char *key)
{
	const char *value = json_string_value(json_object_get(object, key));

	return value ? value : "";
}

struct ibpm_long_text ibpm_status_idleness(const json_t *status)
{
	const char *state = json_string_value(json_object_get(status, "state"));
	const char *reason = json_string_value(json_object_get(status, "reason"));

	if (!state || strcmp(state, "sweeping") == 0)
		return (struct ibpm_long_text){ "" };
	return ibpm_format_state(state, reason ? reason : "");
}

bool ibpm_client_manager_runs(const char *run_dir)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	bool runs = ibpm_socket_connect(fd, run_dir) == 0 || errno == EAGAIN;

	if (fd >= 0)
		close(fd);
	return runs;
}
