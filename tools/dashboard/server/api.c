/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/snapshot/selection.h"
#include "common/util/text.h"
#include "common/util/units.h"
#include "tools/dashboard/server/api.h"
#include "tools/output/labels.h"
#include "tools/query/errors.h"
#include "tools/query/naming.h"
#include "tools/query/ports.h"

#define TIME_LIMIT_NS (5 * IBPM_SECOND)
#define STEPS_PER_DEADLINE_CHECK 10000
#define DEFAULT_ROWS 1000
#define MAX_ROWS 100000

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
	call->status = 400;
	return ibpm_fail(&call->error, "%s=%.64s: allowed:%s", name, value, allowed);
}

int ibpm_api_load_view(struct ibpm_api_call *call)
{
	return ibpm_fabric_view_load(&call->api->view, call->api->db, call->span, &call->error);
}

int ibpm_api_scope(struct ibpm_api_call *call)
{
	const char *node = ibpm_api_text(call, "node");
	int result;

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

/*
 * The database is opened for each request, since an open connection would keep a stopping manager
 * from taking it out of WAL mode.
 */
static int open_database(struct ibpm_api *api, struct ibpm_error *error)
{
	struct stat file;

	if (stat(api->database, &file) == 0 && file.st_ino != api->inode) {
		ibpm_fabric_view_release(&api->view);
		api->inode = file.st_ino;
	}
	api->deadline_ns = ibpm_mono_ns() + TIME_LIMIT_NS;
	api->db = ibpm_db_open(api->database, error);
	if (!api->db)
		return -1;
	sqlite3_progress_handler(api->db->sql.handle, STEPS_PER_DEADLINE_CHECK, is_late, api);
	/* Use one transaction, so that all queries of a request see the same data. */
	ibpm_db_begin(api->db);
	ibpm_labels_forget();
	ibpm_find_panels(api->db, ibpm_labels_note);
	return 0;
}

static int read_common_parameters(struct ibpm_api_call *call)
{
	const char *limit = ibpm_api_text(call, "limit");
	int format = ibpm_api_choice(call, "format", (const char *const[]){ "json", "csv", NULL });

	call->format = format == 1 ? IBPM_FORMAT_CSV : IBPM_FORMAT_JSON;
	call->rows_left = limit ? ibpm_parse_count(limit) : DEFAULT_ROWS;
	if (format < 0)
		return -1;
	if (call->rows_left < 1 || call->rows_left > MAX_ROWS)
		return ibpm_fail(&call->error, "limit=%.64s: allowed: 1 to %d", limit, MAX_ROWS);
	if (ibpm_parse_span(&call->span, ibpm_api_text(call, "since"), ibpm_api_text(call, "until"),
			    IBPM_HOUR, ibpm_wall_ns(), &call->error) < 0)
		return -1;
	return ibpm_span_check_start(call->span, ibpm_wall_ns(), &call->error);
}

static void run_route(struct ibpm_api_call *call, const struct route *route)
{
	call->table = ibpm_table_create(call->out, call->format);
	if (route->answer(call) == 0 &&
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

void ibpm_api_answer(struct ibpm_api_call *call, const char *name)
{
	const struct route *route = routes;

	while (route < routes + IBPM_COUNT(routes) && strcmp(route->name, name) != 0)
		route++;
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
