/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/util/paths.h"
#include "perfmgr/control/server.h"
#include "perfmgr/control/session.h"
#include "perfmgr/util/thread.h"

/* Ordinary users cannot take every connection, and one user cannot take all of theirs. */
#define MAX_CLIENTS 64
#define MAX_UNPRIVILEGED 48
#define MAX_PER_USER 16
#define REQUEST_NS (5 * IBPM_SECOND)
#define HANDLING_NS (5 * IBPM_MINUTE)
#define ANSWER_NS (10 * IBPM_SECOND)
/* When all connections are taken, a client with no whole request after this long is dropped. */
#define CROWDED_REQUEST_NS (100 * IBPM_MS)
#define HANDLER_POLL_MS 2

struct client {
	int fd;
	int64_t since_ns; /* when it connected, or when its answer was ready */
	struct ibpm_session session;
};

struct ibpm_server {
	struct ibpm_handler handler;
	pthread_t thread;
	int wake;
	int listener;
	int64_t accept_after_ns;
	atomic_int next_listener;
	atomic_bool stopping;
	bool crowded; /* when this round began */
	unsigned count;
	struct client *clients[MAX_CLIENTS];
};

static bool is_in_our_group(int fd, const struct ucred *peer)
{
	gid_t groups[1024];
	socklen_t size = sizeof(groups);

	if (peer->gid == getegid())
		return true;
	if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) < 0)
		return false;
	for (size_t i = 0; i < size / sizeof(gid_t); i++)
		if (groups[i] == getegid())
			return true;
	return false;
}

static void identify(struct client *client)
{
	struct ibpm_control_request *request = &client->session.request;
	struct ucred peer;
	socklen_t size = sizeof(peer);

	request->uid = (uid_t)-1;
	if (getsockopt(client->fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
		return;
	request->uid = peer.uid;
	request->pid = peer.pid;
	request->privileged =
		peer.uid == 0 || peer.uid == geteuid() || is_in_our_group(client->fd, &peer);
}

static bool is_within_share(const struct ibpm_server *server,
			    const struct ibpm_control_request *request)
{
	unsigned unprivileged = 0, same_user = 0;

	for (unsigned i = 0; i < server->count; i++) {
		const struct ibpm_control_request *other = &server->clients[i]->session.request;

		unprivileged += !other->privileged;
		same_user += other->uid == request->uid;
	}
	return request->privileged || (unprivileged < MAX_UNPRIVILEGED && same_user < MAX_PER_USER);
}

/* send_output(), receive_input() and serve() return false when the client should be closed. */
static bool send_output(struct client *client)
{
	struct iovec parts[2];
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };

	while (ibpm_session_output(&client->session, parts)) {
		ssize_t sent = sendmsg(client->fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT);

		if (sent < 0)
			return errno == EAGAIN || errno == EINTR;
		client->session.sent += (size_t)sent;
	}
	return client->session.stage != IBPM_SESSION_ANSWERED;
}

static bool receive_input(struct client *client)
{
	struct ibpm_session *session = &client->session;
	ssize_t got = recv(client->fd, session->input + session->received,
			   sizeof(session->input) - session->received, MSG_DONTWAIT);

	if (got <= 0)
		return got < 0 && (errno == EAGAIN || errno == EINTR);
	session->received += (size_t)got;
	ibpm_session_parse(session);
	return true;
}

static size_t unread_bytes(const struct ibpm_server *server)
{
	size_t bytes = 0;

	for (unsigned i = 0; i < server->count; i++)
		bytes += server->clients[i]->session.request.length;
	return bytes;
}

static bool serve(struct ibpm_server *server, struct client *client, short events, int64_t now)
{
	struct ibpm_session *session = &client->session;
	int64_t waited_ns = now - client->since_ns;
	bool was_answered = session->stage == IBPM_SESSION_ANSWERED;

	if (session->stage < IBPM_SESSION_HANDLING) {
		if (events && !receive_input(client))
			return false;
		if (session->stage < IBPM_SESSION_HANDLING && waited_ns > REQUEST_NS)
			ibpm_session_refuse(session, "error", "no whole request came within 5 s");
		else if (session->stage < IBPM_SESSION_HANDLING && server->crowded &&
			 waited_ns > CROWDED_REQUEST_NS)
			ibpm_session_refuse(session, "busy", "too many clients: the limit is 64");
	}
	if (session->stage == IBPM_SESSION_HANDLING) {
		session->request.may_be_large = unread_bytes(server) < IBPM_MAX_ANSWER;
		if (server->handler.handle(server->handler.context, &session->request))
			ibpm_session_answer(session);
		else if (events & (POLLHUP | POLLERR))
			return false;
		else if (waited_ns > HANDLING_NS)
			ibpm_session_refuse(session, "error",
					    "the request took more than 5 minutes");
	}
	if (!was_answered && session->stage == IBPM_SESSION_ANSWERED)
		client->since_ns = now;
	return send_output(client) && !(was_answered && waited_ns > ANSWER_NS);
}

static void dismiss(struct ibpm_server *server, struct client *client)
{
	server->handler.release(server->handler.context, &client->session.request);
	free(client->session.request.answer);
	close(client->fd);
	free(client);
}

static void accept_client(struct ibpm_server *server, int64_t now)
{
	/* cppcheck-suppress nullPointer ; the address is optional */
	int fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct client *client = fd >= 0 ? calloc(1, sizeof(*client)) : NULL;

	if (!client) {
		if (fd >= 0)
			close(fd);
		server->accept_after_ns = now + 50 * IBPM_MS; /* out of descriptors or memory */
		return;
	}
	client->fd = fd;
	client->since_ns = now;
	identify(client);
	if (is_within_share(server, &client->session.request)) {
		server->clients[server->count++] = client;
		return;
	}
	ibpm_session_refuse(&client->session, "busy",
			    "too many clients: the limit is 16 for a user, and 48 for all users");
	send_output(client);
	dismiss(server, client);
}

/* Returns how long to wait, in milliseconds. */
static int prepare_poll(struct ibpm_server *server, struct pollfd *fds)
{
	bool accepting = server->count < MAX_CLIENTS && ibpm_mono_ns() >= server->accept_after_ns;
	int listener = atomic_exchange(&server->next_listener, -1);
	int wait_ms = server->count || !accepting ? 50 : -1;

	if (listener >= 0) {
		if (server->listener >= 0)
			close(server->listener);
		server->listener = listener;
	}
	fds[0] = (struct pollfd){ server->wake, POLLIN, 0 };
	fds[1] = (struct pollfd){ accepting ? server->listener : -1, POLLIN, 0 };
	for (unsigned i = 0; i < server->count; i++) {
		const struct client *client = server->clients[i];

		fds[2 + i] = (struct pollfd){ client->fd, POLLIN, 0 };
		if (client->session.stage == IBPM_SESSION_ANSWERED) {
			fds[2 + i].events = POLLOUT;
		} else if (client->session.stage == IBPM_SESSION_HANDLING) {
			fds[2 + i].events = 0;
			wait_ms = HANDLER_POLL_MS;
		}
	}
	return wait_ms;
}

/* Oldest first: a plugin takes one command at a time, and newcomers must not starve the rest. */
static void serve_all(struct ibpm_server *server, const struct pollfd *fds)
{
	server->crowded = server->count == MAX_CLIENTS;
	for (unsigned i = 0; i < server->count; fds++) {
		if (serve(server, server->clients[i], fds->revents, ibpm_mono_ns())) {
			i++;
			continue;
		}
		dismiss(server, server->clients[i]);
		server->count--;
		for (unsigned later = i; later < server->count; later++)
			server->clients[later] = server->clients[later + 1];
	}
}

static void *run(void *argument)
{
	struct ibpm_server *server = argument;
	struct pollfd fds[2 + MAX_CLIENTS];

	while (!atomic_load(&server->stopping)) {
		int wait_ms = prepare_poll(server, fds);
		eventfd_t ignored;

		poll(fds, 2 + server->count, wait_ms);
		if (fds[0].revents)
			eventfd_read(server->wake, &ignored);
		serve_all(server, fds + 2);
		if (fds[1].revents)
			accept_client(server, ibpm_mono_ns());
	}
	return NULL;
}

struct ibpm_server *ibpm_server_start(const struct ibpm_handler *handler, struct ibpm_error *error)
{
	struct ibpm_server *server = calloc(1, sizeof(*server));

	if (!server) {
		ibpm_fail(error, "out of memory");
		return NULL;
	}
	server->handler = *handler;
	server->listener = -1;
	atomic_init(&server->next_listener, -1);
	server->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (server->wake < 0)
		ibpm_fail_errno(error, "cannot start the control thread");
	else if (ibpm_thread_start(&server->thread, "control", run, server, error) == 0)
		return server;
	else
		close(server->wake);
	free(server);
	return NULL;
}

void ibpm_server_stop(struct ibpm_server *server)
{
	if (!server)
		return;
	atomic_store(&server->stopping, true);
	eventfd_write(server->wake, 1);
	pthread_join(server->thread, NULL);
	for (unsigned i = 0; i < server->count; i++) {
		if (server->clients[i]->session.stage != IBPM_SESSION_ANSWERED)
			ibpm_session_refuse(&server->clients[i]->session, "error",
					    "the manager is stopping");
		send_output(server->clients[i]);
		dismiss(server, server->clients[i]);
	}
	if (server->listener >= 0)
		close(server->listener);
	if (server->next_listener >= 0)
		close(server->next_listener);
	close(server->wake);
	free(server);
}

void ibpm_server_unlink(const char *run_dir)
{
	struct ibpm_error ignored;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/" IBPM_SOCKET_FILE, run_dir);
	ibpm_unlink(path, &ignored);
}

/* Anybody may connect; what each may ask is decided by the peer's credentials. */
static int open_listener(const char *run_dir, struct ibpm_error *error)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return ibpm_fail(error, "%s", strerror(errno));
	if (ibpm_socket_bind(fd, run_dir, error) == 0) {
		if (listen(fd, SOMAXCONN) == 0)
			return fd;
		ibpm_fail(error, "%s", strerror(errno));
	}
	close(fd);
	return -1;
}

int ibpm_server_listen(struct ibpm_server *server, const char *run_dir, struct ibpm_error *error)
{
	int fd = open_listener(run_dir, error);

	if (fd < 0)
		return ibpm_fail_because(error, "cannot listen on %s/" IBPM_SOCKET_FILE, run_dir);
	fd = atomic_exchange(&server->next_listener, fd);
	if (fd >= 0)
		close(fd);
	eventfd_write(server->wake, 1);
	return 0;
}
