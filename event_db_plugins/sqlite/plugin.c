/* SPDX-License-Identifier: BSD-2-Clause */
/* The sqlite event-db plugin: its callbacks, and trying again after a failed write. */
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include <ibpm/plugin.h>

#include "common/util/units.h"
#include "event_db_plugins/sqlite/file/backup_lock.h"
#include "event_db_plugins/sqlite/file/owner.h"
#include "event_db_plugins/sqlite/file/recovery.h"
#include "event_db_plugins/sqlite/retention/loss.h"
#include "event_db_plugins/sqlite/retention/retention.h"
#include "event_db_plugins/sqlite/write/incidents.h"
#include "event_db_plugins/sqlite/write/rounds.h"
#include "event_db_plugins/sqlite/write/routes.h"
#include "event_db_plugins/sqlite/write/sweep.h"

/* A batch of events must fit the part of a small WAL that is kept for them. */
#define WAL_BYTES_PER_EVENT 4096
/* After this long, remaining work waits for the next flush, so that the plugin does not stall. */
#define WRITE_BUDGET_S 1.0

struct plugin {
	const struct ibpm_host *host;
	struct ibpm_sql_recovery recovery;
	struct ibpm_sql *db;
	struct ibpm_sql_owner owner;
	/* A standby has no sweeps, and must not lock the master out of a shared file. */
	bool standby;
	bool has_sm_table;
	uint64_t unacknowledged; /* the sequence of the last event, until it is acknowledged */
	struct ibpm_sql_sweeps sweeps;
	struct ibpm_sql_retention retention;
	struct ibpm_sql_backlog backlog;
	struct ibpm_sql_incidents incidents;
	struct ibpm_sql_routes routes;
	struct ibpm_state_table *readings; /* a copy of the diagnostics, until they are stored */
	int64_t fec_ns;			   /* of the last round of FEC totals */
	int64_t opened_ns;

	const struct ibpm_snapshot *newest;
	/* The snapshot before `newest`, if it was stored and is still valid. */
	const struct ibpm_snapshot *stored;
	bool newest_is_stored;
	bool sweep_is_stored; /* the sweep in `newest` is stored, though its topology may not be */
	uint64_t skipped;     /* sweeps not stored, and not yet reported in a gap event */
	int64_t first_skipped_ns;

	/* A write failed: only flush tries again, so events do not each wait for a lock. */
	bool faulty;
	bool failed;					       /* a write failed in this flush */
	char reason[sizeof(((struct ibpm_sql *)NULL)->error)]; /* why the first sweep was skipped */
};

static double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Only the first failure of a flush is shown, so that the text does not flicker. */
static void report_fault(struct plugin *plugin, const char *action)
{
	char text[PATH_MAX];

	if (plugin->failed)
		return;
	plugin->faulty = plugin->failed = true;
	if (!plugin->skipped)
		snprintf(plugin->reason, sizeof(plugin->reason), "%s", plugin->db->error);
	snprintf(text, sizeof(text), "cannot %s %s: %s", action, plugin->recovery.file.path,
		 plugin->db->error);
	plugin->host->set_fault(plugin->host, text);
}

static bool stay_connected(struct plugin *plugin)
{
	int result = ibpm_sql_connect(&plugin->recovery);

	if (result < 0)
		report_fault(plugin, plugin->db->handle ? "write" : "open");
	if (result > 0) {
		ibpm_sql_port_cache_clear(&plugin->sweeps.cache);
		ibpm_sql_incidents_start_again(&plugin->incidents);
		plugin->routes.waits = plugin->routes.time_ns;
		plugin->newest_is_stored = false;
	}
	return result >= 0;
}

/* Before its first sweep this manager may be a standby, so another owner is not yet a fault. */
static bool is_owner(struct plugin *plugin)
{
	if (ibpm_sql_own(&plugin->owner, plugin->db, plugin->recovery.file.real_path,
			 plugin->newest) == 0)
		return true;
	if (plugin->newest || plugin->db->code != IBPM_SQL_OTHER_OWNER)
		report_fault(plugin, "write");
	return false;
}

static bool try_to(struct plugin *plugin, const char *action, enum ibpm_sql_payload payload,
		   int (*transaction)(void *context))
{
	if (!plugin->db->handle || !is_owner(plugin))
		return false;
	ibpm_sql_yield_to_backup(&plugin->recovery, ibpm_sql_backup_runs(plugin->owner.lock));
	if (ibpm_sql_write(&plugin->recovery, payload, transaction, plugin) == 0)
		return true;
	report_fault(plugin, action);
	return false;
}

static int write_snapshot(void *context)
{
	struct plugin *plugin = context;

	return ibpm_sql_store_snapshot(plugin->db, &plugin->sweeps, plugin->newest, plugin->stored);
}

static int write_events(void *context)
{
	struct plugin *plugin = context;
	int64_t most = ibpm_sql_wal_cap(&plugin->recovery.file) / WAL_BYTES_PER_EVENT;

	return ibpm_sql_backlog_store(plugin->db, &plugin->backlog,
				      most < INT_MAX ? (unsigned)most : INT_MAX);
}

static int write_incidents(void *context)
{
	struct plugin *plugin = context;

	return ibpm_sql_incidents_store(plugin->db, &plugin->incidents,
					ibpm_sql_wal_cap(&plugin->recovery.file) / 8);
}

static int write_routes(void *context)
{
	struct plugin *plugin = context;
	int result = ibpm_sql_routes_store(plugin->db, &plugin->routes,
					   ibpm_sql_wal_cap(&plugin->recovery.file) / 4);

	if (result > 0)
		plugin->host->log(
			plugin->host, IBPM_WARNING,
			"the routes are not stored: sqlite.max_size is too small for them");
	return IBPM_MIN(result, 0);
}

static int write_fec(void *context)
{
	struct plugin *plugin = context;

	return ibpm_sql_store_fec(plugin->db, &plugin->sweeps.cache, plugin->newest);
}

static int write_readings(void *context)
{
	struct plugin *plugin = context;

	return ibpm_sql_store_readings(plugin->db, plugin->readings);
}

static int prune(void *context)
{
	struct plugin *plugin = context;
	int result;

	ibpm_sql_limit_pages(&plugin->recovery.file, false);
	result = ibpm_sql_maintain(plugin->db, &plugin->retention);
	ibpm_sql_limit_pages(&plugin->recovery.file, true);
	return result;
}

static bool snapshot_waits(const struct plugin *plugin)
{
	return plugin->newest && !plugin->newest_is_stored;
}

static void skip_newest(struct plugin *plugin)
{
	if (snapshot_waits(plugin) && !plugin->sweep_is_stored && plugin->newest->sweep > 0 &&
	    plugin->skipped++ == 0)
		plugin->first_skipped_ns = plugin->newest->time_ns;
	plugin->newest = NULL;
	plugin->sweep_is_stored = false;
}

static void add_gap_for_skipped(struct plugin *plugin)
{
	char message[IBPM_MESSAGE_SIZE];

	if (!plugin->skipped)
		return;
	snprintf(message, sizeof(message), "%" PRIu64 " %s not kept: %s", plugin->skipped,
		 plugin->skipped == 1 ? "sweep was" : "sweeps were", plugin->reason);
	ibpm_sql_backlog_add_gap(&plugin->backlog, plugin->first_skipped_ns, plugin->skipped,
				 message);
	plugin->skipped = 0;
}

static void store_snapshot(struct plugin *plugin)
{
	if (!snapshot_waits(plugin))
		return;
	plugin->newest_is_stored =
		try_to(plugin, "write", IBPM_SQL_PAYLOAD_HISTORY, write_snapshot);
	if (plugin->newest_is_stored)
		add_gap_for_skipped(plugin);
}

static void store_events(struct plugin *plugin)
{
	double deadline = seconds_now() + WRITE_BUDGET_S;

	while (plugin->backlog.count && seconds_now() < deadline)
		if (!try_to(plugin, "write", IBPM_SQL_PAYLOAD_EVENTS, write_events))
			return;
	while (plugin->incidents.waits && !plugin->standby && seconds_now() < deadline)
		if (!try_to(plugin, "write", IBPM_SQL_PAYLOAD_EVENTS, write_incidents))
			return;
	if (plugin->routes.waits && !plugin->standby)
		try_to(plugin, "write", IBPM_SQL_PAYLOAD_HISTORY, write_routes);
}

static void store_rounds(struct plugin *plugin)
{
	if (!plugin->newest || !plugin->newest_is_stored)
		return;
	if (ibpm_sql_fec_is_due(plugin->fec_ns, plugin->newest) &&
	    try_to(plugin, "write", IBPM_SQL_PAYLOAD_HISTORY, write_fec))
		plugin->fec_ns = plugin->newest->time_ns;
	if (plugin->readings && try_to(plugin, "write", IBPM_SQL_PAYLOAD_HISTORY, write_readings)) {
		free(plugin->readings);
		plugin->readings = NULL;
	}
}

static void acknowledge(struct plugin *plugin)
{
	if (plugin->backlog.count || !plugin->unacknowledged)
		return;
	plugin->host->acknowledge(plugin->host, plugin->unacknowledged);
	plugin->unacknowledged = 0;
}

static void destroy(struct plugin *plugin)
{
	ibpm_sql_port_cache_clear(&plugin->sweeps.cache);
	ibpm_sql_incidents_set(&plugin->incidents, NULL);
	ibpm_sql_routes_release(&plugin->routes);
	free(plugin->readings);
	ibpm_sql_close(&plugin->recovery.file);
	ibpm_sql_disown(&plugin->owner);
	ibpm_sql_vfs_unregister(&plugin->recovery.file.vfs);
	free(plugin);
}

static int open_plugin(const struct ibpm_host *host, void **context)
{
	const char *path = host->option(host, "sqlite.path");
	struct plugin *plugin = path ? calloc(1, sizeof(*plugin)) : NULL;

	if (!plugin || ibpm_sql_vfs_register(&plugin->recovery.file.vfs) < 0) {
		host->set_fault(host, path ? "out of memory" : "sqlite.path is not set");
		free(plugin);
		return -1;
	}
	ibpm_sql_retention_init(&plugin->retention, host);
	plugin->host = plugin->recovery.host = host;
	plugin->opened_ns = ibpm_wall_ns();
	plugin->db = &plugin->recovery.file.db;
	plugin->owner =
		(struct ibpm_sql_owner){ .name = host->option(host, "state_dir"), .lock = -1 };
	plugin->recovery.backlog = &plugin->backlog;
	plugin->recovery.file.path = path;
	plugin->recovery.file.max_size = plugin->retention.limits.max_size;
	/* Only a refused file is fatal. Other failures may pass, so flush tries again. */
	if (!stay_connected(plugin) && plugin->db->code == IBPM_SQL_REFUSED) {
		destroy(plugin);
		return -1;
	}
	host->set_detail(host, path);
	*context = plugin;
	return 0;
}

static void take_snapshot(void *context, const struct ibpm_snapshot *snapshot)
{
	struct plugin *plugin = context;
	bool is_same_sweep;

	if (plugin->standby) /* the snapshot is old, and the master may have stored later ones */
		return;
	ibpm_sql_retention_announce(&plugin->retention, snapshot);
	/* A manager that sweeps and has sent no routes has none, whatever an earlier one stored. */
	if (!plugin->routes.time_ns && snapshot->sweep && snapshot->time_ns > plugin->opened_ns)
		ibpm_sql_routes_set(&plugin->routes, NULL, plugin->opened_ns);
	/* A new file starts from the sweep before, so that the counts since then are kept. */
	if (!plugin->faulty && stay_connected(plugin))
		store_snapshot(plugin);
	plugin->stored = plugin->newest && plugin->newest_is_stored ? plugin->newest : NULL;
	/* A change of topology brings the same sweep again. */
	is_same_sweep = plugin->newest && plugin->newest->epoch == snapshot->epoch &&
			plugin->newest->sweep == snapshot->sweep;
	if (is_same_sweep)
		plugin->sweep_is_stored |= plugin->newest_is_stored;
	else
		skip_newest(plugin);
	plugin->newest = snapshot;
	plugin->newest_is_stored = false;
	if (!plugin->faulty)
		store_snapshot(plugin);
	plugin->stored = NULL;
}

static void set_sm_state(struct plugin *plugin, int64_t state)
{
	/* A master that loses its own link goes back to discovering, while another takes over. */
	plugin->standby = state >= 0 && state != IBPM_SM_MASTER;
	if (plugin->standby)
		skip_newest(plugin);
}

/* Without memory, the next table has these readings or later ones. */
static void keep_readings(struct plugin *plugin, const struct ibpm_state_table *table)
{
	if (!table->row_count)
		return;
	free(plugin->readings);
	plugin->readings = malloc(table->size);
	if (plugin->readings)
		memcpy(plugin->readings, table, table->size);
}

static void take_table(void *context, const struct ibpm_state_table *table)
{
	struct plugin *plugin = context;

	if (strcmp(table->name, IBPM_SM_STATE_TABLE) == 0) {
		plugin->has_sm_table = true;
		set_sm_state(plugin, ibpm_sm_state_of(table));
	} else if (strcmp(table->name, IBPM_DIAGNOSTICS_TABLE) == 0) {
		keep_readings(plugin, table);
	} else if (strcmp(table->name, IBPM_ROUTES_TABLE) == 0) {
		if (ibpm_sql_routes_set(&plugin->routes, table, table->time_ns) < 0)
			plugin->host->log(
				plugin->host, IBPM_ERROR,
				"out of memory for the routes; their next change mends that");
	} else if (ibpm_sql_incidents_set(&plugin->incidents, table) < 0) {
		plugin->host->log(plugin->host, IBPM_ERROR,
				  "out of memory for the incidents; their next change mends that");
	}
}

static void take_event(void *context, const struct ibpm_event *event)
{
	struct plugin *plugin = context;

	if (event->size > IBPM_EVENT_SIZE_1 && IBPM_HOST_HAS(plugin->host, acknowledge))
		plugin->unacknowledged = event->sequence;
	/* An older manager sends no table. If there is one, it wins: the event may be older. */
	if (event->type == IBPM_EVENT_SM_STATE && !plugin->has_sm_table)
		set_sm_state(plugin, (int64_t)event->value);
	if (event->type == IBPM_EVENT_GAP && !plugin->has_sm_table) /* such an event may be lost */
		set_sm_state(plugin, -1);

	if (event->type >= IBPM_EVENT_TYPE_COUNT)
		return;
	if (plugin->backlog.count >= IBPM_SQL_BACKLOG_SIZE && !plugin->faulty &&
	    stay_connected(plugin))
		store_events(plugin);
	ibpm_sql_backlog_add(&plugin->backlog, event);
}

static void write_what_waits(struct plugin *plugin)
{
	double deadline = seconds_now() + WRITE_BUDGET_S;

	plugin->failed = false;
	if (!stay_connected(plugin))
		return;
	store_snapshot(plugin);
	store_events(plugin);
	store_rounds(plugin);
	/* Prune even after a failed write, since the cause may be lack of room. */
	if (seconds_now() < deadline)
		try_to(plugin, "prune", IBPM_SQL_PAYLOAD_HISTORY, prune);
	if (plugin->faulty && !plugin->failed) {
		plugin->host->set_fault(plugin->host, NULL);
		plugin->faulty = false;
	}
}

static void flush(void *context)
{
	struct plugin *plugin = context;

	write_what_waits(plugin);
	acknowledge(plugin);
	if (plugin->standby)
		ibpm_sql_disown(&plugin->owner);
}

/* The manager's question before a reload: loss KEEP_SWEEPS KEEP_MINUTES KEEP_HOURS MAX_SIZE */
static int answer_loss(void *context, int count, const char *const *words)
{
	struct plugin *plugin = context;
	struct ibpm_sql_limits limits;
	char text[320];

	if (count != IBPM_SQL_TIERS + 2 || strcmp(words[0], "loss") != 0) {
		ibpm_answer(plugin->host, "plugin sqlite has no commands for operators");
		return -1;
	}
	for (int tier = 0; tier < IBPM_SQL_TIERS; tier++)
		limits.keep_ns[tier] = IBPM_MAX(ibpm_parse_count(words[1 + tier]), 0);
	limits.max_size = IBPM_MAX(ibpm_parse_count(words[count - 1]), 0);
	if (!stay_connected(plugin))
		return -1;
	ibpm_sql_describe_loss(plugin->db, &limits, text, sizeof(text));
	return ibpm_sql_failed(plugin->db) ? -1 : ibpm_answer(plugin->host, "%s", text);
}

static void close_plugin(void *context)
{
	struct plugin *plugin = context;

	ibpm_sql_checkpoint_finish(&plugin->recovery.file.checkpoint);
	if (stay_connected(plugin)) {
		store_snapshot(plugin);
		ibpm_sql_checkpoint_finish(&plugin->recovery.file.checkpoint);
		skip_newest(plugin);
		add_gap_for_skipped(plugin);
		store_events(plugin);
	}
	acknowledge(plugin);
	if (plugin->backlog.count)
		plugin->host->log(plugin->host, IBPM_WARNING,
				  "stopping with events that could not be written");
	destroy(plugin);
}

IBPM_EXPORT const struct ibpm_plugin ibpm_plugin = {
	IBPM_PLUGIN_HEADER,
	.events = IBPM_ALL_EVENTS,
	.open = open_plugin,
	.snapshot = take_snapshot,
	.event = take_event,
	.flush = flush,
	.command = answer_loss,
	.close = close_plugin,
	.flags = IBPM_PLUGIN_WANTS_TOPOLOGY | IBPM_PLUGIN_ACKNOWLEDGES,
	.tables = (const char *const[]){ IBPM_SM_STATE_TABLE, IBPM_INCIDENTS_TABLE,
					 IBPM_ROUTES_TABLE, IBPM_DIAGNOSTICS_TABLE, NULL },
	.table = take_table,
};
