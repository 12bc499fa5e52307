/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm report */
#include <math.h>
#include <stdlib.h>

#include "tools/commands/report/report.h"
#include "tools/output/buffer.h"
#include "tools/query/incidents.h"

static void count_incident(void *context, const struct ibpm_incident *incident)
{
	struct ibpm_report *report = context;

	report->incidents++;
	report->critical_incidents += incident->row.severity >= IBPM_ERROR;
	report->open_incidents += ibpm_was_open_at(incident, report->span.until_ns);
}

static void measure_coverage(struct ibpm_report *report)
{
	const struct ibpm_coverage coverage = ibpm_time_range_check(
		&report->range,
		IBPM_FROM_SAMPLES | IBPM_FROM_ERRORS | IBPM_FROM_LINKS | IBPM_FROM_INCIDENTS);
	const struct ibpm_snapshot *fabric = report->past.fabric;
	int64_t all_ns = report->span.until_ns - report->span.since_ns;
	int64_t unread_ns = coverage.holes_ns;

	if (coverage.starts_early)
		unread_ns += coverage.kept.since_ns - report->span.since_ns;
	report->share_read =
		coverage.no_sweep ? 0 : fmax(1 - (double)unread_ns / (double)all_ns, 0);
	report->missed_ports = IBPM_MAX(coverage.port_count, (size_t)coverage.unnamed_ports);
	report->ignored_ports = coverage.ignored_ports;
	for (uint32_t i = 0; i < fabric->port_count; i++)
		report->linked_ports += ibpm_snapshot_port(fabric, i)->link.state > IBPM_PORT_DOWN;
}

/* A night is too short for a trend, so that looks back a week at least. */
static void gather(struct ibpm_report *report)
{
	struct ibpm_time_range *range = &report->range;
	const struct ibpm_span longer = { IBPM_MIN(report->span.since_ns,
						   report->span.until_ns - IBPM_TREND_SPAN),
					  range->span.until_ns };
	struct ibpm_error error;

	if (ibpm_past_load(&report->past, range->db, longer, &error) < 0 ||
	    ibpm_query_trends(range->db, &report->past, longer, &range->scope, &report->trends,
			      &error) < 0 ||
	    ibpm_query_trunks(range->db, &report->past, range->span, &report->trunks, &error) < 0 ||
	    ibpm_query_worst_cables(range->db, range->span, &report->cables, &error) < 0 ||
	    ibpm_query_incidents(range->db, range->span, &range->scope, count_incident, report,
				 &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	measure_coverage(report);
}

static void print_text(FILE *out, const struct ibpm_report *report)
{
	fprintf(out, "%s\n", ibpm_report_title(report).text);
	for (enum ibpm_report_section section = 0; section < IBPM_REPORT_SECTIONS; section++) {
		const struct ibpm_long_text rest = ibpm_report_section_rest(report, section);

		if (!ibpm_report_section_size(report, section))
			continue;
		fputc('\n', out);
		if (section != IBPM_REPORT_SUMMARY)
			fprintf(out, "%s\n", ibpm_report_section_title(section));
		ibpm_print_report_section(out, report, section, IBPM_FORMAT_TABLE,
					  IBPM_REPORT_ROWS);
		if (*rest.text)
			fprintf(out, "%s\n", rest.text);
		if (section == IBPM_REPORT_SUMMARY)
			ibpm_print_lines(out, "Not seen: ", &report->range.warnings);
	}
}

static void print_json(FILE *out, const struct ibpm_report *report)
{
	fprintf(out, "{\"since\": %.6f, \"until\": %.6f", (double)report->span.since_ns / 1e9,
		(double)report->span.until_ns / 1e9);
	ibpm_print_json_lines(out, "unread", report->range.warnings);
	for (enum ibpm_report_section section = 0; section < IBPM_REPORT_SECTIONS; section++) {
		fprintf(out, ",\n\"%s\": ", ibpm_report_section_name(section));
		ibpm_print_report_section(out, report, section, IBPM_FORMAT_JSON, SIZE_MAX);
	}
	fputs("}\n", out);
}

static int run(const struct ibpm_cli *cli)
{
	enum ibpm_report_section section =
		ibpm_flag_choice(cli, "section", IBPM_REPORT_SECTION_NAMES);
	bool is_whole = !ibpm_flag(cli, "section") && cli->format != IBPM_FORMAT_CSV;
	struct ibpm_span span = ibpm_flag_span(cli, IBPM_DAY);
	struct ibpm_report report = { .range = ibpm_time_range_of(cli, span),
				      .span = { span.since_ns,
						IBPM_MIN(span.until_ns, ibpm_wall_ns()) } };
	struct ibpm_buffer buffer;
	FILE *out = ibpm_buffer_open(&buffer);
	struct ibpm_error error;

	if (report.span.until_ns <= span.since_ns)
		ibpm_die(IBPM_EXIT_USAGE, "that time has not begun yet");
	ibpm_db_begin(report.range.db);
	gather(&report);
	if (!is_whole)
		ibpm_print_report_section(out, &report, section, cli->format, SIZE_MAX);
	else if (cli->format == IBPM_FORMAT_HTML)
		ibpm_print_report_page(out, &report);
	else
		(cli->format == IBPM_FORMAT_JSON ? print_json : print_text)(out, &report);
	if (ibpm_db_end(report.range.db, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	fputs(ibpm_buffer_close(&buffer), stdout);
	if (is_whole)
		*report.range.warnings.text = '\0'; /* the report has them */
	else if (cli->format == IBPM_FORMAT_JSON)
		putchar('\n');
	free(buffer.text);
	free(report.cables.items);
	ibpm_trends_release(&report.trends);
	ibpm_past_release(&report.past);
	ibpm_time_range_close(&report.range);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_report_command = {
	.name = "report",
	.usage = "",
	.summary = "sum up the last day, as text or as an HTML page",
	.help = "Shows how much was read, the incidents, the cables with the most errors and drops, those\n"
		"that got worse over the last week, and the busiest links between switches. With\n"
		"--format html it is one page with charts, which loads nothing. CSV has one section.\n\n"
		"Example: ibpm report --since 18:00 --format html >morning.html\n",
	.flags =
		(const struct ibpm_flag[]){
			IBPM_SPAN_FLAGS("1d"),
			{ "section", 0, IBPM_REPORT_SECTION_NAMES,
			  "only this one, with all its rows" },
			{ 0 },
		},
	.run = run,
	.has_html = true,
};
