/* SPDX-License-Identifier: BSD-2-Clause */
/* The control socket: one thread that never blocks on a client. */
#ifndef IBPM_SERVER_H
#define IBPM_SERVER_H

#include <sys/types.h>

#include "common/protocol.h"

struct ibpm_server;

struct ibpm_control_request {
	int count;
	char *words[IBPM_MAX_WORDS];
	uid_t uid;
	bool privileged; /* root, or of the manager's user or group */
	/* False while other clients' unread answers take up all the memory allowed for answers. */
	bool may_be_large;

	/* The handler's state between calls; zero at first. */
	uint64_t ticket;
	uint64_t second_ticket;
	uint64_t third_ticket;
	void *pending;

	bool failed;
	char *answer; /* for free() */
	size_t length;
};

struct ibpm_handler {
	/* Must not block. Called again every few milliseconds until it returns true. */
	bool (*handle)(void *context, struct ibpm_control_request *request);
	/* When a request is over, or its client has gone. */
	void (*release)(void *context, struct ibpm_control_request *request);
	void *context;
};

struct ibpm_server *ibpm_server_start(const struct ibpm_handler *handler, struct ibpm_error *error);
void ibpm_server_stop(struct ibpm_server *server);

/* Moves the socket to `run_dir`; connected clients stay. The caller holds the folder's lock. */
int ibpm_server_listen(struct ibpm_server *server, const char *run_dir, struct ibpm_error *error);
/* Removes the socket file. Call it before giving up the folder's lock. */
void ibpm_server_unlink(const char *run_dir);

/* For handlers; both return true. */
IBPM_PRINTF(2)
bool ibpm_control_fail(struct ibpm_control_request *request, const char *format, ...);
bool ibpm_control_answer(struct ibpm_control_request *request, char *answer);

#endif
