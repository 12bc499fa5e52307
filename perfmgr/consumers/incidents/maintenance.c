/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "common/snapshot/check.h"
#include "common/util/text.h"
#include "perfmgr/consumers/incidents/maintenance.h"

/* Each is searched for each port of each open incident, once a second. */
#define MAX_WINDOWS 1000

int ibpm_port_id_order(const void *left, const void *right)
{
	const struct ibpm_port_id *a = left, *b = right;

	return a->guid != b->guid ? (a->guid > b->guid ? 1 : -1) : a->number - b->number;
}

void ibpm_maintenance_clear(struct ibpm_maintenance *maintenance)
{
	ibpm_maintenance_prune(maintenance, IBPM_NEVER);
	free(maintenance->windows);
	maintenance->windows = NULL;
}

int ibpm_maintenance_add(struct ibpm_maintenance *maintenance, int64_t from_ns, int64_t until_ns,
			 const char *note, struct ibpm_error *error)
{
	struct ibpm_maintenance_window *window;

	if (maintenance->count == MAX_WINDOWS)
		return ibpm_fail(error, "up to 1,000 times of maintenance may be planned");
	if (!ibpm_grow(&maintenance->windows, maintenance->count, sizeof(*window)))
		return ibpm_fail(error, "out of memory");
	window = &maintenance->windows[maintenance->count++];
	*window = (struct ibpm_maintenance_window){ .from_ns = from_ns, .until_ns = until_ns };
	ibpm_text_clean(window->note, sizeof(window->note), note, strlen(note));
	return 0;
}

int ibpm_maintenance_add_port(struct ibpm_maintenance *maintenance, struct ibpm_port_id port,
			      struct ibpm_error *error)
{
	struct ibpm_maintenance_window *window = &maintenance->windows[maintenance->count - 1];
	size_t ports = 0;

	for (size_t i = 0; i < maintenance->count; i++)
		ports += maintenance->windows[i].port_count;
	if (ports >= IBPM_MAX_PORTS)
		return ibpm_fail(error, "maintenance may cover up to %u ports in all",
				 IBPM_MAX_PORTS);
	if (!ibpm_grow(&window->ports, window->port_count, sizeof(port)))
		return ibpm_fail(error, "out of memory");
	window->ports[window->port_count++] = port;
	return 0;
}

void ibpm_maintenance_prune(struct ibpm_maintenance *maintenance, int64_t time_ns)
{
	size_t kept = 0;

	for (size_t i = 0; i < maintenance->count; i++) {
		const struct ibpm_maintenance_window *window = &maintenance->windows[i];

		if (window->port_count && window->until_ns > time_ns)
			maintenance->windows[kept++] = *window;
		else
			free(window->ports);
	}
	maintenance->count = kept;
}

const struct ibpm_maintenance_window *
ibpm_maintenance_at(const struct ibpm_maintenance *maintenance, struct ibpm_port_id port,
		    int64_t time_ns)
{
	for (size_t i = 0; i < maintenance->count; i++) {
		const struct ibpm_maintenance_window *window = &maintenance->windows[i];

		if (window->from_ns <= time_ns && time_ns < window->until_ns &&
		    window->port_count &&
		    bsearch(&port, window->ports, window->port_count, sizeof(port),
			    ibpm_port_id_order))
			return window;
	}
	return NULL;
}
