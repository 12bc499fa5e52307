/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "common/util/hostlist.h"
#include "tools/analysis/groups.h"
#include "tools/cli/client.h"
#include "tools/cli/time_range.h"
#include "tools/cli/windows.h"
#include "tools/commands/tree_sides.h"
#include "tools/output/buffer.h"

static const enum ibpm_side masks[2] = { IBPM_SENDS, IBPM_RECEIVES };

static char *list_hosts(const struct ibpm_groups *hosts, const uint8_t *sides, enum ibpm_side side)
{
	const char **names =
		ibpm_need(calloc((size_t)hosts->fabric->port_count + 1, sizeof(*names)));
	struct ibpm_buffer list;
	size_t count = 0;

	for (uint32_t i = 0; i < hosts->fabric->port_count; i++)
		if (sides[i] & side)
			names[count++] = ibpm_group_name_of_port(hosts, i);
	if (count)
		ibpm_hostlist_write(ibpm_buffer_open(&list), names, count);
	free(names);
	return count ? ibpm_buffer_close(&list) : NULL;
}

static void append(char **list, const char *name)
{
	char *longer;

	if (asprintf(&longer, "%s%s%s", *list ? *list : "", *list ? "," : "", name) < 0)
		ibpm_need(NULL);
	free(*list);
	*list = longer;
}

/* A window that has just been opened counts for the present, though no sweep has seen it. */
static bool was_open(const struct ibpm_cli *cli, const struct ibpm_listed_window *window,
		     const struct ibpm_tree *tree)
{
	return (!ibpm_has_span_flag(cli) || window->started_ns <= tree->time_ns) &&
	       (window->stopped_ns < 0 ||
		(ibpm_has_span_flag(cli) && window->stopped_ns >= tree->time_ns));
}

static unsigned sides_of_window(const struct ibpm_window *window, const struct ibpm_trees *trees,
				const struct ibpm_tree *tree)
{
	unsigned sides = 0;

	for (uint32_t i = 0; i < window->start->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(window->start, i);
		uint32_t index = ibpm_snapshot_find(trees->fabric, port->guid, port->number);

		if (window->asked_for[i] && index != IBPM_NO_PORT)
			sides |= tree->sides[index];
	}
	return sides;
}

static void add_window(const struct ibpm_cli *cli, const struct ibpm_listed_window *listed,
		       const struct ibpm_trees *trees, size_t count, struct ibpm_tree_sides *sides)
{
	struct ibpm_window window;
	struct ibpm_error is_gone;
	char *data = NULL;

	for (size_t i = 0; i < count; i++) {
		unsigned found;

		if (!was_open(cli, listed, &trees->items[i]))
			continue;
		if (!data && !(data = ibpm_window_fetch(cli, listed->name, &window, &is_gone)))
			return;
		found = sides_of_window(&window, trees, &trees->items[i]);
		for (int side = 0; side < 2; side++)
			if (found & masks[side])
				append(&sides[i].windows[side], listed->name);
	}
	free(data);
}

/* The report must not wait for a manager that hangs, or take another fabric's windows. */
static void add_windows(const struct ibpm_cli *cli, const struct ibpm_trees *trees, size_t count,
			struct ibpm_tree_sides *sides)
{
	struct ibpm_error ignored;
	json_t *status =
		ibpm_flag(cli, "db") ? NULL : ibpm_client_status(cli->run_dir, true, &ignored);
	size_t window_count = 0;
	struct ibpm_listed_window *windows =
		status ? ibpm_window_list(cli, &window_count, &ignored) : NULL;

	for (size_t i = 0; windows && i < window_count; i++)
		add_window(cli, &windows[i], trees, count, sides);
	free(windows);
	json_decref(status);
}

size_t ibpm_name_sides(const struct ibpm_cli *cli, const struct ibpm_trees *trees,
		       struct ibpm_tree_sides sides[IBPM_TREES_WITH_SIDES])
{
	struct ibpm_groups hosts;
	size_t count = 0;

	if (!trees->count)
		return 0;
	if (ibpm_groups_make(&hosts, trees->fabric, IBPM_BY_HOST) < 0)
		ibpm_need(NULL);
	for (; count < IBPM_MIN(trees->count, IBPM_TREES_WITH_SIDES) && trees->items[count].sides;
	     count++)
		for (int side = 0; side < 2; side++) {
			sides[count].hosts[side] =
				list_hosts(&hosts, trees->items[count].sides, masks[side]);
			sides[count].windows[side] = NULL;
		}
	ibpm_groups_release(&hosts);
	add_windows(cli, trees, count, sides);
	return count;
}

void ibpm_tree_sides_release(struct ibpm_tree_sides *sides)
{
	for (int side = 0; side < 2; side++) {
		free(sides->hosts[side]);
		free(sides->windows[side]);
	}
}
