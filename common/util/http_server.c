/* SPDX-License-Identifier: BSD-2-Clause */
/*
 *     FREE -> ASKING -> SERVED -> READING -> ASKING ...        ASKING or READING -> CUT -> FREE
 *
 * While the server waits for a client, the client has a time at which it becomes late. Bytes of a
 * request do not move that time. Bytes of an answer do: reading 64 kB earns 0.25 s. The latest
 * client is the first to be cut.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/util/base.h"
#include "common/util/http_server.h"
#include "common/util/cond.h"

/* Short, as a crowd of slow clients leaves the listening queue no faster than it becomes late. */
#define TIME_TO_ASK_NS (100 * IBPM_MS)
#define MOST_EARNED_NS (500 * IBPM_MS)
#define LEAST_BYTES_PER_SECOND (256 << 10)
#define WAIT_FOR_ROOM_NS (2 * IBPM_SECOND)
#define RETRY_NS (10 * IBPM_MS)
/* Connections that have been cut need places until their threads have noticed. */
#define PLACES(connections) (2 * (size_t)(connections) + 32)
#define STACK_SIZE (512 << 10)

enum state {
	FREE,
	ASKING,
	SERVED,
	READING,
	CUT
};

struct ibpm_client {
	struct ibpm_server *server;
	struct MHD_Connection *connection;
	int socket;
	enum state state;
	int64_t late_at_ns;
	size_t cost;
	const void *shared;
};

struct ibpm_server {
	struct ibpm_server_limits limits;
	struct MHD_Daemon *daemon;
	pthread_mutex_t lock; /* for the clients */
	pthread_cond_t answer_ended;
	const struct ibpm_client *end;
	struct ibpm_client clients[];
};

static unsigned count(struct ibpm_server *server, enum state state)
{
	unsigned found = 0;

	for (struct ibpm_client *client = server->clients; client < server->end; client++)
		found += client->state == state;
	return found;
}

static void cut(struct ibpm_client *client)
{
	/* Otherwise the kernel would keep megabytes of the broken answer for the client. */
	if (client->state == READING)
		setsockopt(client->socket, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = 1 },
			   sizeof(struct linger));
	shutdown(client->socket, SHUT_RDWR);
	client->state = CUT;
	client->cost = 0;
}

/* Returns false if no such client is late. */
static bool cut_latest(struct ibpm_server *server, enum state state, size_t least_cost)
{
	struct ibpm_client *latest = NULL;

	for (struct ibpm_client *client = server->clients; client < server->end; client++)
		if (client->state == state && client->cost >= least_cost &&
		    (!latest || client->late_at_ns < latest->late_at_ns))
			latest = client;
	if (!latest || latest->late_at_ns > ibpm_mono_ns())
		return false;
	cut(latest);
	return true;
}

/* Gives clients a moment to finish or to become late. Returns false once the deadline is past. */
static bool wait_a_moment(struct ibpm_server *server, int64_t deadline_ns)
{
	int64_t now = ibpm_mono_ns();
	struct timespec until = ibpm_timespec(now + RETRY_NS);

	if (now > deadline_ns)
		return false;
	pthread_cond_timedwait(&server->answer_ended, &server->lock, &until);
	return true;
}

static bool make_place(struct ibpm_server *server)
{
	unsigned asking = count(server, ASKING), reading = count(server, READING);

	/* A crowd that never finishes a request must not push out a reader on a slow line. */
	return asking + count(server, SERVED) + reading < server->limits.connections ||
	       cut_latest(server, ASKING, 0) ||
	       (reading >= asking && cut_latest(server, READING, 0));
}

/* While this waits, further connections wait in the listening queue, in their order. */
static struct ibpm_client *admit(struct ibpm_server *server, struct MHD_Connection *connection)
{
	int64_t deadline_ns = ibpm_mono_ns() + WAIT_FOR_ROOM_NS;
	struct ibpm_client *client = server->clients;
	bool has_place;

	do
		has_place = make_place(server);
	while (!has_place && wait_a_moment(server, deadline_ns));
	while (client->state != FREE) /* libmicrohttpd keeps to PLACES */
		client++;
	*client = (struct ibpm_client){
		.server = server,
		.connection = connection,
		.socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
				  ->connect_fd,
		.state = ASKING,
		.late_at_ns = ibpm_mono_ns() + TIME_TO_ASK_NS,
	};
	if (!has_place)
		cut(client);
	return client;
}

/* libmicrohttpd closes the socket only after this, so cut() never meets a reused descriptor. */
static void note_connection(void *context, struct MHD_Connection *connection, void **client,
			    enum MHD_ConnectionNotificationCode code)
{
	struct ibpm_server *server = context;

	pthread_mutex_lock(&server->lock);
	if (code == MHD_CONNECTION_NOTIFY_STARTED)
		*client = admit(server, connection);
	else if (*client)
		*(struct ibpm_client *)*client = (struct ibpm_client){ .state = FREE };
	pthread_mutex_unlock(&server->lock);
}

static struct ibpm_client *client_of(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
		->socket_context;
}

static void enter(struct ibpm_client *client, enum state state, int64_t time_allowed_ns)
{
	pthread_mutex_lock(&client->server->lock);
	if (client->state != CUT)
		client->state = state;
	client->late_at_ns = ibpm_mono_ns() + time_allowed_ns;
	if (state == ASKING) {
		client->cost = 0;
		pthread_cond_broadcast(&client->server->answer_ended);
	}
	pthread_mutex_unlock(&client->server->lock);
}

/* A client must expect that a connection is closed between requests, so it is late at once. */
static void note_end(__attribute__((unused)) void *context, struct MHD_Connection *connection,
		     __attribute__((unused)) void **request,
		     __attribute__((unused)) enum MHD_RequestTerminationCode code)
{
	enter(client_of(connection), ASKING, 0);
}

struct ibpm_client *ibpm_client_begin(struct MHD_Connection *connection)
{
	struct ibpm_client *client = client_of(connection);

	enter(client, SERVED, 0);
	return client;
}

int ibpm_client_socket(const struct ibpm_client *client)
{
	return client->socket;
}

/* Whether one of the clients before `end` pays for it. */
static bool is_paid(const struct ibpm_server *server, const void *shared,
		    const struct ibpm_client *end)
{
	for (const struct ibpm_client *client = server->clients; shared && client < end; client++)
		if (client->cost && client->shared == shared)
			return true;
	return false;
}

static bool fits(struct ibpm_server *server, size_t cost, const void *shared)
{
	for (struct ibpm_client *client = server->clients; client < server->end; client++) {
		if (client->cost && shared && client->shared == shared)
			return true;
		if (client->cost && !is_paid(server, client->shared, client))
			cost += client->cost;
	}
	return cost <= server->limits.budget;
}

bool ibpm_client_hold(struct ibpm_client *client, size_t cost, const void *shared)
{
	int64_t deadline_ns = ibpm_mono_ns() + WAIT_FOR_ROOM_NS;
	struct ibpm_server *server = client->server;
	bool has_room;

	pthread_mutex_lock(&server->lock);
	do
		has_room = fits(server, cost, shared);
	while (!has_room && (cut_latest(server, READING, 1) || wait_a_moment(server, deadline_ns)));
	client->cost = has_room ? cost : 0;
	client->shared = shared;
	pthread_mutex_unlock(&server->lock);
	return has_room;
}

ibpm_mhd_result ibpm_client_answer(struct ibpm_client *client, unsigned status,
				   struct MHD_Response *response)
{
	ibpm_mhd_result result;

	enter(client, READING, MOST_EARNED_NS);
	result = MHD_queue_response(client->connection, status, response);
	MHD_destroy_response(response);
	return result;
}

void ibpm_client_took(struct ibpm_client *client, size_t bytes)
{
	int64_t earned_ns = (int64_t)bytes * IBPM_SECOND / LEAST_BYTES_PER_SECOND;
	int64_t most_ns = ibpm_mono_ns() + MOST_EARNED_NS;

	pthread_mutex_lock(&client->server->lock);
	client->late_at_ns = IBPM_MIN(client->late_at_ns + earned_ns, most_ns);
	pthread_mutex_unlock(&client->server->lock);
}

static struct MHD_Daemon *start_daemon(struct ibpm_server *server, int listener,
				       MHD_AccessHandlerCallback handler, void *context)
{
	const struct ibpm_server_limits *limits = &server->limits;

	return MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION |
					MHD_USE_ITC,
				0, NULL, NULL, handler, context, MHD_OPTION_LISTEN_SOCKET, listener,
				MHD_OPTION_CONNECTION_LIMIT, (unsigned)PLACES(limits->connections),
				MHD_OPTION_CONNECTION_TIMEOUT, limits->idle_seconds,
				MHD_OPTION_CONNECTION_MEMORY_LIMIT, limits->buffer_size,
				MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_SIZE,
				MHD_OPTION_NOTIFY_CONNECTION, note_connection, server,
				MHD_OPTION_NOTIFY_COMPLETED, note_end, NULL, MHD_OPTION_END);
}

struct ibpm_server *ibpm_server_start(int listener, const struct ibpm_server_limits *limits,
				      MHD_AccessHandlerCallback handler, void *context)
{
	struct ibpm_server *server =
		calloc(1, sizeof(*server) + PLACES(limits->connections) * sizeof(*server->clients));

	if (server) {
		server->limits = *limits;
		server->end = server->clients + PLACES(limits->connections);
		pthread_mutex_init(&server->lock, NULL);
		ibpm_cond_init(&server->answer_ended);
		server->daemon = start_daemon(server, listener, handler, context);
		if (server->daemon)
			return server;
	}
	/* libmicrohttpd closes the listening socket after some failures, but not all. */
	if (fcntl(listener, F_GETFD) >= 0)
		close(listener);
	ibpm_server_stop(server);
	return NULL;
}

void ibpm_server_stop(struct ibpm_server *server)
{
	if (!server)
		return;
	if (server->daemon)
		MHD_stop_daemon(server->daemon);
	pthread_cond_destroy(&server->answer_ended);
	pthread_mutex_destroy(&server->lock);
	free(server);
}
