/* SPDX-License-Identifier: BSD-2-Clause */
/* A measuring window's rows, from its file beside the database. */
#include <errno.h>
#include <stdlib.h>

#include "common/protocol.h"
#include "common/util/files.h"
#include "tools/dashboard/server/api.h"
#include "tools/output/window_rows.h"

int ibpm_route_window(struct ibpm_api_call *call)
{
	static const enum ibpm_window_by choices[] = { IBPM_WINDOW_BY_NODE, IBPM_WINDOW_BY_PORT,
						       IBPM_WINDOW_BY_HOST, IBPM_WINDOW_BY_RAIL };
	int by = ibpm_api_choice(call, "by",
				 (const char *const[]){ "node", "port", "host", "rail", NULL });
	const char *name = ibpm_api_text(call, "name");
	char path[2 * PATH_MAX], *data;
	struct ibpm_window window;
	size_t size;
	int result;

	if (by < 0)
		return -1;
	if (!name || !ibpm_window_name_is_good(name)) {
		call->status = 400;
		return ibpm_fail(&call->error, IBPM_WINDOW_NAME_RULE);
	}
	snprintf(path, sizeof(path), "%s/%s" IBPM_WINDOW_ENDING, call->api->windows, name);
	data = ibpm_file_read(path, IBPM_MAX_ANSWER, &size, &call->error);
	if (!data && errno == ENOENT) {
		call->status = 404;
		ibpm_fail(
			&call->error,
			"window %s has been deleted or has expired, or its file is not beside the database",
			name);
	}
	result = data ? ibpm_window_decode(&window, data, size, &call->error) : -1;
	if (result == 0)
		ibpm_window_rows_begin(call->table, &window, choices[by]);
	free(data);
	return result;
}
