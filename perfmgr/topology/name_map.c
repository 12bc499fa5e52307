/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/lines.h"
#include "perfmgr/topology/name_map.h"

#define MAX_FILE_SIZE (16 << 20) /* over 300 bytes for each LID of a full subnet */
#define MAX_LOGGED_LINES 10

struct entry {
	uint64_t guid;
	const char *name; /* within lines.text */
};

struct ibpm_name_map {
	struct ibpm_lines lines;
	struct entry *entries;
	size_t count;
	size_t capacity;
};

static bool parse_line(char *line, struct entry *entry)
{
	char *end;

	errno = 0;
	entry->guid = strtoull(line, &end, 0); /* in any base that OpenSM takes */
	if (errno || *line < '0' || *line > '9' || !entry->guid || !*end || !strchr(" \t\"", *end))
		return false;
	entry->name = ibpm_lines_value(end);
	return entry->name && *entry->name;
}

static int add(struct ibpm_name_map *map, const struct entry *entry)
{
	if (map->count == map->capacity) {
		size_t capacity = 2 * map->capacity + 64;
		struct entry *entries = reallocarray(map->entries, capacity, sizeof(*entries));

		if (!entries)
			return -1;
		map->entries = entries;
		map->capacity = capacity;
	}
	map->entries[map->count++] = *entry;
	return 0;
}

static int by_guid_then_line(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	if (a->guid != b->guid)
		return a->guid > b->guid ? 1 : -1;
	return (a->name > b->name) - (a->name < b->name);
}

static int read_entries(struct ibpm_name_map *map, const char *path, struct ibpm_log *log)
{
	unsigned bad_lines = 0;
	struct entry entry;
	char *line;

	while ((line = ibpm_lines_next(&map->lines))) {
		if (parse_line(line, &entry)) {
			if (add(map, &entry) < 0)
				return -1;
		} else if (++bad_lines <= MAX_LOGGED_LINES) {
			ibpm_log(log, IBPM_WARNING, "%s:%u: passed over; expected 0xGUID \"name\"",
				 path, map->lines.number);
		}
	}
	if (bad_lines > MAX_LOGGED_LINES)
		ibpm_log(log, IBPM_WARNING, "%s: %u lines passed over in all", path, bad_lines);
	if (map->count)
		qsort(map->entries, map->count, sizeof(*map->entries), by_guid_then_line);
	return 0;
}

struct ibpm_name_map *ibpm_name_map_read(const char *path, struct ibpm_log *log,
					 struct ibpm_error *error)
{
	struct ibpm_name_map *map = calloc(1, sizeof(*map));

	ibpm_fail(error, "out of memory for %s", path);
	if (map && ibpm_lines_open(&map->lines, path, MAX_FILE_SIZE, error) == 0 &&
	    read_entries(map, path, log) == 0)
		return map;
	ibpm_name_map_destroy(map);
	return NULL;
}

void ibpm_name_map_destroy(struct ibpm_name_map *map)
{
	if (!map)
		return;
	ibpm_lines_close(&map->lines);
	free(map->entries);
	free(map);
}

/* Of two lines for one GUID the first wins, as in OpenSM. */
const char *ibpm_name_map_find(const struct ibpm_name_map *map, uint64_t guid)
{
	size_t low = 0, high;

	if (!map)
		return NULL;
	for (high = map->count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (map->entries[middle].guid < guid)
			low = middle + 1;
		else
			high = middle;
	}
	return low < map->count && map->entries[low].guid == guid ? map->entries[low].name : NULL;
}
