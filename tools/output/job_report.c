/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "common/snapshot/hosts.h"
#include "common/util/text.h"
#include "tools/output/format.h"
#include "tools/output/job_report.h"
#include "tools/output/rows.h"

#define SAY(lines, ...) ibpm_text_append((lines)->text, sizeof((lines)->text), __VA_ARGS__)
#define TIME(ns) ibpm_format_time(ns).text

static void add_doubts(struct ibpm_job_report *report)
{
	const struct ibpm_job *job = report->job;
	struct ibpm_warnings *doubts = &report->unread;

	if (job->has_absent_ports)
		SAY(doubts, "some of its hosts' ports had not joined the fabric when it began\n");
	if (report->unknown->count)
		SAY(doubts, "%zu of its hosts could not be identified: %s%s\n",
		    report->unknown->count, report->unknown->names[0],
		    report->unknown->count > 1 ? " and more" : "");
	if (job->unread_from_ns)
		SAY(doubts, "no sweep has read its time after %s yet\n", TIME(job->unread_from_ns));
	if (job->untraced_from_ns)
		SAY(doubts,
		    "its routes changed too often to follow after %s; ask about a shorter time\n",
		    TIME(job->untraced_from_ns));
	if (job->has_coarse_loads)
		SAY(doubts,
		    "loads and waits of that age are means over a longer time than the job's\n");
	if (job->stuck_ports)
		SAY(doubts,
		    "counters were stuck at %zu of its ports; `ibpm incidents --since` has them\n",
		    job->stuck_ports);
	if (job->hosts_lacking_rails)
		SAY(doubts,
		    "it has %zu host%s with fewer ports than the rest, and some HCAs name no host\n",
		    job->hosts_lacking_rails, ibpm_plural(job->hosts_lacking_rails));
}

static struct ibpm_warnings notes_on(const struct ibpm_job *job)
{
	struct ibpm_warnings notes = { "" };

	if (job->links[IBPM_POSSIBLE])
		SAY(&notes,
		    "routes were unknown or adaptive, so every shortest path is `possible`\n");
	if (job->has_usual_slowness)
		SAY(&notes,
		    "links run slower than their ends support, but so do most of their kind\n");
	if (job->errors_just_after)
		SAY(&notes, "errors rose on its links in the sweep just after its end\n");
	if (job->retired_ports)
		SAY(&notes, "left out: %zu port%s of its hosts, long down and in no incident\n",
		    job->retired_ports, ibpm_plural(job->retired_ports));
	if (job->periods_seen < job->periods)
		SAY(&notes, "loads and waits are from %zu of its %zu periods, at even steps\n",
		    job->periods_seen, job->periods);
	return notes;
}

static const char *verdict_of(const struct ibpm_job_report *report)
{
	return report->job->finding_count ? "suspect" : *report->unread.text ? "unknown" : "clean";
}

static size_t count_shown(const struct ibpm_job_report *report)
{
	return IBPM_MIN(report->job->finding_count, report->most_findings);
}

static void print_summary(FILE *out, const struct ibpm_job_report *report)
{
	size_t count = report->job->finding_count;

	if (count)
		fprintf(out, "%zu finding%s on the job's links", count, ibpm_plural(count));
	else
		fputs(*report->unread.text ? "nothing was found, but not all was seen"
					   : "nothing was wrong on the job's links",
		      out);
}

/* The host at either end of the finding's cable, if there is one. */
static void put_host(struct ibpm_table *table, const struct ibpm_snapshot *fabric,
		     const struct ibpm_job_finding *finding)
{
	const uint32_t ends[] = { finding->port, finding->peer };
	char host[IBPM_NAME_SIZE] = "";

	for (size_t i = 0; i < IBPM_COUNT(ends) && !*host && ends[i] != IBPM_NO_PORT; i++) {
		const struct ibpm_node *node =
			ibpm_snapshot_node(fabric, ibpm_snapshot_port(fabric, ends[i])->node);

		if (node->type == IBPM_NODE_HCA)
			ibpm_host_of(node, host);
	}
	ibpm_table_text(table, *host ? host : NULL);
}

void ibpm_put_job_findings(struct ibpm_table *table, const struct ibpm_job_report *report)
{
	static const struct ibpm_column columns[] = {
		{ "kind", NULL, IBPM_AS_TEXT },
		{ "since", "SINCE", IBPM_AS_TIME },
		{ "until", NULL, IBPM_AS_TIME },
		{ NULL, "FOR", IBPM_AS_TEXT },
		IBPM_END_COLUMNS,
		IBPM_PEER_COLUMNS("PEER", "PORT"),
		{ "certainty", "CERTAINTY", IBPM_AS_TEXT },
		{ "reason", "FINDING", IBPM_AS_TEXT },
		IBPM_LABEL_COLUMNS,
		{ "host", NULL, IBPM_AS_TEXT },
	};
	const struct ibpm_job *job = report->job;
	size_t count = count_shown(report);

	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
	for (const struct ibpm_job_finding *at = job->findings; count--; at++) {
		int64_t seconds =
			(at->span.until_ns - at->span.since_ns + IBPM_SECOND / 2) / IBPM_SECOND;

		ibpm_table_text(table, ibpm_job_problem_name(at->problem));
		ibpm_table_integer(table, at->span.since_ns);
		ibpm_table_integer(table, at->span.until_ns);
		ibpm_table_text(table,
				seconds ? ibpm_format_duration(seconds * IBPM_SECOND).text : "");
		ibpm_put_end(table, ibpm_end_at(job->past.fabric, at->port));
		ibpm_put_end(table, ibpm_end_at(job->past.fabric, at->peer));
		ibpm_table_text(table, ibpm_certainty_name(at->certainty));
		ibpm_table_text(table, at->reason);
		put_host(table, job->past.fabric, at);
	}
}

static void print_rows(FILE *out, const struct ibpm_job_report *report, enum ibpm_format format)
{
	struct ibpm_table *table = ibpm_table_create(out, format);

	ibpm_put_job_findings(table, report);
	ibpm_table_close(table);
}

static void print_screen(FILE *out, const struct ibpm_job_report *report,
			 const struct ibpm_warnings *notes)
{
	const struct ibpm_job *job = report->job;
	size_t count = job->finding_count, shown = count_shown(report);

	fprintf(out, "%s: ", verdict_of(report));
	print_summary(out, report);
	fprintf(out, "\n%zu host%s from %s", job->host_count, ibpm_plural(job->host_count),
		TIME(job->span.since_ns));
	fprintf(out, " to %s; links: %zu own", TIME(job->span.until_ns), job->links[IBPM_OWN]);
	for (enum ibpm_certainty certainty = IBPM_ROUTED; certainty; certainty--)
		if (job->links[certainty])
			fprintf(out, ", %zu %s", job->links[certainty],
				ibpm_certainty_name(certainty));
	fputs(count ? "\n\n" : "\n", out);
	if (count)
		print_rows(out, report, IBPM_FORMAT_TABLE);
	if (shown < count)
		fprintf(out, "... and %zu more, which --all shows\n", count - shown);
	if (*report->unread.text || *notes->text)
		putc('\n', out);
	ibpm_print_lines(out, "Not seen: ", &report->unread);
	ibpm_print_lines(out, "Note: ", notes);
}

static void print_json(FILE *out, const struct ibpm_job_report *report,
		       const struct ibpm_warnings *notes)
{
	const struct ibpm_job *job = report->job;

	fprintf(out,
		"{\"verdict\": \"%s\", \"since\": %.6f, \"until\": %.6f, \"hosts\": %zu,\n"
		"\"own_links\": %zu, \"routed_links\": %zu, \"possible_links\": %zu,\n"
		"\"unknown_hosts\": [",
		verdict_of(report), (double)job->span.since_ns / 1e9,
		(double)job->span.until_ns / 1e9, job->host_count, job->links[IBPM_OWN],
		job->links[IBPM_ROUTED], job->links[IBPM_POSSIBLE]);
	for (size_t i = 0; i < report->unknown->count; i++) {
		fputs(i ? ", " : "", out);
		ibpm_json_string(out, report->unknown->names[i]);
	}
	putc(']', out);
	ibpm_print_json_lines(out, "unread", report->unread);
	ibpm_print_json_lines(out, "notes", *notes);
	fputs(",\n\"findings\": ", out);
	print_rows(out, report, IBPM_FORMAT_JSON);
	fputs(",\n\"summary\": \"", out);
	print_summary(out, report);
	fputs("\",\n\"host_names\": [", out);
	for (size_t i = 0; i < job->host_count; i++) {
		fputs(i ? ", " : "", out);
		ibpm_json_string(out, job->hosts[i]);
	}
	fputs("]}\n", out);
}

void ibpm_print_job(FILE *out, struct ibpm_job_report *report, enum ibpm_format format)
{
	const struct ibpm_warnings notes = notes_on(report->job);

	add_doubts(report);
	if (format == IBPM_FORMAT_JSON) {
		print_json(out, report, &notes);
	} else if (format == IBPM_FORMAT_TABLE) {
		print_screen(out, report, &notes);
	} else {
		print_rows(out, report, format);
		ibpm_warn_of(&report->unread);
		ibpm_warn_of(&notes);
	}
}
