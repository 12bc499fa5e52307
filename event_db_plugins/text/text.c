/* SPDX-License-Identifier: BSD-2-Clause */
/* text: keeps every port's totals in run_dir/totals.txt, for tools that read files like /proc's. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ibpm/plugin.h>

#define SECOND INT64_C(1000000000)

struct text {
	const struct ibpm_host *host;
	char path[PATH_MAX];
	char draft[PATH_MAX];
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
		port->number, port->epoch, port->time_ns / SECOND,
		(int)(port->time_ns % SECOND / 1000), port->stale != 0,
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

/* Always a new file, so that no link is followed; readable by all, whatever the umask. */
static FILE *create(const char *path)
{
	FILE *file;
	int fd;

	unlink(path);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (fd < 0)
		return NULL;
	file = fchmod(fd, 0644) == 0 ? fdopen(fd, "w") : NULL;
	if (!file)
		close(fd);
	return file;
}

static int replace(const struct text *text, const struct ibpm_snapshot *snapshot)
{
	FILE *file = create(text->draft);
	bool failed;

	if (!file)
		return -1;
	write_totals(file, snapshot);
	failed = ferror(file);
	if (fclose(file) != 0 || failed)
		return -1;
	return rename(text->draft, text->path);
}

static void text_snapshot(void *context, const struct ibpm_snapshot *snapshot)
{
	const struct text *text = context;
	char fault[IBPM_MESSAGE_SIZE], reason[128];

	if (replace(text, snapshot) == 0) {
		text->host->set_fault(text->host, NULL);
		return;
	}
	snprintf(fault, sizeof(fault), "cannot write %s: %s", text->path,
		 strerror_r(errno, reason, sizeof(reason)));
	unlink(text->draft);
	text->host->set_fault(text->host, fault);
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
	snprintf(text->draft, sizeof(text->draft), "%s/totals.txt.new", run_dir);
	host->set_detail(host, text->path);
	*context = text;
	return 0;
}

/* Totals that nobody updates would look like an idle fabric. */
static void text_close(void *context)
{
	struct text *text = context;

	unlink(text->path);
	free(text);
}

IBPM_EXPORT const struct ibpm_plugin ibpm_plugin = {
	IBPM_PLUGIN_HEADER,  .events = IBPM_BIT(IBPM_EVENT_SWEEP),
	.open = text_open,   .snapshot = text_snapshot,
	.close = text_close,
};
