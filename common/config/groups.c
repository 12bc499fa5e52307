/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/config/groups.h"
#include "common/config/locations.h"
#include "common/util/text.h"

#define MAX_FILE_SIZE (4 << 20)

static const char *followed_run_dir;

static int by_name(const void *left, const void *right)
{
	const struct ibpm_node_group *a = left, *b = right;
	int order = strcasecmp(a->name, b->name);

	return order ? order : (a->line > b->line) - (a->line < b->line);
}

static bool read_line(struct ibpm_node_group *group, char *line)
{
	char *colon = strchr(line, ':');

	if (!colon)
		return false;
	*colon = '\0';
	group->name = ibpm_text_trim(line + (*line == '@'));
	group->nodes = ibpm_lines_value(colon + 1);
	return group->nodes && *group->name && !strpbrk(group->name, " \t,[]");
}

int ibpm_node_groups_read(struct ibpm_node_groups *groups, const char *path,
			  struct ibpm_error *error)
{
	char *line;

	*groups = (struct ibpm_node_groups){ 0 };
	if (ibpm_lines_open(&groups->lines, path, MAX_FILE_SIZE, error) < 0)
		return -1;
	while ((line = ibpm_lines_next(&groups->lines))) {
		if (!ibpm_grow(&groups->items, groups->count, sizeof(*groups->items)))
			return ibpm_fail(error, "out of memory");
		groups->items[groups->count].line = groups->lines.number;
		if (!read_line(&groups->items[groups->count++], line))
			return ibpm_fail(error,
					 "%s:%u: expected a line like `rack1: n[01-32],leaf01`",
					 path, groups->lines.number);
	}
	if (groups->count)
		qsort(groups->items, groups->count, sizeof(*groups->items), by_name);
	return 0;
}

void ibpm_node_groups_release(struct ibpm_node_groups *groups)
{
	ibpm_lines_close(&groups->lines);
	free(groups->items);
	*groups = (struct ibpm_node_groups){ 0 };
}

const struct ibpm_node_group *ibpm_node_groups_find(const struct ibpm_node_groups *groups,
						    const char *name, size_t *count)
{
	size_t first = 0;

	for (size_t high = groups->count; first < high;) {
		size_t middle = first + (high - first) / 2;

		if (strcasecmp(groups->items[middle].name, name) < 0)
			first = middle + 1;
		else
			high = middle;
	}
	for (*count = 0; first + *count < groups->count &&
			 strcasecmp(groups->items[first + *count].name, name) == 0;)
		++*count;
	return *count ? groups->items + first : NULL;
}

void ibpm_node_groups_follow(const char *run_dir)
{
	followed_run_dir = run_dir;
}

int ibpm_node_groups_read_sites(struct ibpm_node_groups *groups, struct ibpm_error *error)
{
	const char *path = followed_run_dir ? getenv("IBPM_GROUPS") : NULL;
	struct ibpm_locations locations;

	*groups = (struct ibpm_node_groups){ 0 };
	if (path && *path)
		return ibpm_node_groups_read(groups, path, error);
	if (followed_run_dir && ibpm_locations_read(&locations, followed_run_dir, error) == 0 &&
	    *locations.groups)
		return ibpm_node_groups_read(groups, locations.groups, error);
	return ibpm_fail(
		error,
		"there is no file of groups; name one in the option `groups`, or in IBPM_GROUPS");
}
