/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm job */
#include <stdlib.h>

#include "tools/cli/live.h"
#include "tools/cli/slurm.h"
#include "tools/cli/time_range.h"
#include "tools/cli/unknown.h"
#include "tools/output/job_report.h"

static struct ibpm_span span_of_flags(const struct ibpm_cli *cli)
{
	int64_t now_ns = ibpm_wall_ns();
	struct ibpm_span span = ibpm_flag_span(cli, IBPM_HOUR);

	if (span.until_ns >= now_ns && span.since_ns < now_ns)
		span.until_ns = IBPM_NEVER;
	return span;
}

static void find_hosts(struct ibpm_time_range *range, int count, char *const *hosts,
		       struct ibpm_unknown *unknown)
{
	range->scope = ibpm_time_range_find(range, count, hosts, unknown);
	if (ibpm_scope_chooses_nothing(&range->scope))
		ibpm_die(IBPM_EXIT_USAGE, "none of the hosts is known: %s", unknown->why.text);
	ibpm_warn_of_unknown(unknown);
}

static int judge(const struct ibpm_cli *cli, int count, char *const *hosts, struct ibpm_span span)
{
	struct ibpm_time_range range = ibpm_time_range_of(cli, span);
	struct ibpm_baseline *baseline = ibpm_flag(cli, "db") ? NULL : ibpm_live_baseline(cli);
	struct ibpm_job job = { .span = span, .baseline = baseline };
	bool shows_all = ibpm_flag(cli, "all") || cli->format != IBPM_FORMAT_TABLE;
	struct ibpm_unknown unknown = { 0 };
	struct ibpm_error error;

	find_hosts(&range, count, hosts, &unknown);
	if (!ibpm_scope_has_host(&range.scope))
		ibpm_die(IBPM_EXIT_USAGE, IBPM_JOB_NEEDS_HOSTS);
	if (ibpm_query_job(range.db, &range.scope, &job, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	ibpm_scope_release(&range.scope);
	range.scope = (struct ibpm_scope){ job.past.fabric, job.used };
	ibpm_time_range_check(&range, IBPM_JOB_SOURCES);
	ibpm_db_close(range.db);
	ibpm_print_job(stdout,
		       &(struct ibpm_job_report){ &job, &unknown, range.warnings,
						  shows_all ? SIZE_MAX : IBPM_SCREEN_FINDINGS },
		       cli->format);
	ibpm_job_release(&job);
	ibpm_unknown_release(&unknown);
	ibpm_baseline_destroy(baseline);
	return job.finding_count ? IBPM_EXIT_FINDINGS : IBPM_EXIT_DONE;
}

static int run(const struct ibpm_cli *cli)
{
	const char *id = ibpm_flag(cli, "slurm");
	struct ibpm_slurm_job job;
	int status;

	if (!id && !cli->count)
		ibpm_die(IBPM_EXIT_USAGE, "name the job's hosts, or give --slurm ID");
	if (!id)
		return judge(cli, cli->count, cli->arguments, span_of_flags(cli));
	if (cli->count || ibpm_has_span_flag(cli))
		ibpm_die(IBPM_EXIT_USAGE,
			 "--slurm takes the hosts and times from Slurm; give it alone");
	job = ibpm_ask_slurm(id);
	status = judge(cli, 1, &job.hosts, job.span);
	free(job.hosts);
	return status;
}

const struct ibpm_command ibpm_job_command = {
	.name = "job",
	.usage = "[NODE[:PORT]...]",
	.summary = "say whether the fabric hurt a job",
	.help = "Looks at the links that the hosts could use in that time: their own, and those on the routes\n"
		"between them. Drops, errors, slow links, congestion, a straggler and reroutes make the\n"
		"verdict `suspect`, and the exit status 1. Without those it is `clean`, or `unknown` if\n"
		"some of the time, ports or hosts were not seen.\n\n"
		"Example: ibpm job 'n[01-16]' --since 03:00 --until 04:00\n",
	.flags =
		(const struct ibpm_flag[]){
			IBPM_SPAN_FLAGS("1h"),
			{ "slurm", 0, "ID", "take the hosts and times from sacct" },
			{ "all", 0, NULL, "every finding in a table, not the worst 12" },
			{ 0 },
		},
	.most_arguments = -1,
	.run = run,
	.reports_unknown = true,
};
