/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * An HTTP server with a thread for each connection, whose slow clients cannot shut others out.
 * A client may be as slow as it likes until another needs its place or its memory. Then it is
 * disconnected, so every answer must have a length or chunks, for the client to see the cut.
 */
#ifndef IBPM_UTIL_HTTP_SERVER_H
#define IBPM_UTIL_HTTP_SERVER_H

#include <stdbool.h>

#include "common/util/mhd.h"

struct ibpm_server_limits {
	unsigned connections;
	unsigned idle_seconds;
	size_t buffer_size; /* libmicrohttpd's, for each connection */
	size_t budget;	    /* what all answers may hold together, in any unit */
};

/* Takes ownership of the listening socket, even on failure. */
struct ibpm_server *ibpm_server_start(int listener, const struct ibpm_server_limits *limits,
				      MHD_AccessHandlerCallback handler, void *context);
void ibpm_server_stop(struct ibpm_server *server);

/* The rest is for a connection's own thread. */

/* Call once the whole request is there. The client is safe until its answer is queued. */
struct ibpm_client *ibpm_client_begin(struct MHD_Connection *connection);
int ibpm_client_socket(const struct ibpm_client *client);
/*
 * Takes `cost` from the budget until the answer has been sent. Answers that hold the same `shared`
 * thing pay once. Returns false if no room could be made in time.
 */
bool ibpm_client_hold(struct ibpm_client *client, size_t cost, const void *shared);
/* Queues the response, and destroys it in any case. */
ibpm_mhd_result ibpm_client_answer(struct ibpm_client *client, unsigned status,
				   struct MHD_Response *response);
/* Call as the answer's bytes are handed over. */
void ibpm_client_took(struct ibpm_client *client, size_t bytes);

#endif
