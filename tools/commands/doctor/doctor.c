/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm doctor */
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "common/config/groups.h"
#include "common/config/locations.h"
#include "tools/cli/client.h"
#include "tools/commands/doctor/checks.h"

static bool socket_is_closed_to_us(const char *run_dir)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/control", run_dir);
	return access(path, W_OK) < 0 && errno == EACCES;
}

static void check_no_answer(struct ibpm_findings *findings, const struct ibpm_cli *cli,
			    const struct ibpm_error *error)
{
	if (socket_is_closed_to_us(cli->run_dir)) {
		ibpm_found(
			findings, "socket", IBPM_VERDICT_PROBLEM,
			"ask as root, or give run_dir and its parents mode 755 and the socket 666",
			"%s", error->text);
	} else if (ibpm_client_manager_runs(cli->run_dir)) {
		ibpm_found(findings, "socket", IBPM_VERDICT_PROBLEM,
			   "see whether its process is stopped or overloaded, and read its log",
			   "%s", error->text);
	} else {
		ibpm_found(findings, "manager", IBPM_VERDICT_PROBLEM, NULL, "none answers in %s",
			   cli->run_dir);
		ibpm_doctor_absence(findings, cli);
	}
}

/* Only commands read this file, so the manager would not miss it. */
static void check_groups(struct ibpm_findings *findings, const struct ibpm_cli *cli)
{
	struct ibpm_node_groups groups = { 0 };
	struct ibpm_locations locations;
	struct ibpm_error error;

	if (ibpm_locations_read(&locations, cli->run_dir, &error) == 0 && *locations.groups &&
	    ibpm_node_groups_read(&groups, locations.groups, &error) < 0)
		ibpm_found(findings, "options", IBPM_VERDICT_PROBLEM, "mend that file",
			   "groups: %s", error.text);
	ibpm_node_groups_release(&groups);
}

static int run(const struct ibpm_cli *cli)
{
	struct ibpm_findings findings = ibpm_findings_create(cli->format);
	struct ibpm_error error;
	json_t *status = ibpm_client_status(cli->run_dir, false, &error);
	const char *database = json_string_value(json_object_get(status, "database"));

	if (status) {
		ibpm_doctor_status(&findings, status);
		ibpm_doctor_disk(&findings, cli->run_dir);
		ibpm_doctor_stuck(&findings, cli);
		check_groups(&findings, cli);
	} else {
		check_no_answer(&findings, cli, &error);
	}
	if (database)
		ibpm_doctor_disk(&findings, database);
	if (status || ibpm_flag(cli, "db"))
		ibpm_doctor_clearing(&findings, cli);
	json_decref(status);
	return ibpm_findings_finish(&findings);
}

static const struct ibpm_flag flags[] = {
	{ "opensm-config", 0, "FILE",
	  "OpenSM's options (the running one's; " OPENSM_OPTIONS_FILE ")" },
	{ "ibpmd", 0, NULL, "ibpmd is the manager, even if it is not running" },
	{ 0 },
};

const struct ibpm_command ibpm_doctor_command = {
	.name = "doctor",
	.usage = "",
	.summary = "find why nothing is being collected, and say what to do",
	.help = "Checks the manager, its folders and disks, and whether counters are stuck or cleared.\n"
		"If no manager answers, checks its options and process, and whether OpenSM can load the\n"
		"plugin. It only reads, and sees most as root. Exits with 1 if a row says `problem`.\n\n"
		"Example: ibpm doctor --opensm-config " OPENSM_OPTIONS_FILE "\n",
	.flags = flags,
	.run = run,
};
