/* SPDX-License-Identifier: BSD-2-Clause */
/* The dashboard's JSON API, which ibpm-api(7) describes. HTTP itself is left to http.c. */
#ifndef IBPM_DASHBOARD_SERVER_API_H
#define IBPM_DASHBOARD_SERVER_API_H

#include <limits.h>
#include <sys/types.h>

#include "tools/output/table.h"
#include "tools/output/unread.h"
#include "tools/query/fabric_view.h"
#include "tools/query/incidents.h"

struct ibpm_api {
	char database[PATH_MAX];
	char windows[PATH_MAX + 16]; /* the folder of the measuring windows' files */
	char baseline[PATH_MAX];     /* the file by which jobs are judged; or empty */
	struct ibpm_db *db;	     /* open only during a call */
	ino_t inode;		     /* of the file that the cache and the view are from */
	struct ibpm_past_cache cache;
	struct ibpm_fabric_view view;
	int64_t deadline_ns;
};

struct ibpm_api_call {
	struct ibpm_api *api;
	const char *(*parameter)(void *context, const char *name); /* NULL if it is not given */
	void *context;
	FILE *out;
	enum ibpm_format format;

	struct ibpm_span span;
	struct ibpm_table *table;
	int64_t rows_left;
	bool truncated;
	struct ibpm_scope scope; /* the ports that the request is about, once a route has asked */
	struct ibpm_warnings warnings;
	unsigned status; /* the HTTP status code */
	struct ibpm_error error;
};

/* Loads the newest fabric, so that the first request need not. That one reports a failure. */
void ibpm_api_prepare(struct ibpm_api *api);
void ibpm_api_release(struct ibpm_api *api);
/* Writes the answer, or sets a status other than 200 and the error. */
void ibpm_api_answer(struct ibpm_api_call *call, const char *route);

/*
 * Helpers for the routes. One that fails returns -1 or NULL and sets call->error. The status stays
 * 503, unless a parameter was at fault.
 */

/* Returns a parameter's value, or NULL if it is absent or empty. */
const char *ibpm_api_text(const struct ibpm_api_call *call, const char *name);
/* Returns the value's index in the NULL-terminated `choices`; 0 if the parameter is absent. */
int ibpm_api_choice(struct ibpm_api_call *call, const char *name, const char *const *choices);
/* Sets the HTTP status and the error, as ibpm_fail() does. Gives -1. */
#define IBPM_API_REFUSE(call, code, ...) \
	((call)->status = (code), ibpm_fail(&(call)->error, __VA_ARGS__))
int ibpm_api_load_view(struct ibpm_api_call *call);
/* Sets call->scope to the ports that the parameter `node` names, or those of `incident`. */
int ibpm_api_scope(struct ibpm_api_call *call);
/* Calls `each` for the incident that a parameter names, as it was at the span's end. */
int ibpm_api_find_incident(struct ibpm_api_call *call, const char *parameter,
			   ibpm_incident_taker each, void *context);
/* Returns the node's place among the hosts. */
const struct ibpm_named_node *ibpm_api_name(struct ibpm_fabric_view *view, uint32_t node);
/* Puts the name of the node's host as a cell; null for a switch. Load the view first. */
void ibpm_api_put_host(struct ibpm_api_call *call, uint32_t node);
/* Adds what the span lacks to call->warnings. */
int ibpm_api_check_span(struct ibpm_api_call *call, unsigned sources);
/* Returns each port's new errors in the span, which the caller frees. Load the view first. */
int64_t *ibpm_api_errors_by_port(struct ibpm_api_call *call);
/* Call before each row. Returns false, and sets call->truncated, once the row limit is reached. */
bool ibpm_api_row(struct ibpm_api_call *call);

#define IBPM_API_COLUMNS(call, columns) \
	ibpm_table_add_columns((call)->table, columns, IBPM_COUNT(columns))

/* clang-format off */
#define IBPM_FROM_COUNTS (IBPM_FROM_SAMPLES | IBPM_FROM_ERRORS | IBPM_FROM_LINKS)
/* Each route, with what its answer is made from, for the warnings. */
#define IBPM_ROUTES(X) \
	X(status, 0) \
	X(series, IBPM_FROM_SAMPLES | IBPM_FROM_LINKS) \
	X(errors, IBPM_FROM_ERRORS | IBPM_FROM_LINKS) \
	X(events, IBPM_FROM_EVENTS) \
	X(incidents, IBPM_FROM_INCIDENTS) \
	X(search, 0) \
	X(hosts, IBPM_FROM_COUNTS) \
	X(cable, IBPM_FROM_ERRORS) \
	X(ports, IBPM_FROM_COUNTS) \
	X(problems, IBPM_FROM_ERRORS | IBPM_FROM_LINKS) \
	X(congestion, IBPM_FROM_SAMPLES | IBPM_FROM_LINKS) \
	X(switches, IBPM_FROM_SAMPLES | IBPM_FROM_LINKS) \
	X(trunks, IBPM_FROM_COUNTS) \
	X(path, IBPM_FROM_COUNTS) \
	X(job, 0) \
	X(windows, IBPM_FROM_EVENTS) \
	X(window, 0)
/* clang-format on */

#define IBPM_DECLARE_ROUTE(name, sources) int ibpm_route_##name(struct ibpm_api_call *call);
IBPM_ROUTES(IBPM_DECLARE_ROUTE)

#endif
