/* SPDX-License-Identifier: BSD-2-Clause */
/* The dashboard's JSON API, which docs/dashboard.md describes. It knows nothing of HTTP's wire. */
#ifndef IBPM_DASHBOARD_SERVER_API_H
#define IBPM_DASHBOARD_SERVER_API_H

#include <limits.h>
#include <sys/types.h>

#include "tools/output/table.h"
#include "tools/query/fabric_view.h"

struct ibpm_api {
	char database[PATH_MAX];
	char windows[PATH_MAX + 16]; /* the folder of their files */
	sqlite3 *db;		     /* during a call */
	ino_t inode;		     /* of the file that the fabric view is from */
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
	unsigned status; /* HTTP's */
	struct ibpm_error error;
};

/* Writes the answer, or sets a status other than 200 and the error. */
void ibpm_api_answer(struct ibpm_api_call *call, const char *route);

/* For the routes. Each returns -1 with the error set; the status is 503 unless it says otherwise.
 */

/* NULL if it is not given, or empty. */
const char *ibpm_api_text(const struct ibpm_api_call *call, const char *name);
/* The value's place among `choices`, which end with NULL; 0 if it is not given. */
int ibpm_api_choice(struct ibpm_api_call *call, const char *name, const char *const *choices);
int ibpm_api_load_view(struct ibpm_api_call *call);
/* From the parameter `node`. scope->chosen is for free(). Loads the fabric view only if it is
 * given. */
int ibpm_api_scope(struct ibpm_api_call *call, struct ibpm_scope *scope);
/* Each port's error rises within the span, for free(). Needs the fabric view. */
int64_t *ibpm_api_errors_by_port(struct ibpm_api_call *call);
/* False, and noted, once the limit on rows is reached. */
bool ibpm_api_row(struct ibpm_api_call *call);

#define IBPM_API_COLUMNS(call, columns) \
	ibpm_table_add_columns((call)->table, columns, IBPM_COUNT(columns))

/* clang-format off */
#define IBPM_ROUTES(X) \
	X(status) X(series) X(errors) X(events) \
	X(search) X(ports) X(problems) X(congestion) \
	X(switches) X(trunks) X(window)
/* clang-format on */

#define IBPM_DECLARE_ROUTE(name) int ibpm_route_##name(struct ibpm_api_call *call);
IBPM_ROUTES(IBPM_DECLARE_ROUTE)

#endif
