/* SPDX-License-Identifier: BSD-2-Clause */
/* `ibpm job`, for some hosts in the range, or for the hosts and time of a measuring window. */
#include <stdlib.h>

#include "tools/dashboard/server/routes_window.h"
#include "tools/output/job_report.h"
#include "tools/query/naming.h"

struct subject {
	struct ibpm_span span;
	struct ibpm_scope scope;
	void *memory; /* that the scope's fabric lies in */
	struct ibpm_unknown unknown;
};

static int find_hosts(struct ibpm_api_call *call, const char *hosts, struct subject *subject)
{
	int result = ibpm_query_known_scope(call->api->db, subject->span, 1, &hosts,
					    &subject->scope, &subject->unknown, &call->error);

	subject->memory = (void *)subject->scope.fabric;
	if (result > 0)
		call->status = 400;
	if (result || !ibpm_scope_chooses_nothing(&subject->scope))
		return result ? -1 : 0;
	return IBPM_API_REFUSE(call, 404, "none of the hosts is known: %s",
			       subject->unknown.why.text);
}

static int take_measured_ports(struct ibpm_api_call *call, const struct ibpm_window_file *file,
			       struct subject *subject)
{
	struct ibpm_window window;
	bool *chosen;

	subject->memory = ibpm_window_load(call->api->windows, file, &window, &call->error);
	if (!subject->memory)
		return -1;
	chosen = calloc((size_t)window.start->port_count + 1, sizeof(*chosen));
	if (!chosen)
		return ibpm_fail(&call->error, "out of memory");
	for (uint32_t i = 0; i < window.start->port_count; i++)
		chosen[i] = ibpm_window_measures(&window, i);
	subject->scope = (struct ibpm_scope){ window.start, chosen };
	return 0;
}

/* Slurm's epilog deletes a job's window, and then its event has the hosts. */
static int take_run(struct ibpm_api_call *call, const struct ibpm_run *run, struct subject *subject)
{
	const struct ibpm_window_head *head = &run->file.head;

	if (!head->started_ns || (!head->stopped_ns && run->state != IBPM_RUN_RUNNING))
		return IBPM_API_REFUSE(call, 404,
				       "the start or the end of that window is not known");
	subject->span.since_ns = head->started_ns;
	if (head->stopped_ns)
		subject->span.until_ns = IBPM_MAX(head->stopped_ns, head->started_ns);
	if (run->has_file)
		return take_measured_ports(call, &run->file, subject);
	if (!run->hosts)
		return IBPM_API_REFUSE(call, 404,
				       "that window's file is gone, and its hosts are not known");
	return find_hosts(call, run->hosts, subject);
}

static int find_window(struct ibpm_api_call *call, const char *name, struct subject *subject)
{
	struct ibpm_runs runs;
	int result = ibpm_api_runs_of(call, name, &runs);

	if (result == 0 && !runs.count)
		result = IBPM_API_REFUSE(call, 404,
					 "window %s has no such run up to the range's end", name);
	if (result == 0)
		result = take_run(call, runs.items, subject);
	ibpm_runs_release(&runs);
	return result;
}

static int find_subject(struct ibpm_api_call *call, struct subject *subject)
{
	const char *hosts = ibpm_api_text(call, "hosts"), *window = ibpm_api_text(call, "window");

	if (!hosts == !window)
		return IBPM_API_REFUSE(call, 400,
				       "give either `hosts`, such as n[01-16], or `window`");
	if ((hosts ? find_hosts(call, hosts, subject) : find_window(call, window, subject)) < 0)
		return -1;
	if (!ibpm_scope_has_host(&subject->scope))
		return IBPM_API_REFUSE(call, 400, IBPM_JOB_NEEDS_HOSTS);
	if (subject->span.until_ns >= ibpm_wall_ns())
		subject->span.until_ns = IBPM_NEVER;
	return 0;
}

static void print(struct ibpm_api_call *call, struct ibpm_job_report *report)
{
	call->truncated = report->job->finding_count > report->most_findings;
	if (call->format == IBPM_FORMAT_CSV) {
		call->warnings = report->unread;
		ibpm_put_job_findings(call->table, report);
		return;
	}
	/* The one row has lists, which a table cannot hold. This keeps the table silent. */
	ibpm_table_json_lines(call->table);
	putc('[', call->out);
	ibpm_print_job(call->out, report, IBPM_FORMAT_JSON);
	fputs("]\n", call->out);
}

/* As for the command, a file that cannot be read is the manager's to complain of. */
static struct ibpm_baseline *read_baseline(const struct ibpm_api *api)
{
	struct ibpm_error ignored;

	return *api->baseline ? ibpm_baseline_read(api->baseline, &ignored) : NULL;
}

static int judge(struct ibpm_api_call *call, const struct subject *subject)
{
	struct ibpm_baseline *baseline = read_baseline(call->api);
	struct ibpm_job job = { .span = subject->span, .baseline = baseline };
	struct ibpm_job_report report = { .job = &job,
					  .unknown = &subject->unknown,
					  .most_findings = (size_t)call->rows_left };
	int result = ibpm_query_job(call->api->db, &subject->scope, &job, &call->error);

	if (result == 0)
		result = ibpm_check_coverage(&report.unread, call->api->db, subject->span,
					     &(struct ibpm_scope){ job.past.fabric, job.used },
					     IBPM_JOB_SOURCES, &call->error);
	if (result == 0)
		print(call, &report);
	ibpm_job_release(&job);
	ibpm_baseline_destroy(baseline);
	return result;
}

int ibpm_route_job(struct ibpm_api_call *call)
{
	struct subject subject = { .span = call->span };
	int result = find_subject(call, &subject);

	if (result == 0)
		result = judge(call, &subject);
	free((void *)subject.scope.chosen);
	free(subject.memory);
	ibpm_unknown_release(&subject.unknown);
	return result;
}
