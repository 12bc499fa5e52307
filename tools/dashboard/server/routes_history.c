/* SPDX-License-Identifier: BSD-2-Clause */
/* The routes that read the stored history: status, series, errors and events. */
#include <stdlib.h>
#include <string.h>

#include <ibpm/sections.h>

#include "tools/dashboard/server/api.h"
#include "tools/output/rows.h"
#include "tools/query/series.h"

#define POINTS 600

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
	};
	static const char sql[] =
		"SELECT time, interval, seconds, ports, ports_missed FROM sweeps ORDER BY id DESC LIMIT 1";
	int64_t now = ibpm_wall_ns();
	struct ibpm_span kept;
	sqlite3_stmt *row;

	if (ibpm_query_kept(call->api->db, &kept, &call->error) < 0)
		return -1;
	row = ibpm_db_prepare(call->api->db, sql, NULL, &call->error);
	if (!row)
		return -1;
	IBPM_API_COLUMNS(call, columns);
	if (sqlite3_step(row) == SQLITE_ROW) {
		ibpm_table_integer(call->table, now);
		ibpm_table_integer(call->table, kept.since_ns);
		ibpm_table_integer(call->table, call->span.since_ns);
		ibpm_table_integer(call->table,
				   call->span.until_ns == IBPM_NEVER ? now : call->span.until_ns);
		ibpm_table_integer(call->table, ibpm_db_time_ns(row, 0));
		for (int i = 1; i <= 4; i++)
			ibpm_table_real(call->table, ibpm_db_real(row, i));
		ibpm_table_integer(call->table, ibpm_db_time_ns(row, 0) +
							ibpm_fresh_for_ns(ibpm_db_time_ns(row, 1),
									  ibpm_db_time_ns(row, 2)));
	}
	return ibpm_db_finish(row, &call->error);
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
	struct ibpm_span kept;
	int64_t step_ns;
	struct ibpm_end end = { 0 };
	struct ibpm_scope scope;
	int ports;

	if (ibpm_query_kept(call->api->db, &kept, &call->error) < 0 ||
	    ibpm_api_scope(call, &scope) < 0)
		return -1;
	ports = find_chosen(&scope, &end);
	free((void *)scope.chosen);
	if (ports < 0) {
		call->status = 400;
		return ibpm_fail(&call->error, "node: a series is of one node or port");
	}
	step_ns = IBPM_MIN(call->span.until_ns, kept.until_ns) -
		  IBPM_MAX(call->span.since_ns, kept.since_ns);
	step_ns = IBPM_MAX(step_ns / POINTS, 0);
	ibpm_add_point_columns(call->table);
	if (ports == 1)
		return ibpm_query_history(call->api->db, call->span, end, step_ns, put_point, call,
					  &call->error);
	return ibpm_query_series(call->api->db, call->span, end.guid, step_ns, put_point, call,
				 &call->error);
}

static void put_rise(void *context, const struct ibpm_rise *rise)
{
	struct ibpm_api_call *call = context;

	if (ibpm_api_row(call))
		ibpm_put_rise(call->table, rise);
}

int ibpm_route_errors(struct ibpm_api_call *call)
{
	struct ibpm_scope scope;
	int result;

	if (ibpm_api_scope(call, &scope) < 0)
		return -1;
	ibpm_add_rise_columns(call->table);
	result = ibpm_query_errors(call->api->db, call->span, &scope, put_rise, call, &call->error);
	free((void *)scope.chosen);
	return result;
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
	if (ibpm_api_scope(call, &query.scope) < 0)
		return -1;
	ibpm_add_event_columns(call->table);
	result = ibpm_query_events(call->api->db, &query, filter_event, &filter, &call->error);
	call->truncated = filter.surplus > 0;
	filter.counting = false;
	query.after_id = 0;
	if (result == 0)
		result = ibpm_query_events(call->api->db, &query, filter_event, &filter,
					   &call->error);
	free((void *)query.scope.chosen);
	return result;
}
