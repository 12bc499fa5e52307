/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/config/name_map.h"
#include "common/util/lines.h"

#define MAX_FILE_SIZE (16 << 20) /* over 300 bytes for each LID of a full subnet */
#define MAX_WARNINGS 10

struct entry {
	uint64_t guid;
	const char *name; /* within lines.text */
	unsigned line;
};

struct ibpm_name_map {
	struct ibpm_lines lines;
	struct entry *entries;
	size_t count;
	size_t capacity;
};

struct warnings {
	const char *path;
	void (*warn)(void *context, const char *text);
	void *context;
	unsigned count;
};

static void pass_over(struct warnings *warnings, unsigned line, const char *why)
{
	struct ibpm_error warning;

	if (++warnings->count > MAX_WARNINGS)
		return;
	ibpm_fail(&warning, "%s:%u: passed over; %s", warnings->path, line, why);
	warnings->warn(warnings->context, warning.text);
}

static bool parse_line(char *line, struct entry *entry)
{
	char *end;

	errno = 0;
	entry->guid = strtoull(line, &end, 0); /* in any base that OpenSM takes */
	if (errno || *line < '0' || *line > '9' || !entry->guid || !*end || !strchr(" \t\"", *end))
		return false;
	entry->name = ibpm_lines_value(end);
	return entry->name && entry->name[strspn(entry->name, " \t")];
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
	return (a->line > b->line) - (a->line < b->line);
}

/* Of two lines for one GUID the first wins, as in OpenSM. */
static void drop_repeats(struct ibpm_name_map *map, struct warnings *warnings)
{
	size_t kept = 0;

	for (size_t i = 0; i < map->count; i++) {
		const struct entry *entry = &map->entries[i],
				   *first = kept ? &map->entries[kept - 1] : NULL;
		char why[64];

		if (!first || first->guid != entry->guid) {
			map->entries[kept++] = *entry;
		} else if (strcmp(first->name, entry->name) != 0) {
			snprintf(why, sizeof(why), "line %u names this GUID already", first->line);
			pass_over(warnings, entry->line, why);
		}
	}
	map->count = kept;
}

static int read_entries(struct ibpm_name_map *map, struct warnings *warnings)
{
	struct ibpm_error summary;
	char *line;

	while ((line = ibpm_lines_next(&map->lines))) {
		struct entry entry = { .line = map->lines.number };

		if (!parse_line(line, &entry))
			pass_over(warnings, entry.line, "expected 0xGUID \"name\"");
		else if (add(map, &entry) < 0)
			return -1;
	}
	if (map->count)
		qsort(map->entries, map->count, sizeof(*map->entries), by_guid_then_line);
	drop_repeats(map, warnings);

	ibpm_fail(&summary, "%s: %u lines passed over in all", warnings->path, warnings->count);
	if (warnings->count > MAX_WARNINGS)
		warnings->warn(warnings->context, summary.text);
	return 0;
}

struct ibpm_name_map *ibpm_name_map_read(const char *path,
					 void (*warn)(void *context, const char *text),
					 void *context, struct ibpm_error *error)
{
	struct warnings warnings = { path, warn, context, 0 };
	struct ibpm_name_map *map = calloc(1, sizeof(*map));

	ibpm_fail(error, "out of memory for %s", path);
	if (map && ibpm_lines_open(&map->lines, path, MAX_FILE_SIZE, error) == 0 &&
	    read_entries(map, &warnings) == 0)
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
