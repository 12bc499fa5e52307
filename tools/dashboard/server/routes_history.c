/* SPDX-License-Identifier: BSD-2-Clause */
/* The routes that read the stored history: status, series and errors. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/util/text.h"
#include "tools/dashboard/server/api.h"
#include "tools/output/rows.h"

#define POINTS 600
#define MOST_PORTS 512

static void put_warnings(struct ibpm_api_call *call)
{
	char text[IBPM_WARNINGS_SIZE] = "";

	for (const char *line = call->warnings.text, *end; (end = strchr(line, '\n'));
	     line = end + 1)
		ibpm_text_append(text, sizeof(text), "%s%.*s", *text ? "; " : "", (int)(end - line),
				 line);
	ibpm_table_text(call->table, *text ? text : NULL);
}

/* A range that ends here will not change, since whatever is stored later has a later time. */
static int64_t settled_ns(struct ibpm_db *db)
{
	static const char sql[] =
		"SELECT max(time) FROM (SELECT * FROM (SELECT time FROM sweep ORDER BY id DESC LIMIT 1)"
		" UNION ALL SELECT * FROM (SELECT time FROM event ORDER BY id DESC LIMIT 1)"
		" UNION ALL SELECT * FROM (SELECT opened FROM incident ORDER BY id DESC LIMIT 1)"
		" UNION ALL SELECT * FROM (SELECT until FROM former_incident ORDER BY id DESC LIMIT 1))";
	sqlite3_stmt *row = ibpm_db_query(db, sql, NULL);

	return ibpm_db_next(db, row) ? ibpm_db_time_ns(row, 0) : 0;
}

static void put_last_sweep_in_span(struct ibpm_api_call *call)
{
	struct ibpm_db *db = call->api->db;
	struct ibpm_period period = ibpm_find_last_reading(db, call->span);
	sqlite3_stmt *row =
		ibpm_db_query(db, "SELECT ports, ports_missed FROM sweep WHERE id = :id", NULL);
	bool is_found;

	ibpm_db_bind(row, ":id", period.stored.id);
	is_found = ibpm_db_next(db, row);
	ibpm_table_integer_if(call->table, is_found, period.time_ns);
	for (int i = 0; i < 2; i++)
		ibpm_table_real(call->table, is_found ? ibpm_db_real(row, i) : NAN);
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
		{ "settled", NULL, IBPM_AS_TIME },
		{ "end_time", NULL, IBPM_AS_TIME },
		{ "end_ports", NULL, IBPM_AS_NUMBER },
		{ "end_ports_missed", NULL, IBPM_AS_NUMBER },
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
		ibpm_table_integer(call->table, settled_ns(call->api->db));
		put_last_sweep_in_span(call);
	}
	return 0;
}

static void put_point(void *context, const struct ibpm_point *point)
{
	struct ibpm_api_call *call = context;

	if (ibpm_api_row(call))
		ibpm_put_point(call->table, point);
}

static bool is_one_host(const struct ibpm_node *one, const struct ibpm_node *other)
{
	char hosts[2][IBPM_NAME_SIZE];
	size_t length;

	ibpm_host_of(one, hosts[0]);
	ibpm_host_of(other, hosts[1]);
	length = strcspn(hosts[0], ".");
	return length == strcspn(hosts[1], ".") && strncasecmp(hosts[0], hosts[1], length) == 0;
}

/* Lists the chosen ports. Returns how many, or -1 if they are not all of one host. */
static int list_chosen(const struct ibpm_scope *scope, struct ibpm_end ends[MOST_PORTS])
{
	const struct ibpm_node *first = NULL;
	int count = 0;

	for (uint32_t i = 0; scope->chosen && i < scope->fabric->port_count; i++) {
		const struct ibpm_node *node;

		if (!scope->chosen[i])
			continue;
		node = ibpm_snapshot_node(scope->fabric,
					  ibpm_snapshot_port(scope->fabric, i)->node);
		first = first ? first : node;
		if (count == MOST_PORTS || !is_one_host(first, node))
			return -1;
		ends[count++] = ibpm_end_at(scope->fabric, i);
	}
	return count;
}

/* The sweeps that follow a pinned range must not move its steps. */
static int64_t choose_step(struct ibpm_span span, struct ibpm_kept kept)
{
	int64_t end_ns = kept.span.until_ns + (span.until_ns == IBPM_NEVER ? 0 : kept.fresh_for_ns);
	int64_t step_ns =
		(IBPM_MIN(span.until_ns, end_ns) - IBPM_MAX(span.since_ns, kept.span.since_ns)) /
		POINTS;

	return step_ns < IBPM_SECOND ? IBPM_MAX(step_ns, 0)
				     : (step_ns + IBPM_SECOND - 1) / IBPM_SECOND * IBPM_SECOND;
}

int ibpm_route_series(struct ibpm_api_call *call)
{
	struct ibpm_steps steps = { .db = call->api->db, .each = put_point, .context = call };
	struct ibpm_end ends[MOST_PORTS];
	int count;

	if (ibpm_api_scope(call) < 0)
		return -1;
	count = list_chosen(&call->scope, ends);
	if (count < 0 || (call->scope.chosen && !count))
		return IBPM_API_REFUSE(call, 400, "node: a series is of one node, host or port");
	steps.step_ns = choose_step(call->span, ibpm_find_kept(call->api->db));
	ibpm_add_point_columns(call->table);
	return ibpm_query_history(&steps, call->span, ends, (size_t)count, &call->error);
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
