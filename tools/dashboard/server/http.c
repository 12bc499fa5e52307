/* SPDX-License-Identifier: BSD-2-Clause */
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/util/files.h"
#include "common/util/mhd.h"
#include "tools/dashboard/server/http.h"
#include "tools/output/buffer.h"
#include "tools/output/messages.h"

#define MAX_CONNECTIONS 128U
#define IDLE_SECONDS 30U
#define MAX_FILE_SIZE (4 << 20)
#define JSON "application/json"

static const char *const fixed_headers[][2] = {
	{ "Content-Security-Policy",
	  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
	  "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'" },
	{ "X-Content-Type-Options", "nosniff" },
	{ "Referrer-Policy", "no-referrer" },
	{ "Cross-Origin-Resource-Policy", "same-origin" },
	{ "Cache-Control", "no-store" },
};

static const char *const file_types[][2] = {
	{ ".html", "text/html; charset=utf-8" },
	{ ".css", "text/css; charset=utf-8" },
	{ ".js", "text/javascript; charset=utf-8" },
	{ ".svg", "image/svg+xml" },
};

struct reply {
	unsigned status;
	const char *type;
	char *body; /* for free() */
	size_t size;
	bool truncated;
	char attachment[96];
	struct ibpm_warnings warnings;
};

static struct reply refusal(unsigned status, const char *why)
{
	struct reply reply = { .status = status, .type = JSON };
	struct ibpm_buffer buffer;
	FILE *out = ibpm_buffer_open(&buffer);

	fputs("{\"error\":", out);
	ibpm_json_string(out, why);
	fputs("}\n", out);
	reply.body = ibpm_buffer_close(&buffer);
	reply.size = buffer.size;
	return reply;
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

static struct reply serve_file(const struct ibpm_site *site, const char *name)
{
	size_t stem = strspn(name, "abcdefghijklmnopqrstuvwxyz_");
	struct reply reply = { .status = MHD_HTTP_OK };
	struct ibpm_error error;
	char path[2 * PATH_MAX];

	for (size_t i = 0; i < IBPM_COUNT(file_types); i++)
		if (strcmp(name + stem, file_types[i][0]) == 0)
			reply.type = file_types[i][1];
	snprintf(path, sizeof(path), "%s/%s", site->files, name);
	if (reply.type)
		reply.body = ibpm_file_read(path, MAX_FILE_SIZE, &reply.size, &error);
	return reply.body ? reply : refusal(MHD_HTTP_NOT_FOUND, "there is no such page");
}

static const char *parameter(void *connection, const char *name)
{
	return MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

static struct reply serve_api(struct ibpm_site *site, struct MHD_Connection *connection,
			      const char *route)
{
	struct reply reply = { .status = MHD_HTTP_OK, .type = JSON };
	struct ibpm_buffer buffer;
	struct ibpm_api_call call = {
		.api = &site->api,
		.parameter = parameter,
		.context = connection,
		.out = ibpm_buffer_open(&buffer),
	};

	ibpm_api_answer(&call, route);
	reply.body = ibpm_buffer_close(&buffer);
	reply.size = buffer.size;
	if (call.status != MHD_HTTP_OK) {
		free(reply.body);
		return refusal(call.status, call.error.text);
	}
	reply.truncated = call.truncated;
	reply.warnings = call.warnings;
	if (call.format == IBPM_FORMAT_CSV) {
		reply.type = "text/csv; charset=utf-8";
		snprintf(reply.attachment, sizeof(reply.attachment),
			 "attachment; filename=ibpm-%s.csv", route);
	}
	return reply;
}

static struct reply route(struct ibpm_site *site, struct MHD_Connection *connection,
			  const char *path, const char *method)
{
	if (!is_our_name(site, MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host")))
		return refusal(MHD_HTTP_MISDIRECTED_REQUEST,
			       "this server does not answer to that host name; see --allow-host");
	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		return refusal(MHD_HTTP_METHOD_NOT_ALLOWED, "the dashboard is read-only: use GET");
	if (strncmp(path, "/api/", strlen("/api/")) == 0)
		return serve_api(site, connection, path + strlen("/api/"));
	return serve_file(site, strcmp(path, "/") == 0 ? "index.html" : path + (*path == '/'));
}

/* A header is one line of ASCII, so line breaks and the rest of UTF-8 are percent-encoded. */
static void add_warnings(struct MHD_Response *response, const char *text)
{
	char header[3 * IBPM_WARNINGS_SIZE] = "", *end = header;

	for (const unsigned char *at = (const unsigned char *)text; *at && at[1]; at++)
		end += snprintf(end, 4, *at < ' ' || *at > '~' || *at == '%' ? "%%%02X" : "%c",
				*at);
	if (*header)
		MHD_add_response_header(response, "Ibpm-Warning", header);
}

#define UNUSED __attribute__((unused))

static ibpm_mhd_result handle(void *site, struct MHD_Connection *connection, const char *path,
			      const char *method, UNUSED const char *version,
			      UNUSED const char *upload, size_t *upload_size, void **seen)
{
	struct MHD_Response *response;
	ibpm_mhd_result result;
	struct reply reply;

	/* libmicrohttpd closes the connection if we respond before the request has ended. */
	if (!*seen || *upload_size) {
		*seen = site;
		*upload_size = 0;
		return MHD_YES;
	}
	reply = route(site, connection, path, method);
	response = ibpm_need(
		MHD_create_response_from_buffer(reply.size, reply.body, MHD_RESPMEM_MUST_FREE));
	for (size_t i = 0; i < IBPM_COUNT(fixed_headers); i++)
		MHD_add_response_header(response, fixed_headers[i][0], fixed_headers[i][1]);
	MHD_add_response_header(response, "Content-Type", reply.type);
	if (reply.truncated)
		MHD_add_response_header(response, "Ibpm-Truncated", "1");
	add_warnings(response, reply.warnings.text);
	if (reply.attachment[0])
		MHD_add_response_header(response, "Content-Disposition", reply.attachment);
	result = MHD_queue_response(connection, reply.status, response);
	MHD_destroy_response(response);
	return result;
}

int ibpm_http_start(struct ibpm_site *site, int listener)
{
	site->daemon = MHD_start_daemon(
		MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, handle, site, MHD_OPTION_LISTEN_SOCKET,
		listener, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
	return site->daemon ? 0 : -1;
}

void ibpm_http_stop(struct ibpm_site *site)
{
	MHD_stop_daemon(site->daemon);
	ibpm_fabric_view_release(&site->api.view);
}
