/* SPDX-License-Identifier: BSD-2-Clause */
/* The sqlite event-db plugin: its callbacks, and trying again after a failed write. */
#include <limits.h>
#include <stdlib.h>

#include <ibpm/plugin.h>

#include "backlog.h"
#include "file.h"
#include "retention.h"
#include "sweep.h"

struct plugin {
	const struct ibpm_host *host;
	const char *path;
	struct ibpm_sql db;
	struct ibpm_sql_sweeps sweeps;
	struct ibpm_sql_retention retention;
	const struct ibpm_snapshot *newest;
	bool newest_is_stored;
	bool faulty;
	struct ibpm_sql_backlog backlog;
};

static void report_fault(struct plugin *plugin, const char *action)
{
	char text[PATH_MAX];

	snprintf(text, sizeof(text), "cannot %s %s: %s", action, plugin->path, plugin->db.error);
	plugin->host->set_fault(plugin->host, text);
	plugin->faulty = true;
}

static int open_plugin(const struct ibpm_host *host, void **context)
{
	const char *path = host->option(host, "sqlite.path");
	struct plugin *plugin = path ? calloc(1, sizeof(*plugin)) : NULL;

	if (!plugin) {
		host->set_fault(host, path ? "out of memory" : "sqlite.path is not set");
		return -1;
	}
	plugin->host = host;
	plugin->path = path;
	ibpm_sql_retention_init(&plugin->retention, host);
	if (ibpm_sql_open(&plugin->db, path) < 0) {
		report_fault(plugin, "open");
		free(plugin);
		return -1;
	}
	host->set_detail(host, path);
	*context = plugin;
	return 0;
}

static void take_snapshot(void *context, const struct ibpm_snapshot *snapshot)
{
	struct plugin *plugin = context;
	const struct ibpm_snapshot *stored = plugin->newest_is_stored ? plugin->newest : NULL;

	ibpm_sql_retention_announce(&plugin->retention, snapshot);
	plugin->newest = snapshot;
	plugin->newest_is_stored =
		ibpm_sql_store_snapshot(&plugin->db, &plugin->sweeps, snapshot, stored) == 0;
	if (!plugin->newest_is_stored)
		report_fault(plugin, "write");
}

static void store_events(struct plugin *plugin)
{
	if (plugin->backlog.count && ibpm_sql_backlog_store(&plugin->db, &plugin->backlog) < 0)
		report_fault(plugin, "write");
}

static void take_event(void *context, const struct ibpm_event *event)
{
	struct plugin *plugin = context;

	if (event->type >= IBPM_EVENT_TYPE_COUNT)
		return;
	/* After one failure only flush tries again, or each event would wait for the lock. */
	if (plugin->backlog.count == IBPM_SQL_BACKLOG_SIZE && !plugin->backlog.dropped)
		store_events(plugin);
	ibpm_sql_backlog_add(&plugin->backlog, event);
}

static bool snapshot_waits(const struct plugin *plugin)
{
	return plugin->newest && !plugin->newest_is_stored;
}

static void flush(void *context)
{
	struct plugin *plugin = context;

	store_events(plugin);
	if (snapshot_waits(plugin))
		take_snapshot(plugin, plugin->newest);
	/* Also when a write has failed, which may be for lack of room. */
	if (ibpm_sql_maintain(&plugin->db, &plugin->retention) < 0) {
		report_fault(plugin, "prune");
		return;
	}
	if (plugin->faulty && !plugin->backlog.count && !snapshot_waits(plugin)) {
		plugin->host->set_fault(plugin->host, NULL);
		plugin->faulty = false;
	}
}

static void close_plugin(void *context)
{
	struct plugin *plugin = context;

	flush(plugin);
	ibpm_sql_ledger_clear(&plugin->sweeps.ledger);
	ibpm_sql_close(&plugin->db);
	free(plugin);
}

IBPM_EXPORT const struct ibpm_plugin ibpm_plugin = {
	IBPM_PLUGIN_HEADER,	   .events = IBPM_ALL_EVENTS, .open = open_plugin,
	.snapshot = take_snapshot, .event = take_event,	      .flush = flush,
	.close = close_plugin,
};
