/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Each worker keeps a view of the fabric, which is large and slow to load. So requests queue for
 * the two standing workers, and a further one is started only while all have slow queries. The last
 * worker is kept for /api/status, by which the pages tell that the server is there.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/util/cond.h"
#include "tools/dashboard/server/pool.h"
#include "tools/output/messages.h"

#define STANDING_WORKERS 2
#define QUERY_WORKERS 4
#define STATUS_WORKER QUERY_WORKERS
/* Until then a query is left to finish even if its client has gone, which saves the view. */
#define SLOW_NS (500 * IBPM_MS)
/* A little over the API's own limit, at which SQLite stops and the worker survives. */
#define TIME_LIMIT_NS (5500 * IBPM_MS)
#define QUEUE_TIME_LIMIT_NS (10 * IBPM_SECOND)
/* These leave connections free for the files. */
#define MAX_WAITING 64
#define MAX_WAITING_WITH_STATUS 96
#define CHECK_MS 50
/* A small answer is never refused, and the largest leaves room for those of the pages. */
#define SMALL_ANSWER (256 << 10)
#define MOST_COST ((size_t)IBPM_ANSWERS_BUDGET / 4 * 3)

/* While it is busy, `pid` and `socket` belong to the thread that took it. */
struct worker {
	pid_t pid; /* 0 if it is not running */
	int socket;
	bool busy;
	int64_t taken_ns;
};

struct job {
	TAILQ_ENTRY(job) link;
	struct ibpm_client *client;
	bool is_status;
	int64_t asked_ns;
	struct ibpm_error *error;
};

struct ibpm_pool {
	const struct ibpm_api *api;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	TAILQ_HEAD(jobs, job) queue; /* a request for the status waits beside it */
	unsigned waiting;
	struct worker workers[QUERY_WORKERS + 1];
};

static bool has_event(int socket, short event, int wait_ms)
{
	return poll(&(struct pollfd){ .fd = socket, .events = event }, 1, wait_ms) > 0;
}

static int spawn(const struct ibpm_api *api, int socket, pid_t *pid)
{
	const char *words[] = { IBPM_WORKER_NAME,
				"serve",
				"--db",
				api->database,
				"--windows",
				api->windows,
				*api->baseline ? "--baseline" : NULL,
				api->baseline,
				NULL };
	posix_spawn_file_actions_t actions;
	int fault;

	posix_spawn_file_actions_init(&actions);
	fault = posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
	/* This path is the server's own program, even after an upgrade has replaced the file. */
	if (!fault)
		fault = posix_spawn(pid, "/proc/self/exe", &actions, NULL, (char **)words, environ);
	posix_spawn_file_actions_destroy(&actions);
	return fault;
}

static int start(const struct ibpm_pool *pool, struct worker *worker, struct ibpm_error *error)
{
	const size_t empty_request = 0;
	int ends[2], fault;
	pid_t pid = 0;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return ibpm_fail_errno(error, "cannot start a process for queries");
	fault = spawn(pool->api, ends[1], &pid);
	close(ends[1]);
	if (fault) {
		close(ends[0]);
		errno = fault;
		return ibpm_fail_errno(error, "cannot start a process for queries");
	}
	worker->pid = pid;
	worker->socket = ends[0];
	if (worker < pool->workers + STANDING_WORKERS)
		send(worker->socket, &empty_request, sizeof(empty_request), MSG_NOSIGNAL);
	return 0;
}

static void kill_worker(struct worker *worker)
{
	int status = 0;

	kill(worker->pid, SIGKILL);
	waitpid(worker->pid, &status, 0);
	if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
		ibpm_warn("a process for queries died of signal %d", WTERMSIG(status));
	close(worker->socket);
	worker->pid = 0;
}

static bool is_abandoned(const struct job *job)
{
	return ibpm_mono_ns() - job->asked_ns > SLOW_NS &&
	       has_event(ibpm_client_socket(job->client), POLLRDHUP, 0);
}

/* Returns NULL if the job has to wait. */
static struct worker *choose(struct ibpm_pool *pool, const struct job *job)
{
	struct worker *workers = pool->workers, *unused = NULL;
	bool all_slow = true;

	if (!job->is_status && job != TAILQ_FIRST(&pool->queue))
		return NULL;
	for (struct worker *worker = workers; worker < workers + QUERY_WORKERS; worker++) {
		if (worker->busy)
			all_slow &= ibpm_mono_ns() - worker->taken_ns > SLOW_NS;
		else if (worker->pid || worker < workers + STANDING_WORKERS)
			return worker;
		else
			unused = worker;
	}
	if (job->is_status)
		return workers[STATUS_WORKER].busy ? NULL : &workers[STATUS_WORKER];
	return all_slow ? unused : NULL;
}

static struct worker *take(struct ibpm_pool *pool, struct job *job)
{
	const bool queues = !job->is_status;
	struct worker *worker;
	bool may_wait;

	pthread_mutex_lock(&pool->lock);
	if (queues)
		TAILQ_INSERT_TAIL(&pool->queue, job, link);
	may_wait = ++pool->waiting <= (queues ? MAX_WAITING : MAX_WAITING_WITH_STATUS);
	while (!(worker = choose(pool, job)) && may_wait && !is_abandoned(job) &&
	       ibpm_mono_ns() - job->asked_ns < QUEUE_TIME_LIMIT_NS) {
		struct timespec until = ibpm_timespec(ibpm_mono_ns() + CHECK_MS * IBPM_MS);

		pthread_cond_timedwait(&pool->changed, &pool->lock, &until);
	}
	if (worker) {
		worker->busy = true;
		worker->taken_ns = ibpm_mono_ns();
	}
	if (queues)
		TAILQ_REMOVE(&pool->queue, job, link);
	pool->waiting--;
	pthread_cond_broadcast(&pool->changed);
	pthread_mutex_unlock(&pool->lock);
	return worker;
}

static void give_back(struct ibpm_pool *pool, struct worker *worker)
{
	bool is_standing = worker < pool->workers + STANDING_WORKERS;
	struct worker spare = { 0 };
	struct ibpm_error ignored; /* the next request tries again */

	if (is_standing && !worker->pid)
		start(pool, worker, &ignored);
	pthread_mutex_lock(&pool->lock);
	worker->busy = false;
	if (!is_standing && worker != &pool->workers[STATUS_WORKER] && TAILQ_EMPTY(&pool->queue)) {
		spare = *worker;
		worker->pid = 0;
	}
	pthread_cond_broadcast(&pool->changed);
	pthread_mutex_unlock(&pool->lock);
	if (spare.pid)
		kill_worker(&spare);
}

static int fail_as_ended(const struct job *job)
{
	return ibpm_fail(job->error, "the query's process ended early, perhaps for lack of memory");
}

static int receive(const struct worker *worker, const struct job *job, void *to, size_t size)
{
	int64_t deadline_ns = ibpm_mono_ns() + TIME_LIMIT_NS;

	for (size_t done = 0; done < size;) {
		if (has_event(worker->socket, POLLIN, CHECK_MS)) {
			ssize_t got = read(worker->socket, (char *)to + done, size - done);

			if (got <= 0)
				return fail_as_ended(job);
			done += (size_t)got;
		} else if (is_abandoned(job)) {
			return ibpm_fail(job->error, "the client has closed its connection");
		} else if (ibpm_mono_ns() > deadline_ns) {
			return ibpm_fail(
				job->error,
				"the query took more than 5 s; choose a shorter time or fewer nodes");
		}
	}
	return 0;
}

static int skip(const struct worker *worker, const struct job *job, size_t size)
{
	char block[32 << 10];

	for (size_t done = 0; done < size; done += sizeof(block))
		if (receive(worker, job, block, IBPM_MIN(size - done, sizeof(block))) < 0)
			return -1;
	return 0;
}

static int receive_body(const struct worker *worker, const struct job *job,
			struct ibpm_worker_answer *answer, char **body)
{
	size_t size = answer->size;
	bool has_room = size <= SMALL_ANSWER ||
			ibpm_client_hold(job->client, IBPM_MIN(size, MOST_COST), NULL);

	*body = has_room ? malloc(size + 1) : NULL;
	if (*body)
		return receive(worker, job, *body, size);
	answer->status = MHD_HTTP_SERVICE_UNAVAILABLE;
	ibpm_fail(job->error, has_room ? "out of memory"
				       : "the server is sending other large answers; try again");
	return skip(worker, job, size);
}

/* Returns -1 if the worker is of no further use. */
static int exchange(const struct worker *worker, const struct job *job,
		    const struct ibpm_worker_request *request, struct ibpm_worker_answer *answer,
		    char **body)
{
	size_t size = offsetof(struct ibpm_worker_request, text) + request->size;

	/* The socket has room for a whole request. */
	if (send(worker->socket, request, size, MSG_NOSIGNAL | MSG_DONTWAIT) != (ssize_t)size)
		return fail_as_ended(job);
	if (receive(worker, job, answer, sizeof(*answer)) < 0)
		return -1;
	return answer->status == MHD_HTTP_OK ? receive_body(worker, job, answer, body) : 0;
}

char *ibpm_pool_ask(struct ibpm_pool *pool, struct ibpm_client *client,
		    const struct ibpm_worker_request *request, struct ibpm_worker_answer *answer)
{
	struct job job = {
		.client = client,
		.is_status = strcmp(request->text, "status") == 0,
		.asked_ns = ibpm_mono_ns(),
		.error = &answer->error,
	};
	struct worker *worker = take(pool, &job);
	char *body = NULL;

	answer->status = MHD_HTTP_SERVICE_UNAVAILABLE;
	if (!worker) {
		ibpm_fail(job.error, "the server is busy with other queries; try again");
		return NULL;
	}
	if (worker->pid && has_event(worker->socket, POLLIN, 0)) /* it died while it was idle */
		kill_worker(worker);
	if ((worker->pid || start(pool, worker, job.error) == 0) &&
	    exchange(worker, &job, request, answer, &body) < 0) {
		kill_worker(worker);
		free(body);
		body = NULL;
		answer->status = MHD_HTTP_SERVICE_UNAVAILABLE;
	}
	give_back(pool, worker);
	return body;
}

struct ibpm_pool *ibpm_pool_create(const struct ibpm_api *api, struct ibpm_error *error)
{
	struct ibpm_pool *pool = ibpm_need(calloc(1, sizeof(*pool)));

	pool->api = api;
	pthread_mutex_init(&pool->lock, NULL);
	ibpm_cond_init(&pool->changed);
	TAILQ_INIT(&pool->queue);
	for (int i = 0; i < STANDING_WORKERS; i++) {
		if (start(pool, &pool->workers[i], error) < 0) {
			ibpm_pool_destroy(pool);
			return NULL;
		}
	}
	return pool;
}

/* Idle workers get time to exit by themselves, which is when a sanitizer looks for leaks. */
void ibpm_pool_destroy(struct ibpm_pool *pool)
{
	if (!pool)
		return;
	for (int i = 0; i <= STATUS_WORKER; i++) {
		struct worker *worker = &pool->workers[i];

		if (!worker->pid)
			continue;
		shutdown(worker->socket, SHUT_WR);
		has_event(worker->socket, POLLIN, TIME_LIMIT_NS / IBPM_MS);
		kill_worker(worker);
	}
	pthread_cond_destroy(&pool->changed);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}
