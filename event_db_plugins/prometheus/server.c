/* SPDX-License-Identifier: BSD-2-Clause */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/util/mhd.h"
#include "page.h"
#include "server.h"

#define BLOCK_SIZE (64 << 10)
/* libmicrohttpd builds each chunk in this memory, and its default size would halve the chunks. */
#define CONNECTION_MEMORY ((size_t)2 * BLOCK_SIZE)
#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

struct query {
	struct selection selection;
	bool refused;
};

static ibpm_mhd_result send_response(struct MHD_Connection *connection, unsigned status,
				     struct MHD_Response *response, const char *type)
{
	ibpm_mhd_result result = MHD_add_response_header(response, "Content-Type", type);

	if (result == MHD_YES)
		result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static ibpm_mhd_result send_message(struct MHD_Connection *connection, unsigned status,
				    const char *message)
{
	struct MHD_Response *response = MHD_create_response_from_buffer(
		strlen(message), (void *)message, MHD_RESPMEM_PERSISTENT);

	if (!response)
		return MHD_NO;
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD_add_response_header(response, "Allow", "GET, HEAD");
	return send_response(connection, status, response, "text/plain");
}

/* `at` points just past a coding's name in Accept-Encoding, where ";q=0" refuses that coding. */
static bool has_nonzero_weight(const char *at)
{
	at += strspn(at, " \t;");
	return strncasecmp(at, "q=", 2) != 0 || strtod(at + 2, NULL) > 0;
}

static bool accepts_gzip(struct MHD_Connection *connection)
{
	const char *at =
		MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Accept-Encoding");

	for (; at && *at; at += strcspn(at, ",")) {
		size_t length;

		at += strspn(at, " \t,");
		length = strcspn(at, " \t,;");
		if (length == strlen("gzip") && strncasecmp(at, "gzip", length) == 0)
			return has_nonzero_weight(at + length);
	}
	return false;
}

static ssize_t read_page(void *page, __attribute__((unused)) uint64_t position, char *to,
			 size_t size)
{
	ssize_t length = ibpm_page_read(page, to, size);

	if (length < 0)
		return (ssize_t)MHD_CONTENT_READER_END_WITH_ERROR;
	return length ? length : (ssize_t)MHD_CONTENT_READER_END_OF_STREAM;
}

static void free_page(void *page)
{
	ibpm_page_destroy(page);
}

static ibpm_mhd_result send_metrics(struct MHD_Connection *connection, struct latest *latest,
				    const struct selection *selection)
{
	bool gzip = accepts_gzip(connection);
	struct page *page = ibpm_page_create(latest, selection, gzip);
	struct MHD_Response *response = NULL;

	if (page)
		response = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_SIZE,
							     read_page, page, free_page);
	if (!response) {
		ibpm_page_destroy(page);
		return send_message(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "out of memory\n");
	}
	if (MHD_add_response_header(response, "Vary", "Accept-Encoding") != MHD_YES ||
	    (gzip && MHD_add_response_header(response, "Content-Encoding", "gzip") != MHD_YES)) {
		MHD_destroy_response(response);
		return MHD_NO;
	}
	return send_response(connection, MHD_HTTP_OK, response, METRICS_TYPE);
}

static ibpm_mhd_result add_parameter(void *context, __attribute__((unused)) enum MHD_ValueKind kind,
				     const char *key, const char *value)
{
	struct query *query = context;

	query->refused |= ibpm_selection_add(&query->selection, key, value) < 0;
	return MHD_YES;
}

static ibpm_mhd_result answer(void *latest, struct MHD_Connection *connection, const char *path,
			      const char *method, __attribute__((unused)) const char *version,
			      __attribute__((unused)) const char *upload, size_t *upload_size,
			      void **request)
{
	struct query query = { 0 };

	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		return send_message(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "use GET\n");
	/* libmicrohttpd closes the connection if we respond in its first call for a request. */
	if (!*request) {
		*request = connection;
		return MHD_YES;
	}
	if (*upload_size)
		return MHD_NO;
	if (strcmp(path, "/metrics") != 0)
		return send_message(connection, MHD_HTTP_NOT_FOUND, "ibpm serves /metrics\n");
	MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, &query);
	if (query.refused)
		return send_message(connection, MHD_HTTP_BAD_REQUEST,
				    "the parameters and their words are\n" SELECTION_USAGE);
	return send_metrics(connection, latest, &query.selection);
}

struct MHD_Daemon *ibpm_http_start(int listener, struct latest *latest,
				   const struct server_limits *limits)
{
	struct MHD_OptionItem options[] = {
		{ MHD_OPTION_LISTEN_SOCKET, listener, NULL },
		{ MHD_OPTION_CONNECTION_LIMIT, limits->connections, NULL },
		{ MHD_OPTION_CONNECTION_TIMEOUT, limits->idle_seconds, NULL },
		{ MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY, NULL },
		{ MHD_OPTION_END, 0, NULL },
	};
	struct MHD_Daemon *server = MHD_start_daemon(
		MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL,
		NULL, answer, latest, MHD_OPTION_ARRAY, options, MHD_OPTION_END);

	/* libmicrohttpd closes the listening socket after some failures, but not all. */
	if (!server && fcntl(listener, F_GETFD) >= 0)
		close(listener);
	return server;
}

void ibpm_http_stop(struct MHD_Daemon *server)
{
	if (server)
		MHD_stop_daemon(server);
}
