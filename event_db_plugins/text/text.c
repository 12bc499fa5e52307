/* SPDX-License-Identifier: BSD-2-Clause */
/* text: keeps every port's totals in run_dir/totals.txt, for tools that read files like /proc's. */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include <ibpm/plugin.h>

#include "common/util/files.h"

struct text {
	const struct ibpm_host *host;
	char path[PATH_MAX];
};

/* printf would take most of the time on a large fabric. */
static void write_total(FILE *file, uint64_t value)
{
	char digits[24], *end = digits + sizeof(digits), *at = end;

	do
		*--at = (char)('0' + value % 10);
	while (value /= 10);
	*--at = ' ';
	fwrite_unlocked(at, 1, (size_t)(end - at), file);
}

/* The name comes last, because it may hold spaces. */
static void write_port(FILE *file, const struct ibpm_snapshot *snapshot,
		       const struct ibpm_port *port)
{
	const uint64_t *totals = ibpm_port_totals(snapshot, port);

	fprintf(file, "0x%016" PRIx64 " %u %" PRIu64 " %" PRId64 ".%06d %d %d", port->guid,
		port->number, port->epoch, port->time_ns / IBPM_SECOND,
		(int)(port->time_ns % IBPM_SECOND / 1000), port->stale != 0,
		(port->lower_bound & port->valid) != 0);
	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++) {
		if (port->valid & IBPM_BIT(id))
			write_total(file, totals[id]);
		else
			fputs_unlocked(" -", file);
	}
	fprintf(file, " %s\n", ibpm_port_name(snapshot, port));
}

static void write_totals(FILE *file, const struct ibpm_snapshot *snapshot)
{
	fputs("guid port epoch time stale lower_bound", file);
	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
		fprintf(file, " %s", ibpm_counter(id)->name);
	fputs(" node_name\n", file);
	for (uint32_t i = 0; i < snapshot->port_count; i++)
		write_port(file, snapshot, ibpm_snapshot_port(snapshot, i));
}

static int replace(const struct text *text, const struct ibpm_snapshot *snapshot,
		   struct ibpm_error *error)
{
	struct ibpm_draft draft;
	bool written = false;
	FILE *file;
	int fd;

	if (ibpm_draft_open(&draft, text->path, "new", error) < 0)
		return -1;
	fd = fcntl(draft.fd, F_DUPFD_CLOEXEC, 0);
	file = fd < 0 ? NULL : fdopen(fd, "w");
	if (file) {
		write_totals(file, snapshot);
		written = !ferror(file);
		written &= fclose(file) == 0;
	} else {
		ibpm_close(fd);
	}
	return ibpm_draft_close(&draft, written, false, error);
}

static void text_snapshot(void *context, const struct ibpm_snapshot *snapshot)
{
	const struct text *text = context;
	struct ibpm_error error;

	text->host->set_fault(text->host, replace(text, snapshot, &error) < 0 ? error.text : NULL);
}

static int text_open(const struct ibpm_host *host, void **context)
{
	const char *run_dir = host->option(host, "run_dir");
	struct text *text = run_dir ? calloc(1, sizeof(*text)) : NULL;

	if (!text) {
		host->set_fault(host, run_dir ? "out of memory" : "there is no run_dir");
		return -1;
	}
	text->host = host;
	snprintf(text->path, sizeof(text->path), "%s/totals.txt", run_dir);
	host->set_detail(host, text->path);
	*context = text;
	return 0;
}

/* Removes the file, since totals that nobody updates would look like an idle fabric. */
static void text_close(void *context)
{
	struct text *text = context;
	struct ibpm_error ignored;

	ibpm_unlink(text->path, &ignored);
	free(text);
}

IBPM_EXPORT const struct ibpm_plugin ibpm_plugin = {
	IBPM_PLUGIN_HEADER,  .events = IBPM_BIT(IBPM_EVENT_SWEEP),
	.open = text_open,   .snapshot = text_snapshot,
	.close = text_close,
};
