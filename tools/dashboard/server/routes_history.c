/* SPDX-License-Identifier: BSD-2-Clause */
/* The routes that read the stored history: status, series, errors and events. */
#include <stdlib.h>
#include <string.h>

#include "common/util/text.h"
#include "tools/dashboard/server/api.h"
#include "tools/output/rows.h"

#define POINTS 600

static void put_warnings(struct ibpm_api_call *call)
{
	char text[IBPM_WARNINGS_SIZE] = "";

	for (const char *line = call->warnings.text, *end; (end = strchr(line, '\n'));
	     line = end + 1)
		ibpm_text_append(text, sizeof(text), "%s%.*s", *text ? "; " : "", (int)(end - line),
				 line);
	ibpm_table_text(call->table, *text ? text : NULL);
}

int ibpm_route_status(struct ibpm_api_call *call)
{
	static const struct ibpm_column columns[] = {
		{ "now", NULL, IBPM_AS_TIME },
		{ "oldest", NULL, IBPM_AS_TIME },
		{ "since", NULL, IBPM_AS_TIME },
		{ "until", NULL, IBPM_AS_TIME },
		{ "time", NULL, IBPM_AS_TIME },
		{ "interval", NULL, IBPM_AS_NUMBER },
		{ "seconds", NULL, IBPM_AS_NUMBER },
		{ "ports", NULL, IBPM_AS_NUMBER },
		{ "ports_missed", NULL, IBPM_AS_NUMBER },
		{ "fresh_until", NULL, IBPM_AS_TIME },
		{ "warning", NULL, IBPM_AS_TEXT },
	};
	static const char sql[] =
		"SELECT interval, seconds, ports, ports_missed FROM sweeps ORDER BY id DESC LIMIT 1";
	int64_t now = ibpm_wall_ns();
	struct ibpm_kept kept = ibpm_find_kept(call->api->db);
	sqlite3_stmt *row = ibpm_db_query(call->api->db, sql, NULL);

	if (ibpm_api_check_span(call, IBPM_FROM_COUNTS) < 0)
		return -1;
	IBPM_API_COLUMNS(call, columns);
	while (ibpm_db_next(call->api->db, row)) {
		ibpm_table_integer(call->table, now);
		ibpm_table_integer(call->table, kept.span.since_ns);
		ibpm_table_integer(call->table, call->span.since_ns);
		ibpm_table_integer(call->table,
				   call->span.until_ns == IBPM_NEVER ? now : call->span.until_ns);
		ibpm_table_integer(call->table, kept.span.until_ns);
		for (int i = 0; i < 4; i++)
			ibpm_table_real(call->table, ibpm_db_real(row, i));
		ibpm_table_integer(call->table, kept.span.until_ns + kept.fresh_for_ns);
		put_warnings(call);
	}
	return 0;
}

static void put_point(void *context, const struct ibpm_point *point)
{
	struct ibpm_api_call *call = context;

	if (ibpm_api_row(call))
		ibpm_put_point(call->table, point);
}

/* Returns how many ports are chosen, or -1 if they belong to several nodes. */
static int find_chosen(const struct ibpm_scope *scope, struct ibpm_end *end)
{
	int count = 0;

	for (uint32_t i = 0; scope->chosen && i < scope->fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(scope->fabric, i);

		if (!scope->chosen[i])
			continue;
		if (count++ && end->guid != port->guid)
			return -1;
		*end = (struct ibpm_end){ port->guid, port->number, NULL };
	}
	return count;
}

int ibpm_route_series(struct ibpm_api_call *call)
{
	struct ibpm_steps steps = { .db = call->api->db, .each = put_point, .context = call };
	struct ibpm_span kept = ibpm_find_kept(call->api->db).span;
	struct ibpm_end end = { 0 };
	int ports;

	if (ibpm_api_scope(call) < 0)
		return -1;
	ports = find_chosen(&call->scope, &end);
	if (ports < 0) {
		call->status = 400;
		return ibpm_fail(&call->error, "node: a series is of one node or port");
	}
	if (ports > 1)
		end.port = 0;
	steps.step_ns = IBPM_MIN(call->span.until_ns, kept.until_ns) -
			IBPM_MAX(call->span.since_ns, kept.since_ns);
	steps.step_ns = IBPM_MAX(steps.step_ns / POINTS, 0);
	ibpm_add_point_columns(call->table);
	return ibpm_query_history(&steps, call->span, end, &call->error);
}

static void put_rise(void *context, const struct ibpm_rise *rise)
{
	struct ibpm_api_call *call = context;

	if (ibpm_api_row(call))
		ibpm_put_rise(call->table, rise);
}

int ibpm_route_errors(struct ibpm_api_call *call)
{
	if (ibpm_api_scope(call) < 0)
		return -1;
	ibpm_add_rise_columns(call->table);
	return ibpm_query_errors(call->api->db, call->span, &call->scope, put_rise, call,
				 &call->error);
}

/*
 * Events come oldest first, but the row limit must keep the newest, so the query runs twice. With
 * 130 matches and a limit of 100, the first pass counts a surplus of 30, and the second skips
 * those.
 */
struct event_filter {
	struct ibpm_api_call *call;
	const char *text;
	int min_severity;
	bool counting;
	int64_t surplus;
};

static const char *const severities[] = { "info", "warning", "error", NULL };

static void filter_event(void *context, const struct ibpm_stored_event *event)
{
	struct event_filter *filter = context;

	for (int i = 0; i < filter->min_severity && severities[i]; i++)
		if (!event->severity || strcmp(event->severity, severities[i]) == 0)
			return;
	if (filter->text && (!event->message || !strcasestr(event->message, filter->text)))
		return;
	if (filter->counting)
		filter->surplus++;
	else if (filter->surplus-- <= 0)
		ibpm_put_event(filter->call->table, event);
}

int ibpm_route_events(struct ibpm_api_call *call)
{
	struct event_filter filter = { call, ibpm_api_text(call, "text"),
				       ibpm_api_choice(call, "severity", severities), true,
				       -call->rows_left };
	const char *types = ibpm_api_text(call, "type");
	struct ibpm_event_query query = { .span = call->span,
					  .types = types ? 0 : IBPM_ALL_EVENTS };
	int result;

	if (filter.min_severity < 0 ||
	    (types && ibpm_parse_event_types(types, &query.types, &call->error) < 0)) {
		call->status = 400;
		return -1;
	}
	if (ibpm_api_scope(call) < 0)
		return -1;
	query.scope = call->scope;
	ibpm_add_event_columns(call->table);
	result = ibpm_query_events(call->api->db, &query, filter_event, &filter, &call->error);
	call->truncated = filter.surplus > 0;
	filter.counting = false;
	query.after_id = 0;
	if (result == 0)
		result = ibpm_query_events(call->api->db, &query, filter_event, &filter,
					   &call->error);

	return result;
}
