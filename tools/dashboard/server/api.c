/* SPDX-License-Identifier: BSD-2-Clause */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/snapshot/selection.h"
#include "common/util/text.h"
#include "common/util/units.h"
#include "tools/dashboard/server/api.h"
#include "tools/output/format.h"
#include "tools/output/labels.h"
#include "tools/output/messages.h"
#include "tools/query/errors.h"
#include "tools/query/naming.h"
#include "tools/query/ports.h"

#define TIME_LIMIT_NS (5 * IBPM_SECOND)
#define STEPS_PER_DEADLINE_CHECK 10000
#define DEFAULT_ROWS 1000
#define MAX_ROWS 100000
#define TIME_SIZE 64

#define LIST_ROUTE(name, sources) { #name, ibpm_route_##name, sources },
static const struct route {
	const char *name;
	int (*answer)(struct ibpm_api_call *call);
	unsigned sources;
} routes[] = { IBPM_ROUTES(LIST_ROUTE) };

const char *ibpm_api_text(const struct ibpm_api_call *call, const char *name)
{
	const char *value = call->parameter(call->context, name);

	return value && *value ? value : NULL;
}

int ibpm_api_choice(struct ibpm_api_call *call, const char *name, const char *const *choices)
{
	const char *value = ibpm_api_text(call, name);
	char allowed[128] = "";

	for (int i = 0; choices[i]; i++) {
		if (!value || strcmp(value, choices[i]) == 0)
			return i;
		ibpm_text_append(allowed, sizeof(allowed), " %s", choices[i]);
	}
	return IBPM_API_REFUSE(call, 400, "%s=%.64s: allowed:%s", name, value, allowed);
}

int ibpm_api_load_view(struct ibpm_api_call *call)
{
	return ibpm_fabric_view_load(&call->api->view, call->api->db, call->span, &call->error);
}

static void choose_incident(void *context, const struct ibpm_incident *incident)
{
	struct ibpm_api_call *call = context;
	const struct ibpm_snapshot *fabric = call->api->view.fabric;
	bool *chosen = ibpm_need(calloc((size_t)fabric->port_count + 1, sizeof(*chosen)));

	for (uint32_t i = 0; i < incident->row.port_count; i++) {
		uint64_t guid;
		unsigned number = ibpm_incident_port(incident, i, &guid);
		uint32_t index = ibpm_snapshot_find(fabric, guid, number);

		if (index != IBPM_NO_PORT)
			chosen[index] = true;
	}
	/* A very large incident is stored without its ports. Its node stands in for them. */
	for (uint32_t i = 0; !incident->row.port_count && i < fabric->port_count; i++)
		chosen[i] = ibpm_snapshot_port(fabric, i)->guid == incident->row.guid;
	call->scope = (struct ibpm_scope){ fabric, chosen };
}

int ibpm_api_scope(struct ibpm_api_call *call)
{
	const char *node = ibpm_api_text(call, "node");
	int result;

	if (!node && ibpm_api_text(call, "incident"))
		return ibpm_api_load_view(call) < 0
			       ? -1
			       : ibpm_api_find_incident(call, "incident", choose_incident, call);
	if (!node)
		return 0;
	/* The view is the fabric of the span's end, and is often loaded already. */
	if (ibpm_api_load_view(call) < 0)
		return -1;
	if (!ibpm_names_changed(call->api->db, call->span))
		call->scope.chosen = ibpm_selection(call->api->view.fabric, 1, &node, &call->error);
	if (call->scope.chosen) {
		call->scope.fabric = call->api->view.fabric;
		return 0;
	}
	result = ibpm_query_scope(call->api->db, call->span, 1, &node, &call->scope, &call->error);
	if (result > 0)
		call->status = 404;
	return result ? -1 : 0;
}

const struct ibpm_named_node *ibpm_api_name(struct ibpm_fabric_view *view, uint32_t node)
{
	return ibpm_need((void *)ibpm_fabric_view_name(view, node));
}

void ibpm_api_put_host(struct ibpm_api_call *call, uint32_t node)
{
	struct ibpm_fabric_view *view = &call->api->view;
	char host[IBPM_NAME_SIZE];

	if (ibpm_snapshot_node(view->fabric, node)->type != IBPM_NODE_HCA) {
		ibpm_table_text(call->table, NULL);
		return;
	}
	ibpm_short_host(ibpm_api_name(view, node), host);
	ibpm_table_text(call->table, host);
}

int ibpm_api_check_span(struct ibpm_api_call *call, unsigned sources)
{
	return ibpm_check_coverage(&call->warnings, call->api->db, call->span, &call->scope,
				   sources, &call->error);
}

int64_t *ibpm_api_errors_by_port(struct ibpm_api_call *call)
{
	return ibpm_query_rises(call->api->db, call->span, call->api->view.fabric, UINT64_MAX,
				&call->error);
}

bool ibpm_api_row(struct ibpm_api_call *call)
{
	call->truncated |= call->rows_left == 0;
	call->rows_left -= !call->truncated;
	return !call->truncated;
}

static int is_late(void *context)
{
	return ibpm_mono_ns() > ((const struct ibpm_api *)context)->deadline_ns;
}

void ibpm_api_release(struct ibpm_api *api)
{
	ibpm_fabric_view_release(&api->view);
	ibpm_past_release(&api->cache.past);
	api->cache.edition = 0;
}

/*
 * The database is opened for each request, since an open connection would keep a stopping manager
 * from taking it out of WAL mode.
 */
static int open_database(struct ibpm_api *api, struct ibpm_error *error)
{
	struct stat file;

	if (stat(api->database, &file) == 0 && file.st_ino != api->inode) {
		ibpm_api_release(api);
		api->inode = file.st_ino;
	}
	api->deadline_ns = ibpm_mono_ns() + TIME_LIMIT_NS;
	api->db = ibpm_db_open(api->database, error);
	if (!api->db)
		return -1;
	api->db->cache = &api->cache;
	sqlite3_progress_handler(api->db->sql.handle, STEPS_PER_DEADLINE_CHECK, is_late, api);
	/* Use one transaction, so that all queries of a request see the same data. */
	ibpm_db_begin(api->db);
	ibpm_labels_forget();
	ibpm_find_panels(api->db, ibpm_labels_note);
	return 0;
}

/* In a URL a plus stands for a space, so "03:12+01:00" arrives as "03:12 01:00". */
static const char *time_parameter(const struct ibpm_api_call *call, const char *name,
				  char copy[TIME_SIZE])
{
	const char *text = ibpm_api_text(call, name);
	char *space;

	if (!text || snprintf(copy, TIME_SIZE, "%s", text) >= TIME_SIZE)
		return text;
	space = strrchr(copy, ' ');
	if (space && isdigit((unsigned char)space[1]) && memchr(copy, ':', (size_t)(space - copy)))
		*space = '+';
	return copy;
}

static int read_common_parameters(struct ibpm_api_call *call)
{
	char since[TIME_SIZE], until[TIME_SIZE];
	const char *limit = ibpm_api_text(call, "limit");
	int format = ibpm_api_choice(call, "format", (const char *const[]){ "json", "csv", NULL });

	call->format = format == 1 ? IBPM_FORMAT_CSV : IBPM_FORMAT_JSON;
	call->rows_left = limit ? ibpm_parse_count(limit) : DEFAULT_ROWS;
	if (format < 0)
		return -1;
	if (call->rows_left < 1 || call->rows_left > MAX_ROWS)
		return ibpm_fail(&call->error, "limit=%.64s: allowed: 1 to %d", limit, MAX_ROWS);
	if (ibpm_parse_span(&call->span, time_parameter(call, "since", since),
			    time_parameter(call, "until", until), IBPM_HOUR, ibpm_wall_ns(),
			    &call->error) < 0)
		return -1;
	return ibpm_span_check_start(call->span, ibpm_wall_ns(), &call->error);
}

/* A database from a host whose clock was ahead may have sweeps in such a time. */
static int refuse_future(struct ibpm_api_call *call)
{
	if (call->span.since_ns <=
	    IBPM_MAX(ibpm_wall_ns(), ibpm_find_kept(call->api->db).span.until_ns))
		return 0;
	return IBPM_API_REFUSE(call, 400, "the time from %s is in the future",
			       ibpm_format_time(call->span.since_ns).text);
}

static void run_route(struct ibpm_api_call *call, const struct route *route)
{
	call->table = ibpm_table_create(call->out, call->format);
	ibpm_table_readable_times(call->table);
	if (refuse_future(call) == 0 && route->answer(call) == 0 &&
	    (!route->sources || ibpm_api_check_span(call, route->sources) == 0) &&
	    ibpm_db_end(call->api->db, &call->error) == 0)
		call->status = 200;
	else if (is_late(call->api))
		ibpm_fail(&call->error,
			  "the query took more than 5 s; choose a shorter time or fewer nodes");
	ibpm_table_finish(call->table);
	if (call->scope.fabric == call->api->view.fabric)
		call->scope.fabric = NULL;
	ibpm_scope_release(&call->scope);
}

void ibpm_api_prepare(struct ibpm_api *api)
{
	struct ibpm_api_call call = { .api = api, .span = { 0, IBPM_NEVER } };

	if (open_database(api, &call.error) < 0)
		return;
	ibpm_api_load_view(&call);
	ibpm_db_close(api->db);
	api->db = NULL;
}

void ibpm_api_answer(struct ibpm_api_call *call, const char *name)
{
	const struct route *route = routes;

	while (route < routes + IBPM_COUNT(routes) && strcmp(route->name, name) != 0)
		route++;
	ibpm_format_times_with_zone();
	call->status = 404;
	if (route == routes + IBPM_COUNT(routes)) {
		ibpm_fail(&call->error, "there is no such route");
		return;
	}
	call->status = 400;
	if (read_common_parameters(call) < 0)
		return;
	call->status = 503;
	if (open_database(call->api, &call->error) < 0)
		return;
	run_route(call, route);
	ibpm_db_close(call->api->db);
	call->api->db = NULL;
}
