/* SPDX-License-Identifier: BSD-2-Clause */
/* Why no manager answers: finds the one that should, and checks its options. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/config/opensm_conf.h"
#include "common/config/options.h"
#include "common/util/files.h"
#include "common/util/text.h"
#include "tools/commands/doctor/checks.h"

#define ENABLED_UNIT "/etc/systemd/system/multi-user.target.wants/ibpmd.service"
#define MEND_OPTIONS "mend that; `ibpm check-config` checks the file"
#define GUID_LENGTH 18
#define NO_GUID "0x0000000000000000"

/* What %g stands for is taken from the run_dir that is asked about. */
static json_t *read_options(struct ibpm_option_source source, const char *run_dir,
			    struct ibpm_error *error)
{
	char guid[GUID_LENGTH + 1];

	for (const char *at = run_dir; (at = strstr(at, "0x")); at++) {
		snprintf(guid, sizeof(guid), "%s", at);
		if (strspn(guid + 2, "0123456789abcdef") == GUID_LENGTH - 2)
			source.port_guid = strtoull(guid, NULL, 16);
	}
	return ibpm_need(ibpm_options_read(&source, error));
}

static const char *skip(const char *word, const char *prefix)
{
	return strncmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : word;
}

static json_t *ibpmd_options(const struct ibpm_process *ibpmd, const char *run_dir)
{
	char line[4 * PATH_MAX] = "";
	struct ibpm_error ignored; /* ibpmd ends if they are bad */

	for (const char *word = NULL; (word = ibpm_words_next(&ibpmd->arguments, word));) {
		const char *pair = skip(skip(skip(word, "-o"), "--option="), "ibpm.");

		if (*pair != '-' && strchr(pair, '='))
			ibpm_text_append(line, sizeof(line), "ibpm.%s ", pair);
	}
	return read_options((struct ibpm_option_source){ .line = line }, run_dir, &ignored);
}

static bool has_run_dir(const struct ibpm_process *ibpmd, const void *run_dir)
{
	json_t *options = ibpmd_options(ibpmd, run_dir);
	bool same = ibpm_is_same_file(ibpm_option(options, "run_dir"), run_dir);

	json_decref(options);
	return same;
}

static void opensm_config(const struct ibpm_process *opensm, char path[PATH_MAX])
{
	const char *file = OPENSM_OPTIONS_FILE, *before = "";

	for (const char *word = NULL; (word = ibpm_words_next(&opensm->arguments, word));
	     before = word) {
		if (strcmp(before, "-F") == 0 || strcmp(before, "--config") == 0)
			file = word;
		else if (strncmp(word, "--config=", strlen("--config=")) == 0)
			file = word + strlen("--config=");
		else if (strncmp(word, "-F", 2) == 0 && word[2])
			file = word + 2;
	}
	if (*file == '/')
		snprintf(path, PATH_MAX, "%s", file);
	else
		snprintf(path, PATH_MAX, "/proc/%d/cwd/%s", opensm->pid, file);
}

/* Any OpenSM will do if no file is named. */
static bool has_config(const struct ibpm_process *opensm, const void *file)
{
	char path[PATH_MAX];

	opensm_config(opensm, path);
	return !file || ibpm_is_same_file(path, file);
}

static void check_folders(struct ibpm_findings *findings, const json_t *options, uid_t user)
{
	static const char *const keys[] = { "run_dir", "state_dir" };

	for (size_t i = 0; i < IBPM_COUNT(keys); i++) {
		ibpm_doctor_folder(findings, keys[i], ibpm_option(options, keys[i]), user);
		ibpm_doctor_disk(findings, ibpm_option(options, keys[i]));
	}
}

static void check_ibpmd(struct ibpm_findings *findings, const struct ibpm_process *ibpmd,
			const char *run_dir)
{
	unsigned problems = findings->problems;
	json_t *options;

	if (!ibpmd->pid) {
		ibpm_found(findings, "process", IBPM_VERDICT_PROBLEM,
			   "start it; if it ends again, `journalctl -u ibpmd` says why",
			   "no ibpmd runs with this run_dir");
		return;
	}
	options = ibpmd_options(ibpmd, run_dir);
	check_folders(findings, options, ibpmd->user);
	json_decref(options);
	if (findings->problems == problems)
		ibpm_found(findings, "process", IBPM_VERDICT_PROBLEM,
			   "see whether `ibstat` shows an active port, which it waits for; "
			   "its standard error, or `journalctl -u ibpmd`, says more",
			   "ibpmd runs as pid %d, and has no socket", ibpmd->pid);
}

static void check_keys(struct ibpm_findings *findings, const struct ibpm_opensm_conf *conf,
		       const char *run_dir, uid_t user)
{
	struct ibpm_option_notes notes = { 0 };
	const struct ibpm_option_source source = {
		.line = conf->plugin_options,
		.line_is_shared = ibpm_opensm_has_other_plugins(conf->plugin_names),
		.warning = conf->warning.text,
		.notes = &notes,
	};
	struct ibpm_error error;
	json_t *options = read_options(source, run_dir, &error);
	const char *theirs = ibpm_option(options, "run_dir"), *guid = strstr(theirs, NO_GUID);

	if (error.text[0])
		ibpm_found(findings, "options", IBPM_VERDICT_PROBLEM, MEND_OPTIONS, "%s",
			   error.text);
	/* These do not keep it from starting. */
	for (unsigned i = 0; i < notes.count; i++)
		ibpm_found(findings, "options", IBPM_VERDICT_NOTE, MEND_OPTIONS, "%s",
			   notes.texts[i].text);
	if (ibpm_is_same_file(theirs, run_dir))
		check_folders(findings, options, user);
	else
		ibpm_found(findings, "options", IBPM_VERDICT_PROBLEM,
			   "give that folder to --run-dir, or set IBPM_RUN_DIR",
			   "the plugin's run_dir is %.*s%s%s",
			   (int)(guid ? (size_t)(guid - theirs) : strlen(theirs)), theirs,
			   guid ? "PORT_GUID" : "", guid ? guid + GUID_LENGTH : "");
	json_decref(options);
}

static void check_opensm(struct ibpm_findings *findings, const struct ibpm_process *opensm,
			 const char *file, const char *run_dir)
{
	unsigned problems = findings->problems;
	struct ibpm_opensm_conf conf;
	struct ibpm_error error;

	if (ibpm_opensm_conf_read(&conf, file, &error) < 0) {
		ibpm_found(findings, "options", IBPM_VERDICT_PROBLEM,
			   "create or mend the file, or name OpenSM's with --opensm-config; "
			   "where ibpmd is the manager, start that instead",
			   "%s", error.text);
		return;
	}
	if (ibpm_opensm_check_order(conf.plugin_names, &error) < 0) {
		ibpm_found(findings, "options", IBPM_VERDICT_PROBLEM,
			   "add `event_plugin_name ibpm` and restart OpenSM; "
			   "where ibpmd is the manager, start that instead",
			   "%s: %s", file, error.text);
		return;
	}
	check_keys(findings, &conf, run_dir, opensm->pid ? opensm->user : 0);
	ibpm_doctor_loader(findings, opensm);
	if (!opensm->pid)
		ibpm_found(findings, "process", IBPM_VERDICT_PROBLEM,
			   "start OpenSM if this host is to run one; if it ends again, see its log",
			   "no OpenSM runs with %s", file);
	else if (findings->problems == problems)
		ibpm_found(findings, "process", IBPM_VERDICT_PROBLEM,
			   "restart OpenSM if it started before the plugin was set up; "
			   "otherwise look for `ibpm` in its log",
			   "OpenSM runs as pid %d, and the plugin has not started", opensm->pid);
}

void ibpm_doctor_absence(struct ibpm_findings *findings, const struct ibpm_cli *cli)
{
	static struct ibpm_process process;
	const char *file = ibpm_flag(cli, "opensm-config");
	char path[PATH_MAX] = OPENSM_OPTIONS_FILE;

	if (ibpm_process_find(&process, "ibpmd", has_run_dir, cli->run_dir) ||
	    ibpm_flag(cli, "ibpmd") || (!file && access(ENABLED_UNIT, F_OK) == 0)) {
		check_ibpmd(findings, &process, cli->run_dir);
		return;
	}
	if (ibpm_process_find(&process, "opensm", has_config, file))
		opensm_config(&process, path);
	if (file || process.pid || access(path, F_OK) == 0)
		check_opensm(findings, &process, file ? file : path, cli->run_dir);
	else
		ibpm_found(findings, "process", IBPM_VERDICT_PROBLEM,
			   "start ibpmd, or ask on the subnet manager's host",
			   "this host runs no OpenSM, and no ibpmd with this run_dir");
}
