/* SPDX-License-Identifier: BSD-2-Clause */
/* The file has a line `GUID PORT SERIAL` for each port. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include <ibpm/diagnostics.h>

#include "common/snapshot/check.h"
#include "common/util/files.h"
#include "common/util/lines.h"
#include "common/util/text.h"
#include "perfmgr/consumers/modules/modules.h"
#include "perfmgr/util/event.h"

#define MOST_LINE_BYTES 48

struct entry {
	uint64_t guid;
	uint8_t port;
	char serial[IBPM_MODULE_TEXT_SIZE];
};

struct modules {
	const struct ibpm_host *services;
	const struct ibpm_snapshot *snapshot;
	char path[PATH_MAX];
	struct entry *entries;
	size_t count;
	bool unsaved;
};

static int by_port(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return a->guid != b->guid ? (a->guid > b->guid) - (a->guid < b->guid) : a->port - b->port;
}

static bool add(struct modules *modules, const struct entry *entry)
{
	if (modules->count >= IBPM_MAX_PORTS ||
	    !ibpm_grow(&modules->entries, modules->count, sizeof(*entry)))
		return false;
	modules->entries[modules->count++] = *entry;
	return true;
}

static void sort(struct modules *modules)
{
	if (modules->count)
		qsort(modules->entries, modules->count, sizeof(*modules->entries), by_port);
}

static bool parse(char *line, struct entry *entry)
{
	unsigned long port;

	entry->guid = strtoull(line, &line, 16);
	port = strtoul(line, &line, 10);
	entry->port = (uint8_t)port;
	if (!entry->guid || !port || port > UINT8_MAX || *line != ' ')
		return false;
	ibpm_text_clean(entry->serial, sizeof(entry->serial), line + 1, strlen(line + 1));
	return strcmp(entry->serial, line + 1) == 0;
}

static int load(struct modules *modules, struct ibpm_error *error)
{
	struct ibpm_lines lines;
	struct entry entry;
	int result = 0;
	char *line;

	if (ibpm_lines_open(&lines, modules->path, (size_t)IBPM_MAX_PORTS * MOST_LINE_BYTES,
			    error) < 0)
		return errno == ENOENT ? 0 : ibpm_file_keep_aside(modules->path, error);
	while ((line = ibpm_lines_next(&lines)))
		if (!parse(line, &entry) || !add(modules, &entry))
			result = ibpm_fail(error, "%s:%u is damaged", modules->path, lines.number);
	ibpm_lines_close(&lines);
	sort(modules);
	return result < 0 ? ibpm_file_keep_aside(modules->path, error) : 0;
}

static void print(FILE *out, const void *context)
{
	const struct modules *modules = context;

	fputs("# The serial number that ibpm last read at each port.\n", out);
	for (size_t i = 0; i < modules->count; i++)
		fprintf(out, IBPM_GUID " %u %s\n", modules->entries[i].guid,
			modules->entries[i].port, modules->entries[i].serial);
}

static void save(void *context)
{
	struct modules *modules = context;
	struct ibpm_error error;

	if (!modules->unsaved)
		return;
	modules->unsaved = ibpm_file_print(modules->path, print, modules, &error) < 0;
	modules->services->set_fault(modules->services, modules->unsaved ? error.text : NULL);
}

/* False if the port is not in the snapshot yet. */
static bool announce(const struct modules *modules, const struct ibpm_diagnostics_row *row,
		     const char *old_serial)
{
	const struct ibpm_snapshot *snapshot = modules->snapshot;
	uint32_t index =
		snapshot ? ibpm_snapshot_find(snapshot, row->guid, row->port) : IBPM_NO_PORT;
	struct ibpm_event event = ibpm_event_make(IBPM_EVENT_CABLE_REPLACED, IBPM_INFO);

	if (index == IBPM_NO_PORT)
		return false;
	event.time_ns = row->module_ns;
	ibpm_event_say(&event, "cable replaced at ");
	ibpm_event_set_port(&event, snapshot, ibpm_snapshot_port(snapshot, index));
	ibpm_event_say(&event, ": serial number %s, was %s", row->module.serial_number, old_serial);
	modules->services->post(modules->services, &event);
	return true;
}

/* An empty cage keeps its last serial number, so that reseating a cable is no replacement. */
static void take_table(void *context, const struct ibpm_state_table *table)
{
	struct modules *modules = context;
	const size_t sorted = modules->count;
	struct ibpm_diagnostics_row row;

	for (uint32_t i = 0; ibpm_diagnostics_read(table, i, &row); i++) {
		struct entry now = { .guid = row.guid, .port = row.port };
		struct entry *known =
			sorted ? bsearch(&now, modules->entries, sorted, sizeof(now), by_port)
			       : NULL;

		memcpy(now.serial, row.module.serial_number, sizeof(now.serial));
		if (!*now.serial || (known && strcmp(known->serial, now.serial) == 0))
			continue;
		if (!known)
			add(modules, &now);
		else if (announce(modules, &row, known->serial))
			*known = now;
		modules->unsaved = true;
	}
	if (modules->count > sorted)
		sort(modules);
}

static void take_snapshot(void *context, const struct ibpm_snapshot *snapshot)
{
	((struct modules *)context)->snapshot = snapshot;
}

static int open_modules(const struct ibpm_host *services, void **context)
{
	struct modules *modules = calloc(1, sizeof(*modules));
	struct ibpm_error error;

	if (!modules) {
		services->set_fault(services, "out of memory");
		return -1;
	}
	modules->services = services;
	snprintf(modules->path, sizeof(modules->path), "%s/modules",
		 services->option(services, "state_dir"));
	if (load(modules, &error) < 0)
		services->log(services, IBPM_ERROR, error.text);
	*context = modules;
	return 0;
}

static void close_modules(void *context)
{
	struct modules *modules = context;

	save(modules);
	free(modules->entries);
	free(modules);
}

const struct ibpm_plugin ibpm_modules = {
	IBPM_PLUGIN_HEADER,
	.events = IBPM_BIT(IBPM_EVENT_SWEEP),
	.open = open_modules,
	.snapshot = take_snapshot,
	.flush = save,
	.close = close_modules,
	.flags = IBPM_PLUGIN_WANTS_TOPOLOGY,
	.tables = (const char *const[]){ IBPM_DIAGNOSTICS_TABLE, NULL },
	.table = take_table,
};
