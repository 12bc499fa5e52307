/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Finds out from the last hour's events whether another tool clears counters. A reboot resets them
 * too, but also brings the link up, so each link_up cancels one reset. A port with 3 resets and 1
 * link_up has 2 left, which is a problem. A port with 1 left gets only a note.
 */
#include <inttypes.h>
#include <string.h>

#include "common/util/text.h"
#include "tools/cli/time_range.h"
#include "tools/commands/doctor/checks.h"
#include "tools/output/labels.h"
#include "tools/query/events.h"

#define KEY_SIZE 32

struct resets {
	json_t *counts; /* for each port: its resets minus its link_up events */
	json_t *names;	/* the names of the ports that were reset */
};

static void add(struct resets *resets, struct ibpm_end end, int change)
{
	char key[KEY_SIZE];

	snprintf(key, sizeof(key), IBPM_GUID ":%u", end.guid, end.port);
	json_object_set_new(
		resets->counts, key,
		json_integer(json_integer_value(json_object_get(resets->counts, key)) + change));
	if (change > 0)
		json_object_set_new(resets->names, key, json_string(ibpm_name_end(end).text));
}

static void count(void *context, const struct ibpm_stored_event *event)
{
	if (strcmp(event->type, ibpm_event_type_name(IBPM_EVENT_COUNTER_RESET)) == 0) {
		add(context, event->end, 1);
		return;
	}
	add(context, event->end, -1);
	add(context, event->peer, -1);
}

/* A single reset may be a reboot so quick that the link was never seen to be down. */
static void judge(struct ibpm_findings *findings, const struct resets *resets)
{
	const char *key, *worst = NULL;
	json_int_t most = 0;
	unsigned ports = 0;
	json_t *name;

	json_object_foreach(resets->names, key, name) {
		json_int_t times = json_integer_value(json_object_get(resets->counts, key));

		ports += times > 0;
		if (times > most) {
			most = times;
			worst = json_string_value(name);
		}
	}
	if (!worst) {
		ibpm_found(findings, "clearing", IBPM_VERDICT_OK, NULL,
			   "no other tool was seen to clear a counter in the last hour");
		return;
	}
	ibpm_found(findings, "clearing", most > 1 ? IBPM_VERDICT_PROBLEM : IBPM_VERDICT_NOTE,
		   "look for `perfquery -r` or -R, `ibqueryerrors -k` or -K, or another PerfMgr; "
		   "`ibpm events --type counter_reset` has the times",
		   "someone else cleared counters of %u port%s in the last hour: %s %s", ports,
		   ibpm_plural(ports), worst, most > 1 ? "repeatedly" : "once, unless it rebooted");
}

void ibpm_doctor_clearing(struct ibpm_findings *findings, const struct ibpm_cli *cli)
{
	struct ibpm_event_query query = {
		.span = { ibpm_wall_ns() - IBPM_HOUR, IBPM_NEVER },
		.types = IBPM_BIT(IBPM_EVENT_COUNTER_RESET) | IBPM_BIT(IBPM_EVENT_LINK_UP),
	};
	struct resets resets = { ibpm_need(json_object()), ibpm_need(json_object()) };
	struct ibpm_error error;
	struct ibpm_db *db = ibpm_try_database(cli, &error);

	if (db && ibpm_query_events(db, &query, count, &resets, &error) == 0)
		judge(findings, &resets);
	else
		ibpm_found(findings, "clearing", IBPM_VERDICT_UNKNOWN, NULL, "%s", error.text);
	ibpm_db_close(db);
	json_decref(resets.counts);
	json_decref(resets.names);
}
