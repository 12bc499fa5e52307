/* SPDX-License-Identifier: BSD-2-Clause */
/* The runs of measuring windows, and a run's report from its file beside the database. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/units.h"
#include "tools/dashboard/server/routes_window.h"
#include "tools/output/window_rows.h"
#include "tools/query/windows/so_far.h"

struct wanted {
	struct ibpm_window_file file;
	int64_t run; /* 0 if none is named */
};

static int read_wanted(struct ibpm_api_call *call, const char *name, struct wanted *wanted)
{
	const char *run = ibpm_api_text(call, "run");

	*wanted = (struct wanted){ .run = run ? ibpm_parse_count(run) : 0 };
	if (!name || !ibpm_window_name_is_good(name))
		return IBPM_API_REFUSE(call, 400, IBPM_WINDOW_NAME_RULE);
	if (run && wanted->run <= 0)
		return IBPM_API_REFUSE(call, 400, "run=%.64s: expected a `run` of /api/windows",
				       run);
	snprintf(wanted->file.name, sizeof(wanted->file.name), "%s", name);
	return 0;
}

static bool is_wanted(const struct wanted *wanted, const struct ibpm_window_file *file)
{
	return strcmp(file->name, wanted->file.name) == 0 &&
	       (!wanted->run || ibpm_window_run(&file->head) == wanted->run);
}

int ibpm_api_runs_of(struct ibpm_api_call *call, const char *name, struct ibpm_runs *runs)
{
	const struct ibpm_span span = { 0, call->span.until_ns };
	struct wanted wanted;
	size_t kept = 0;

	*runs = (struct ibpm_runs){ 0 };
	if (read_wanted(call, name, &wanted) < 0 ||
	    ibpm_query_runs(call->api->db, call->api->windows, span, runs, &call->error) < 0)
		return -1;
	for (size_t i = 0; i < runs->count; i++) {
		const struct ibpm_run run = runs->items[i];

		if (is_wanted(&wanted, &run.file))
			runs->items[kept++] = run;
		else
			free(run.hosts);
	}
	runs->count = kept;
	return 0;
}

static void put_run(struct ibpm_table *table, const struct ibpm_run *run)
{
	const struct ibpm_window_head *head = &run->file.head;
	const struct ibpm_run_summary *summary = &run->summary;

	ibpm_table_text(table, run->file.name);
	ibpm_table_integer_if(table, head->started_ns, ibpm_window_run(head));
	ibpm_table_integer_if(table, head->started_ns, head->started_ns);
	ibpm_table_integer_if(table, head->stopped_ns, head->stopped_ns);
	ibpm_table_text(table, ibpm_run_state_name(run->state));
	ibpm_table_integer(table, head->owner);
	ibpm_table_integer(table, head->ports);
	ibpm_table_text(table, run->hosts);
	ibpm_table_integer_if(table, run->host_count >= 0, run->host_count);
	ibpm_table_integer_if(table, summary->is_known, summary->xmit_bytes);
	ibpm_table_integer_if(table, summary->is_known, summary->rcv_bytes);
	ibpm_table_integer_if(table, summary->is_known, summary->errors);
	ibpm_table_integer_if(table, summary->is_known, summary->peer_errors);
	ibpm_table_real(table, summary->evenness > 0 ? summary->evenness : NAN);
	ibpm_table_integer(table, summary->is_incomplete);
	ibpm_table_integer(table, run->has_file);
}

int ibpm_route_windows(struct ibpm_api_call *call)
{
	static const struct ibpm_column columns[] = {
		{ "name", NULL, IBPM_AS_TEXT },		 { "run", NULL, IBPM_AS_NUMBER },
		{ "started", NULL, IBPM_AS_TIME },	 { "stopped", NULL, IBPM_AS_TIME },
		{ "state", NULL, IBPM_AS_TEXT },	 { "owner", NULL, IBPM_AS_NUMBER },
		{ "ports", NULL, IBPM_AS_NUMBER },	 { "hosts", NULL, IBPM_AS_TEXT },
		{ "host_count", NULL, IBPM_AS_NUMBER },	 { "xmit_bytes", NULL, IBPM_AS_BYTES },
		{ "rcv_bytes", NULL, IBPM_AS_BYTES },	 { "errors", NULL, IBPM_AS_NUMBER },
		{ "peer_errors", NULL, IBPM_AS_NUMBER }, { "evenness", NULL, IBPM_AS_NUMBER },
		{ "incomplete", NULL, IBPM_AS_FLAG },	 { "has_report", NULL, IBPM_AS_FLAG },
	};
	const char *name = ibpm_api_text(call, "name");
	struct ibpm_runs runs;
	int result = name ? ibpm_api_runs_of(call, name, &runs)
			  : ibpm_query_runs(call->api->db, call->api->windows, call->span, &runs,
					    &call->error);

	IBPM_API_COLUMNS(call, columns);
	for (size_t i = 0; result == 0 && i < runs.count && ibpm_api_row(call); i++)
		put_run(call->table, &runs.items[i]);
	ibpm_runs_release(&runs);
	return result;
}

static void take_if_wanted(void *context, __attribute__((unused)) const char *path,
			   const struct ibpm_window_file *file)
{
	struct wanted *wanted = context;

	if (file && is_wanted(wanted, file))
		wanted->file = *file;
}

/* Returns the bytes that `window` points into. */
static char *load(struct ibpm_api_call *call, struct wanted *wanted, struct ibpm_window *window)
{
	char *data;

	if (wanted->run)
		ibpm_window_scan(call->api->windows, take_if_wanted, wanted, &call->error);
	data = ibpm_window_load(call->api->windows, &wanted->file, window, &call->error);
	if (data ? !wanted->run || ibpm_window_run(&window->head) == wanted->run : errno != ENOENT)
		return data;
	free(data);
	IBPM_API_REFUSE(
		call, 404,
		"%swindow %s has been deleted or has expired, or its file is not beside the database",
		wanted->run ? "that run of " : "", wanted->file.name);
	return NULL;
}

int ibpm_route_window(struct ibpm_api_call *call)
{
	static const enum ibpm_window_by choices[] = { IBPM_WINDOW_BY_NODE, IBPM_WINDOW_BY_PORT,
						       IBPM_WINDOW_BY_HOST, IBPM_WINDOW_BY_RAIL };
	int by = ibpm_api_choice(call, "by",
				 (const char *const[]){ "node", "port", "host", "rail", NULL });
	struct ibpm_snapshot *so_far = NULL;
	struct ibpm_window window;
	struct wanted wanted;
	int result = 0;
	char *data;

	if (by < 0 || read_wanted(call, ibpm_api_text(call, "name"), &wanted) < 0 ||
	    !(data = load(call, &wanted, &window)))
		return -1;
	/* Without `run`, a stopped window is whole whatever the range, as in the first release. */
	if (!window.end || (wanted.run && window.head.stopped_ns > call->span.until_ns)) {
		result = ibpm_query_window_so_far(call->api->db, &window, call->span.until_ns,
						  &so_far, &call->error);
		window.end = so_far;
	}
	if (result == 0)
		ibpm_window_rows_begin(call->table, &window, choices[by]);
	free(so_far);
	free(data);
	return result;
}
