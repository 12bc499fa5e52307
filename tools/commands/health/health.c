/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm health, and its one line for node checks and for Nagios. */
#include <inttypes.h>

#include <ibpm/reader.h>

#include "common/util/text.h"
#include "tools/commands/health/checks.h"
#include "tools/output/nagios.h"

static void load_snapshot(struct ibpm_health *health, struct ibpm_reader *reader)
{
	const struct ibpm_snapshot *snapshot = ibpm_reader_load(reader);

	if (!snapshot || ibpm_reader_check(reader) < 0)
		ibpm_fail(&health->no_snapshot, "%s", ibpm_reader_error(reader));
	else
		health->snapshot = snapshot;
}

static void write_reason(const struct ibpm_health *health, char *text, size_t size)
{
	const struct ibpm_checklist *list = &health->list;

	*text = '\0';
	if (!list->problems)
		ibpm_text_append(text, size, "%u %s active, and no incident needs attention",
				 health->active_ports,
				 health->active_ports == 1 ? "port is" : "ports are");
	for (size_t i = 0; i < IBPM_MIN(list->problems, IBPM_COUNT(list->reasons)); i++)
		ibpm_text_append(text, size, "%s%s", i ? "; " : "", list->reasons[i]);
	if (list->problems > IBPM_COUNT(list->reasons))
		ibpm_text_append(text, size, "; and %zu more",
				 list->problems - IBPM_COUNT(list->reasons));
	ibpm_text_clean(text, size, text, size);
}

static void write_figures(const struct ibpm_health *health, char *text, size_t size)
{
	const struct ibpm_snapshot *snapshot = health->snapshot;
	unsigned counts[IBPM_INCIDENT_CLOSED + 1] = { 0 }, critical = 0;
	int64_t expected = ibpm_flag_count(health->cli, "expect-ports", 0);
	struct ibpm_incident incident;

	snprintf(text, size, "problems=%zu;0;;0", health->list.problems);
	for (uint32_t at = 0; ibpm_incidents_next(&health->incidents, &at, &incident);) {
		counts[IBPM_MIN(incident.row.state, IBPM_INCIDENT_CLOSED)]++;
		critical += incident.row.state == IBPM_INCIDENT_OPEN &&
			    incident.row.severity >= IBPM_ERROR;
	}
	if (health->incidents.table)
		ibpm_text_append(text, size, " open=%u;;;0 critical=%u;;0;0 acknowledged=%u;;;0",
				 counts[IBPM_INCIDENT_OPEN], critical,
				 counts[IBPM_INCIDENT_ACKNOWLEDGED]);
	if (!snapshot || health->list.worst == IBPM_VERDICT_BLIND)
		return;
	ibpm_text_append(text, size, " active_ports=%u;;", health->active_ports);
	if (expected)
		ibpm_text_append(text, size, "%" PRId64 ":", expected);
	ibpm_text_append(text, size, ";0 age=%.3fs;;;0",
			 (double)IBPM_MAX(ibpm_mono_ns() - snapshot->mono_ns, 0) / 1e9);
}

static int print_line(const struct ibpm_health *health)
{
	static const enum ibpm_nagios statuses[] = { [IBPM_VERDICT_PROBLEM] = IBPM_NAGIOS_WARNING,
						     [IBPM_VERDICT_BLIND] = IBPM_NAGIOS_UNKNOWN,
						     [IBPM_VERDICT_CRITICAL] =
							     IBPM_NAGIOS_CRITICAL };
	char reason[sizeof(health->list.reasons)], figures[256];

	write_reason(health, reason, sizeof(reason));
	if (!ibpm_flag(health->cli, "nagios")) {
		printf("%s: %s\n", health->list.problems ? "problem" : "ok", reason);
		return health->list.problems ? IBPM_EXIT_FINDINGS : IBPM_EXIT_DONE;
	}
	write_figures(health, figures, sizeof(figures));
	return ibpm_nagios_print(statuses[health->list.worst], reason, figures);
}

static int run(const struct ibpm_cli *cli)
{
	struct ibpm_health health = { .cli = cli };
	struct ibpm_reader *reader;
	int status;

	if (ibpm_flag(cli, "nagios"))
		ibpm_die_as_nagios();
	ibpm_flag_count(cli, "expect-ports", 0); /* a bad value is refused before any output */
	if (cli->count && ibpm_flag(cli, "baseline"))
		ibpm_die(
			IBPM_EXIT_USAGE,
			"--baseline is for the whole fabric; for nodes, give the manager that option");
	reader = ibpm_need(ibpm_reader_open(cli->run_dir));
	load_snapshot(&health, reader);
	(cli->count ? ibpm_health_of_nodes : ibpm_health_of_fabric)(&health);
	status = health.list.table ? ibpm_checklist_finish(&health.list) : print_line(&health);
	ibpm_incidents_release(&health.incidents);
	ibpm_reader_close(reader);
	return status;
}

static const struct ibpm_flag flags[] = {
	{ "baseline", 0, "FILE", "judge the links against this, from `ibpm links --save`" },
	{ "expect-ports", 0, "N", "each host must have this many active ports" },
	{ "nagios", 0, NULL, "one line with performance data, and exit statuses 0 to 3" },
	{ 0 },
};

const struct ibpm_command ibpm_health_command = {
	.name = "health",
	.usage = "[NODE[:PORT]...]",
	.summary = "show on one screen whether anything is wrong",
	.help = "Checks the manager, the age of its data, the open incidents and new errors. Exits with\n"
		"1 if a row says `problem`. A `note`, such as an acknowledged incident or errors that\n"
		"raised no alert, does not count. CSV and JSON have every row. With nodes, checks only\n"
		"what touches them, and prints one line.\n\n"
		"Example: ibpm health g17 --expect-ports 8 || echo 'drain it'\n",
	.flags = flags,
	.most_arguments = -1,
	.run = run,
	.is_live = true,
	.asks_manager = true,
};
