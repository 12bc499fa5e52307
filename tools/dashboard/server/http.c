/* SPDX-License-Identifier: BSD-2-Clause */
#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/util/files.h"
#include "tools/dashboard/server/http.h"
#include "tools/dashboard/server/pool.h"

#define MAX_CONNECTIONS 128U
#define IDLE_SECONDS 30U
#define MAX_FILE_SIZE (4 << 20)
#define BLOCK_SIZE (64 << 10)
#define JSON "application/json"
#define UNUSED __attribute__((unused))

static const char *const fixed_headers[][2] = {
	{ "Content-Security-Policy",
	  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
	  "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'" },
	{ "X-Content-Type-Options", "nosniff" },
	{ "Referrer-Policy", "no-referrer" },
	{ "Cross-Origin-Resource-Policy", "same-origin" },
};

static const char *const file_types[][2] = {
	{ ".html", "text/html; charset=utf-8" },
	{ ".css", "text/css; charset=utf-8" },
	{ ".js", "text/javascript; charset=utf-8" },
	{ ".svg", "image/svg+xml" },
};

struct reply {
	struct ibpm_client *client;
	unsigned status;
	const char *type;
	char *body; /* for free(); NULL if memory is short */
	size_t size;
	bool truncated;
	char attachment[96];
	char tag[24]; /* of a file, which browsers may keep if they ask whether it has changed */
	struct ibpm_warnings warnings;
};

static struct reply refusal(unsigned status, const char *why)
{
	struct reply reply = { .status = status, .type = JSON };
	char text[3 * sizeof(struct ibpm_error)] = ""; /* escapes may double it */
	FILE *out = fmemopen(text, sizeof(text), "w");

	if (!out)
		return reply;
	setbuf(out, NULL);
	fputs("{\"error\":", out);
	ibpm_json_string(out, why);
	fputs("}\n", out);
	fclose(out);
	reply.body = strdup(text);
	reply.size = strlen(text);
	return reply;
}

static const char *request_header(struct MHD_Connection *connection, const char *name)
{
	return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/*
 * Checks the Host header against DNS rebinding: another site can point its own name at this server.
 * An IP address cannot be rebound, so any address is accepted.
 */
static bool is_our_name(const struct ibpm_site *site, const char *header)
{
	bool bracketed = header && *header == '[';
	struct in6_addr address;
	char name[256];

	if (!header)
		return false;
	snprintf(name, sizeof(name), "%.*s",
		 (int)strcspn(header + bracketed, bracketed ? "]" : ":"), header + bracketed);
	for (const char *const *allowed = site->names; *allowed; allowed++)
		if (strcasecmp(*allowed, name) == 0)
			return true;
	return strcasecmp(name, "localhost") == 0 ||
	       inet_pton(bracketed ? AF_INET6 : AF_INET, name, &address) == 1;
}

static struct reply serve_file(const struct ibpm_site *site, const char *name,
			       const char *known_tags)
{
	size_t stem = strspn(name, "abcdefghijklmnopqrstuvwxyz_");
	struct reply reply = { .status = MHD_HTTP_OK };
	struct ibpm_error error;
	char path[2 * PATH_MAX];

	for (size_t i = 0; i < IBPM_COUNT(file_types); i++)
		if (strcmp(name + stem, file_types[i][0]) == 0)
			reply.type = file_types[i][1];
	snprintf(path, sizeof(path), "%s/%s", site->files, name);
	if (!reply.type)
		return refusal(MHD_HTTP_NOT_FOUND, "there is no such page");
	reply.body = ibpm_file_read(path, MAX_FILE_SIZE, &reply.size, &error);
	if (!reply.body)
		return errno == ENOENT ? refusal(MHD_HTTP_NOT_FOUND, "there is no such page")
				       : refusal(MHD_HTTP_SERVICE_UNAVAILABLE, error.text);
	snprintf(reply.tag, sizeof(reply.tag), "\"%016" PRIx64 "\"",
		 ibpm_hash(0, reply.body, reply.size));
	if (known_tags && strstr(known_tags, reply.tag))
		reply.status = MHD_HTTP_NOT_MODIFIED;
	return reply;
}

/* What does not fit is only counted. */
static void add_text(struct ibpm_worker_request *request, const char *text)
{
	size_t size = strlen(text) + 1;

	if (request->size + size <= sizeof(request->text))
		memcpy(request->text + request->size, text, size);
	request->size += size;
}

static ibpm_mhd_result add_parameter(void *request, UNUSED enum MHD_ValueKind kind,
				     const char *name, const char *value)
{
	add_text(request, name ? name : "");
	add_text(request, value ? value : "");
	return MHD_YES;
}

static struct reply serve_api(struct ibpm_site *site, struct MHD_Connection *connection,
			      struct ibpm_client *client, const char *route)
{
	struct reply reply = { .status = MHD_HTTP_OK, .type = JSON };
	struct ibpm_worker_request request = { 0 };
	struct ibpm_worker_answer answer;

	add_text(&request, route);
	MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, &request);
	if (request.size > sizeof(request.text))
		return refusal(MHD_HTTP_BAD_REQUEST, "the address is too long");
	reply.body = ibpm_pool_ask(site->pool, client, &request, &answer);
	if (!reply.body)
		return refusal(answer.status, answer.error.text);
	reply.size = answer.size;
	reply.truncated = answer.truncated;
	reply.warnings = answer.warnings;
	if (answer.format == IBPM_FORMAT_CSV) {
		reply.type = "text/csv; charset=utf-8";
		snprintf(reply.attachment, sizeof(reply.attachment),
			 "attachment; filename=ibpm-%s.csv", route);
	}
	return reply;
}

static struct reply route(struct ibpm_site *site, struct MHD_Connection *connection,
			  struct ibpm_client *client, const char *path, const char *method)
{
	if (!is_our_name(site, request_header(connection, "Host")))
		return refusal(MHD_HTTP_MISDIRECTED_REQUEST,
			       "this server does not answer to that host name; see --allow-host");
	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		return refusal(MHD_HTTP_METHOD_NOT_ALLOWED, "the dashboard is read-only: use GET");
	if (strncmp(path, "/api/", strlen("/api/")) == 0)
		return serve_api(site, connection, client, path + strlen("/api/"));
	return serve_file(site, strcmp(path, "/") == 0 ? "index.html" : path + (*path == '/'),
			  request_header(connection, "If-None-Match"));
}

/* An empty value is left out. */
static bool add_header(struct MHD_Response *response, const char *name, const char *value)
{
	return !*value || MHD_add_response_header(response, name, value) == MHD_YES;
}

/* A header is one line of ASCII, so line breaks and the rest of UTF-8 are percent-encoded. */
static bool add_warnings(struct MHD_Response *response, const char *text)
{
	char header[3 * IBPM_WARNINGS_SIZE] = "", *end = header;

	for (const unsigned char *at = (const unsigned char *)text; *at && at[1]; at++)
		end += snprintf(end, 4, *at < ' ' || *at > '~' || *at == '%' ? "%%%02X" : "%c",
				*at);
	return add_header(response, "Ibpm-Warning", header);
}

static bool add_headers(struct MHD_Response *response, const struct reply *reply)
{
	for (size_t i = 0; i < IBPM_COUNT(fixed_headers); i++)
		if (!add_header(response, fixed_headers[i][0], fixed_headers[i][1]))
			return false;
	return add_header(response, "Content-Type", reply->type) &&
	       add_header(response, "Cache-Control", *reply->tag ? "no-cache" : "no-store") &&
	       add_header(response, "ETag", reply->tag) &&
	       add_header(response, "Ibpm-Truncated", reply->truncated ? "1" : "") &&
	       add_warnings(response, reply->warnings.text) &&
	       add_header(response, "Content-Disposition", reply->attachment);
}

static ssize_t read_reply(void *context, uint64_t position, char *to, size_t size)
{
	const struct reply *reply = context;

	size = IBPM_MIN(size, reply->size - position);
	memcpy(to, reply->body + position, size);
	ibpm_client_took(reply->client, size);
	return (ssize_t)size;
}

static void free_reply(void *reply)
{
	free(((struct reply *)reply)->body);
	free(reply);
}

/* Short of memory it breaks the connection: without a header, a part could pass for the whole. */
static ibpm_mhd_result send_reply(struct reply *reply)
{
	struct MHD_Response *response = NULL;

	if (reply->body)
		response = MHD_create_response_from_callback(reply->size, BLOCK_SIZE, read_reply,
							     reply, free_reply);
	if (!response) {
		free_reply(reply);
		return MHD_NO;
	}
	if (add_headers(response, reply))
		return ibpm_client_answer(reply->client, reply->status, response);
	MHD_destroy_response(response);
	return MHD_NO;
}

static ibpm_mhd_result handle(void *site, struct MHD_Connection *connection, const char *path,
			      const char *method, UNUSED const char *version,
			      UNUSED const char *upload, size_t *upload_size, void **seen)
{
	struct ibpm_client *client;
	struct reply *reply;

	/* libmicrohttpd closes the connection if we respond before the request has ended. */
	if (!*seen || *upload_size) {
		*seen = site;
		*upload_size = 0;
		return MHD_YES;
	}
	client = ibpm_client_begin(connection);
	reply = malloc(sizeof(*reply));
	if (!reply)
		return MHD_NO;
	*reply = route(site, connection, client, path, method);
	reply->client = client;
	return send_reply(reply);
}

int ibpm_http_start(struct ibpm_site *site, int listener, struct ibpm_error *error)
{
	static const struct ibpm_server_limits limits = {
		.connections = MAX_CONNECTIONS,
		.idle_seconds = IDLE_SECONDS,
		.buffer_size = IBPM_MAX_REQUEST_SIZE,
		.budget = IBPM_ANSWERS_BUDGET,
	};

	/* Otherwise each thread's heap would keep a large answer's memory after sending it. */
	mallopt(M_MMAP_THRESHOLD, 2 * BLOCK_SIZE);
	site->pool = ibpm_pool_create(&site->api, error);
	if (!site->pool)
		return -1;
	site->server = ibpm_server_start(listener, &limits, handle, site);
	if (site->server)
		return 0;
	ibpm_pool_destroy(site->pool);
	return ibpm_fail(error, "cannot start the server");
}

void ibpm_http_stop(struct ibpm_site *site)
{
	ibpm_server_stop(site->server);
	ibpm_pool_destroy(site->pool);
}
