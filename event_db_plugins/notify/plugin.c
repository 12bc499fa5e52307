/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The notify event-db plugin: passes each announced change of an incident to a program and to
 * syslog. It reads the table of incidents and not their events, which are rate-limited and end with
 * the manager.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include <ibpm/plugin.h>

#include "run.h"

/* A flush waits this long for runs, so that quick ones follow each other at once. */
#define WORK_NS (500 * IBPM_MS)
#define FIRST_RETRY_NS IBPM_SECOND
#define LAST_RETRY_NS IBPM_MINUTE
/* Twice this is within the time that the manager gives a plugin to stop. */
#define STOP_NS (700 * IBPM_MS)
/* A subnet manager that has stopped being master finds the next one within this time. */
#define ALONE_NS (3 * IBPM_SECOND)
/* A manager that has incidents sends their table at its start. */
#define FIRST_TABLE_NS (5 * IBPM_SECOND)

struct notify {
	const struct ibpm_host *host;
	struct program program; /* its path is NULL without notify.exec */
	unsigned least_severity;
	unsigned retries;
	bool to_syslog;
	int64_t table_due_ns; /* 0 once one has come */

	char fabric[IBPM_NAME_SIZE];
	bool is_master;
	int64_t alone_ns; /* monotonic: since when it has been neither master nor standby; or 0 */
	struct ibpm_incident alone; /* its state is 0 until that has been notified */

	struct backlog backlog;
	struct run run;
	bool has_taken_over;
	bool is_unsaved;
	uint64_t sent, failed, given_up;
	struct ibpm_error run_fault; /* until a run succeeds, and none that has failed waits */
	struct ibpm_error file_fault;
};

static const char *option_or(const struct ibpm_host *host, const char *key, const char *otherwise)
{
	const char *value = host->option(host, key);

	return value ? value : otherwise;
}

static void save(struct notify *notify)
{
	if (!notify->is_unsaved || notify->backlog.fd < 0 || !notify->backlog.seen)
		return;
	notify->is_unsaved = backlog_save(&notify->backlog, &notify->file_fault) < 0;
	if (!notify->is_unsaved)
		notify->file_fault.text[0] = '\0';
}

static void write_syslog(const struct ibpm_incident *incident)
{
	static const int priorities[] = { LOG_INFO, LOG_WARNING, LOG_CRIT };
	const struct ibpm_incident_row *row = &incident->row;

	syslog(row->state == IBPM_INCIDENT_OPEN ? priorities[IBPM_MIN(row->severity, IBPM_ERROR)]
						: LOG_NOTICE,
	       "incident %" PRIu64 " %s: %s %s: %s", row->id, ibpm_incident_state_name(row->state),
	       ibpm_incident_severity_name(row->severity), ibpm_incident_kind_name(row->kind),
	       incident->message);
}

static void take_change(void *context, const struct ibpm_incident *incident)
{
	struct notify *notify = context;
	uint64_t dropped = notify->backlog.dropped;

	notify->is_unsaved = true;
	if (incident->row.severity < notify->least_severity)
		return;
	if (notify->to_syslog)
		write_syslog(incident);
	if (notify->program.path && backlog_add(&notify->backlog, incident) < 0)
		ibpm_fail(&notify->run_fault, "out of memory for incident %" PRIu64,
			  incident->row.id);
	if (notify->backlog.dropped != dropped)
		ibpm_fail(&notify->run_fault, "over %d notifications wait, and some are dropped",
			  BACKLOG_SIZE);
}

/*
 * A subnet manager whose own link dies is no longer master, and so no incident can say it. This
 * notice, with the id 0, does for notify what an alert on ibpm_fresh does for Prometheus.
 */
static void report_alone(struct notify *notify, enum ibpm_incident_state state)
{
	int64_t now_ns = ibpm_wall_ns();
	bool is_over = state == IBPM_INCIDENT_CLOSED;

	notify->alone = (struct ibpm_incident){
		.row = { .opened_ns = is_over ? notify->alone.row.opened_ns : now_ns,
			 .closed_ns = is_over ? now_ns : 0,
			 .announced_ns = now_ns,
			 .kind = IBPM_INCIDENT_SM_CHANGED,
			 .severity = IBPM_ERROR,
			 .state = state },
		.fabric = notify->fabric,
		.node_name = "",
		.peer_name = "",
		.hosts = "",
		.note = "",
		.label = "",
		.peer_label = "",
		.message = "the subnet manager is no longer master and sees no other, so ibpm sees "
			   "nothing: its own link or switch may be down",
	};
	take_change(notify, &notify->alone);
}

static void take_sm_state(struct notify *notify, int state)
{
	bool is_settled = state == IBPM_SM_MASTER || state == IBPM_SM_STANDBY;

	if (is_settled || notify->is_master)
		notify->alone_ns = is_settled ? 0 : ibpm_mono_ns();
	if (is_settled && notify->alone.row.state == IBPM_INCIDENT_OPEN)
		report_alone(notify, IBPM_INCIDENT_CLOSED);
	notify->is_master = state == IBPM_SM_MASTER;
}

static void take_incidents(struct notify *notify, const struct ibpm_state_table *table)
{
	notify->table_due_ns = 0;
	if (!ibpm_incidents_are_known(table))
		return;
	snprintf(notify->fabric, sizeof(notify->fabric), "%s", ibpm_incidents_fabric(table));
	notify->is_unsaved |= !notify->backlog.seen;
	if (backlog_compare(&notify->backlog, table, take_change, notify) < 0)
		ibpm_fail(&notify->run_fault, "out of memory for the incidents");
	save(notify);
}

static void take_table(void *context, const struct ibpm_state_table *table)
{
	if (strcmp(table->name, IBPM_SM_STATE_TABLE) == 0)
		take_sm_state(context, ibpm_sm_state_of(table));
	else
		take_incidents(context, table);
}

static bool has_failed_notice(const struct backlog *backlog)
{
	for (size_t i = 0; i < backlog->count; i++)
		if (backlog->notices[i].failures)
			return true;
	return false;
}

static void note_failure(struct notify *notify, struct notice *notice, const char *cause)
{
	bool gives_up = notice->failures++ == notify->retries;

	notify->failed++;
	notice->due_ns =
		ibpm_mono_ns() +
		IBPM_MIN(FIRST_RETRY_NS << IBPM_MIN(notice->failures - 1, 8), LAST_RETRY_NS);
	ibpm_fail(&notify->run_fault,
		  "notify.exec failed for incident %" JSON_INTEGER_FORMAT "%s: %s",
		  json_integer_value(json_object_get(notice->incident, "id")),
		  gives_up ? ", and is not tried again" : "", cause);
	if (!gives_up)
		return;
	notify->given_up++;
	backlog_remove(&notify->backlog, notice);
	notify->is_unsaved = true;
}

/* Returns false if the run goes on. */
static bool finish_run(struct notify *notify, int64_t wait_ns)
{
	struct ibpm_error error;
	int result = run_wait(&notify->run, wait_ns, &error);
	/* A full backlog may have dropped it meanwhile. */
	struct notice *notice = backlog_find(&notify->backlog, notify->run.stamp);

	if (result < 0 && notice)
		note_failure(notify, notice, error.text);
	if (result > 0 && notice) {
		backlog_remove(&notify->backlog, notice);
		notify->is_unsaved = true;
	}
	if (result > 0 && !has_failed_notice(&notify->backlog))
		notify->run_fault.text[0] = '\0';
	notify->sent += result > 0;
	save(notify);
	return result != 0;
}

static void deliver(struct notify *notify)
{
	int64_t deadline_ns = ibpm_mono_ns() + WORK_NS;

	if (!notify->has_taken_over && backlog_take_over(&notify->backlog))
		notify->has_taken_over = notify->is_unsaved = true;
	save(notify);
	while (notify->has_taken_over && ibpm_mono_ns() < deadline_ns) {
		struct ibpm_error error;
		struct notice *notice;

		if (notify->run.supervisor && !finish_run(notify, deadline_ns - ibpm_mono_ns()))
			return;
		notice = backlog_next(&notify->backlog, ibpm_mono_ns());
		if (!notice)
			return;
		if (run_start(&notify->run, &notify->program, &notify->backlog, notice, &error) < 0)
			note_failure(notify, notice, error.text);
	}
}

static void show_status(const struct notify *notify)
{
	const struct ibpm_host *host = notify->host;
	const char *fault =
		*notify->run_fault.text ? notify->run_fault.text : notify->file_fault.text;
	char detail[256];

	if (notify->table_due_ns && ibpm_mono_ns() > notify->table_due_ns)
		fault = "the manager sends no incidents; restart it after an upgrade";
	snprintf(detail, sizeof(detail),
		 "%" PRIu64 " sent, %zu waiting, %" PRIu64 " failed runs, %" PRIu64
		 " given up, %" PRIu64 " dropped",
		 notify->sent, notify->backlog.count, notify->failed, notify->given_up,
		 notify->backlog.dropped);
	host->set_detail(host, notify->program.path ? detail : "to syslog only");
	host->set_fault(host, *fault ? fault : NULL);
}

static void flush(void *context)
{
	struct notify *notify = context;

	if (notify->alone_ns && ibpm_mono_ns() - notify->alone_ns >= ALONE_NS &&
	    notify->alone.row.state != IBPM_INCIDENT_OPEN)
		report_alone(notify, IBPM_INCIDENT_OPEN);
	if (notify->program.path)
		deliver(notify);
	show_status(notify);
}

static void close_plugin(void *context)
{
	struct notify *notify = context;
	struct ibpm_error ignored;

	/* A run that is cut short stays in the backlog, for the next start. */
	if (notify->run.supervisor && !finish_run(notify, STOP_NS)) {
		run_cancel(&notify->run);
		run_wait(&notify->run, STOP_NS, &ignored);
	}
	backlog_close(&notify->backlog);
	free(notify);
}

static int open_plugin(const struct ibpm_host *host, void **context)
{
	const char *severity = option_or(host, "notify.severity", "warning");
	struct notify *notify = calloc(1, sizeof(*notify));

	if (!notify) {
		host->set_fault(host, "out of memory");
		return -1;
	}
	notify->host = host;
	notify->program =
		(struct program){ host->option(host, "notify.exec"), host->option(host, "run_dir"),
				  strtoll(option_or(host, "notify.timeout", "30000000000"), NULL,
					  10) };
	notify->retries = (unsigned)strtoul(option_or(host, "notify.retries", "10"), NULL, 10);
	notify->to_syslog = strcmp(option_or(host, "notify.syslog", "off"), "on") == 0;
	while (notify->least_severity < IBPM_ERROR &&
	       strcmp(severity, ibpm_incident_severity_name(notify->least_severity)) != 0)
		notify->least_severity++;
	notify->table_due_ns = ibpm_mono_ns() + FIRST_TABLE_NS;
	if (backlog_open(&notify->backlog, host->option(host, "state_dir"), &notify->file_fault) <
	    0)
		host->log(host, IBPM_WARNING, notify->file_fault.text);
	*context = notify;
	return 0;
}

static int start_plugin(void *context)
{
	struct notify *notify = context;
	const char *path = notify->program.path;
	struct ibpm_error refusal = { "" };

	if (!path && !notify->to_syslog)
		ibpm_fail(&refusal, "it needs notify.exec, or notify.syslog=on");
	if (path && geteuid() == 0)
		ibpm_fail(&refusal, "notify.exec is not run as root; give `user` another name");
	if (*refusal.text) {
		notify->host->set_fault(notify->host, refusal.text);
		return -1;
	}
	/* Say so now, not in the night. The program may yet be mended, so the plugin goes on. */
	if (path && access(path, X_OK) < 0)
		ibpm_fail_errno(&notify->run_fault, "notify.exec: user %u cannot run %s",
				(unsigned)geteuid(), path);
	openlog("ibpm", 0, LOG_DAEMON);
	return 0;
}

IBPM_EXPORT const struct ibpm_plugin ibpm_plugin = {
	IBPM_PLUGIN_HEADER,
	.open = open_plugin,
	.start = start_plugin,
	.flush = flush,
	.close = close_plugin,
	.flags = IBPM_PLUGIN_FACES_NETWORK,
	.tables = (const char *const[]){ IBPM_INCIDENTS_TABLE, IBPM_SM_STATE_TABLE, NULL },
	.table = take_table,
};
