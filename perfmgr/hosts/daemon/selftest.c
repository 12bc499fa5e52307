/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>

#include "perfmgr/hosts/daemon/arguments.h"
#include "perfmgr/hosts/daemon/selftest.h"
#include "perfmgr/selftest/selftest.h"

/* Returns what ibpm_selftest_run() does. */
static int run(struct ibpm_daemon *daemon, const struct ibpm_topology *topology,
	       const char *record_path, struct ibpm_error *error)
{
	json_t *options = ibpm_options_read(&daemon->options, error);
	struct ibpm_selftest test = { .topology = topology,
				      .options = options,
				      .open = ibpm_daemon_ops.open_transport,
				      .context = daemon,
				      .report = stdout };
	int result = options ? 0 : -1;

	if (options && record_path && !(test.record = fopen(record_path, "we")))
		result = ibpm_fail_errno(error, "cannot write %s", record_path);
	if (result == 0)
		result = ibpm_selftest_run(&test, error);
	if (test.record && (ferror(test.record) | fclose(test.record)) && result >= 0)
		result = ibpm_fail_errno(error, "cannot write %s", record_path);
	json_decref(options);
	return result;
}

int ibpm_daemon_selftest(struct ibpm_daemon *daemon, const char *record_path)
{
	const struct ibpm_survey_request request = ibpm_daemon_survey_request(daemon);
	struct ibpm_topology *topology;
	struct ibpm_survey survey;
	int result = -1;

	if (record_path && daemon->local) {
		ibpm_daemon_log(IBPM_ERROR,
				"--record needs the whole fabric; leave out scope=local");
		return IBPM_EXIT_USAGE;
	}
	topology = ibpm_survey_make(&request, &survey);
	if (topology) {
		if (survey.error.text[0])
			ibpm_daemon_log(IBPM_WARNING, "%s", survey.error.text);
		if (survey.unanswered_links)
			ibpm_daemon_log(IBPM_WARNING,
					"%u links lead to ports that did not answer discovery",
					survey.unanswered_links);
		topology->m_key = survey.m_key;
		daemon->options.port_guid = survey.port_guid;
		ibpm_daemon_note_own_ports(daemon, topology);
		ibpm_topology_sort(topology);
		result = run(daemon, topology, record_path, &survey.error);
	}
	ibpm_topology_destroy(topology);
	if (result < 0)
		ibpm_daemon_log(IBPM_ERROR, "%s", survey.error.text);
	return fflush(stdout) != 0 || result != 1;
}
