/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "page.h"
#include "server.h"

#define BLOCK_SIZE (64 << 10)
/* libmicrohttpd builds each chunk in this memory, and its default size would halve the chunks. */
#define CONNECTION_MEMORY ((size_t)2 * BLOCK_SIZE)
/* A scrape keeps its sweep in memory until it ends: about 60 MB at 70,000 ports. */
#define MAX_SWEEPS_HELD 3
#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

struct query {
	struct selection selection;
	bool refused;
};

struct scrape {
	struct ibpm_client *client;
	struct page *page;
};

static ibpm_mhd_result send_response(struct ibpm_client *client, unsigned status,
				     struct MHD_Response *response, const char *type)
{
	if (MHD_add_response_header(response, "Content-Type", type) == MHD_YES)
		return ibpm_client_answer(client, status, response);
	MHD_destroy_response(response);
	return MHD_NO;
}

static ibpm_mhd_result send_message(struct ibpm_client *client, unsigned status,
				    const char *message)
{
	struct MHD_Response *response = MHD_create_response_from_buffer(
		strlen(message), (void *)message, MHD_RESPMEM_PERSISTENT);

	if (!response)
		return MHD_NO;
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD_add_response_header(response, "Allow", "GET, HEAD");
	return send_response(client, status, response, "text/plain");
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

/*
 * Without chunks, only the connection's end would mark the page's, and a cut page would look whole.
 * HTTP/1.0, which nginx speaks, has none; old versions of libmicrohttpd use none before a close.
 */
static bool gets_chunks(struct MHD_Connection *connection, const char *version)
{
	const char *wish = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Connection");

	return strcmp(version, MHD_HTTP_VERSION_1_1) == 0 &&
	       (!wish || strcasecmp(wish, "keep-alive") == 0);
}

static ssize_t read_page(void *context, __attribute__((unused)) uint64_t position, char *to,
			 size_t size)
{
	const struct scrape *scrape = context;
	ssize_t length = ibpm_page_read(scrape->page, to, size);

	if (length < 0)
		return (ssize_t)MHD_CONTENT_READER_END_WITH_ERROR;
	ibpm_client_took(scrape->client, (size_t)length);
	return length ? length : (ssize_t)MHD_CONTENT_READER_END_OF_STREAM;
}

static void free_scrape(void *scrape)
{
	ibpm_page_destroy(((struct scrape *)scrape)->page);
	free(scrape);
}

/* On success, the response owns the page. */
static struct MHD_Response *create_response(struct ibpm_client *client, struct page *page,
					    bool needs_length)
{
	ssize_t length = needs_length ? ibpm_page_measure(page) : 0;
	struct scrape *scrape = length < 0 ? NULL : malloc(sizeof(*scrape));
	struct MHD_Response *response;

	if (!scrape)
		return NULL;
	*scrape = (struct scrape){ client, page };
	response = MHD_create_response_from_callback(needs_length ? (uint64_t)length
								  : MHD_SIZE_UNKNOWN,
						     BLOCK_SIZE, read_page, scrape, free_scrape);
	if (!response)
		free(scrape);
	return response;
}

static ibpm_mhd_result send_metrics(struct ibpm_client *client, struct page *page, bool gzip,
				    bool chunks)
{
	struct MHD_Response *response;

	if (page &&
	    !ibpm_client_hold(client, ibpm_page_sweep(page) != NULL, ibpm_page_sweep(page))) {
		ibpm_page_destroy(page);
		return send_message(client, MHD_HTTP_SERVICE_UNAVAILABLE,
				    "scrapes of earlier sweeps are still running; try again\n");
	}
	/* gzip marks its own end. */
	response = page ? create_response(client, page, !chunks && !gzip) : NULL;
	if (!response) {
		ibpm_page_destroy(page);
		return send_message(client, MHD_HTTP_SERVICE_UNAVAILABLE, "out of memory\n");
	}
	if (MHD_add_response_header(response, "Vary", "Accept-Encoding") != MHD_YES ||
	    (gzip && MHD_add_response_header(response, "Content-Encoding", "gzip") != MHD_YES)) {
		MHD_destroy_response(response);
		return MHD_NO;
	}
	return send_response(client, MHD_HTTP_OK, response, METRICS_TYPE);
}

static ibpm_mhd_result add_parameter(void *context, __attribute__((unused)) enum MHD_ValueKind kind,
				     const char *key, const char *value)
{
	struct query *query = context;

	query->refused |= ibpm_selection_add(&query->selection, key, value) < 0;
	return MHD_YES;
}

static ibpm_mhd_result answer(void *latest, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version,
			      __attribute__((unused)) const char *upload, size_t *upload_size,
			      void **request)
{
	bool is_get = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
	bool gzip = accepts_gzip(connection);
	struct query query = { 0 };
	struct ibpm_client *client;

	/* libmicrohttpd closes the connection if we respond in its first call for a request. */
	if (is_get && !*request) {
		*request = connection;
		return MHD_YES;
	}
	client = ibpm_client_begin(connection);
	if (!is_get)
		return send_message(client, MHD_HTTP_METHOD_NOT_ALLOWED, "use GET\n");
	if (*upload_size)
		return MHD_NO;
	if (strcmp(path, "/metrics") != 0)
		return send_message(client, MHD_HTTP_NOT_FOUND, "ibpm serves /metrics\n");
	MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, &query);
	if (query.refused)
		return send_message(client, MHD_HTTP_BAD_REQUEST,
				    "the parameters and their words are\n" SELECTION_USAGE);
	return send_metrics(client, ibpm_page_create(latest, &query.selection, gzip), gzip,
			    gets_chunks(connection, version));
}

struct ibpm_server *ibpm_http_start(int listener, struct latest *latest,
				    const struct server_limits *limits)
{
	const struct ibpm_server_limits all = {
		.connections = limits->connections,
		.idle_seconds = limits->idle_seconds,
		.buffer_size = CONNECTION_MEMORY,
		.budget = MAX_SWEEPS_HELD,
	};

	return ibpm_server_start(listener, &all, answer, latest);
}
