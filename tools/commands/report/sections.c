/* SPDX-License-Identifier: BSD-2-Clause */
/* The report's sections as rows, the same in every format. */
#include <math.h>

#include "common/util/text.h"
#include "tools/commands/report/report.h"
#include "tools/output/labels.h"
#include "tools/output/rows.h"
#include "tools/output/trend_rows.h"
#include "tools/query/incidents.h"

#define SAY(line, ...) ibpm_text_append((line)->text, sizeof((line)->text), __VA_ARGS__)

const char *ibpm_report_section_name(enum ibpm_report_section section)
{
	static const char *const names[] = { "summary", "incidents", "worst_cables", "worsening",
					     "trunks" };

	return names[section];
}

const char *ibpm_report_section_title(enum ibpm_report_section section)
{
	static const char *const titles[] = { "Coverage", "Incidents", "Worst cables",
					      "Worsening cables", "Busiest trunks" };

	return titles[section];
}

size_t ibpm_report_section_size(const struct ibpm_report *report, enum ibpm_report_section section)
{
	const size_t sizes[] = { IBPM_REPORT_SECTIONS, report->incidents, report->cables.count,
				 report->trends.sure_count, report->trunks.count };

	return sizes[section];
}

struct ibpm_long_text ibpm_report_section_rest(const struct ibpm_report *report,
					       enum ibpm_report_section section)
{
	size_t size = ibpm_report_section_size(report, section);
	struct ibpm_long_text line = { "" };

	if (size > IBPM_REPORT_ROWS)
		SAY(&line, "There are %zu more, which --section %s shows.", size - IBPM_REPORT_ROWS,
		    ibpm_report_section_name(section));
	else if (section == IBPM_REPORT_TRUNKS && report->trunks.is_sampled)
		SAY(&line,
		    "These were picked from a sample of the time; their figures are of all of it.");
	return line;
}

struct ibpm_long_text ibpm_report_title(const struct ibpm_report *report)
{
	struct ibpm_long_text title = { "" };
	time_t seconds = (time_t)(report->span.until_ns / IBPM_SECOND);
	struct tm local;

	SAY(&title, "Fabric report from %s", ibpm_format_time(report->span.since_ns).text);
	SAY(&title, " to %s %s", ibpm_format_time(report->span.until_ns).text,
	    localtime_r(&seconds, &local) ? local.tm_zone : "");
	return title;
}

/* Rounded down, so that 100 % means all. */
static void sum_up_coverage(struct ibpm_long_text *line, const struct ibpm_report *report)
{
	double percent = floor(1000 * report->share_read) / 10;

	if (report->share_read > 0 && percent <= 0)
		SAY(line, "Sweeps cover under 0.1 %% of the time.");
	else
		SAY(line, "Sweeps cover %.4g %% of the time.", percent);
	SAY(line, " Of %zu linked ports, they missed %zu at some moment.", report->linked_ports,
	    report->missed_ports);
	if (report->ignored_ports)
		SAY(line, " The options leave %zu more unread.", report->ignored_ports);
}

static void sum_up_trunks(struct ibpm_long_text *line, const struct ibpm_report *report)
{
	const struct ibpm_trunk *trunk = report->trunks.items;

	if (report->trunks.count)
		SAY(line, "The busiest is %s, at %.1f %% on average.",
		    ibpm_name_end(ibpm_end_at(report->past.fabric, trunk->index)).text,
		    100 * trunk->utilisation);
	else
		SAY(line, "No traffic between switches was seen.");
}

static struct ibpm_long_text sum_up(const struct ibpm_report *report,
				    enum ibpm_report_section section)
{
	struct ibpm_long_text line = { "" };

	if (section == IBPM_REPORT_SUMMARY)
		sum_up_coverage(&line, report);
	else if (section == IBPM_REPORT_WORSENING)
		line = ibpm_sum_up_trends(&report->trends);
	else if (report->share_read <= 0 && !ibpm_report_section_size(report, section))
		SAY(&line, "Not known: nothing was read.");
	else if (section == IBPM_REPORT_INCIDENTS)
		SAY(&line, "%zu in that time, %zu of them critical; %zu still open at its end.",
		    report->incidents, report->critical_incidents, report->open_incidents);
	else if (section == IBPM_REPORT_WORST_CABLES)
		SAY(&line, "%zu had physical errors, or dropped.", report->cables.count);
	else
		sum_up_trunks(&line, report);
	return line;
}

static void put_summary(struct ibpm_table *table, const struct ibpm_report *report)
{
	static const struct ibpm_column columns[] = { { "section", NULL, IBPM_AS_TEXT },
						      { NULL, "SECTION", IBPM_AS_TEXT },
						      { "value", NULL, IBPM_AS_NUMBER },
						      { "message", "SUMMARY", IBPM_AS_TEXT } };

	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
	for (enum ibpm_report_section section = 0; section < IBPM_REPORT_SECTIONS; section++) {
		ibpm_table_text(table, section ? ibpm_report_section_name(section) : "coverage");
		ibpm_table_text(table, ibpm_report_section_title(section));
		ibpm_table_real(table, section ? (double)ibpm_report_section_size(report, section)
					       : report->share_read);
		ibpm_table_text(table, sum_up(report, section).text);
	}
}

struct incident_pass {
	struct ibpm_table *table;
	int64_t until_ns;
	bool is_open;
	unsigned severity;
	size_t left;
};

static void put_incident(void *context, const struct ibpm_incident *incident)
{
	struct incident_pass *pass = context;

	if (pass->left && incident->row.severity == pass->severity &&
	    ibpm_was_open_at(incident, pass->until_ns) == pass->is_open) {
		ibpm_put_incident(pass->table, incident);
		pass->left--;
	}
}

/* Those that were still open come first, and within that the most severe. */
static void put_incidents(struct ibpm_table *table, const struct ibpm_report *report, size_t most)
{
	struct incident_pass pass = { table, report->span.until_ns, .left = most };
	struct ibpm_error error;

	ibpm_add_incident_columns(table, true);
	for (unsigned order = 0; order < 2 * (IBPM_ERROR + 1) && pass.left; order++) {
		pass.is_open = order <= IBPM_ERROR;
		pass.severity = IBPM_ERROR - order % (IBPM_ERROR + 1);
		if (ibpm_query_incidents(report->range.db, report->range.span, &report->range.scope,
					 put_incident, &pass, &error) < 0)
			ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	}
}

static void put_cables(struct ibpm_table *table, const struct ibpm_bad_cable *cables, size_t count)
{
	static const struct ibpm_column columns[] = {
		IBPM_END_COLUMNS,
		IBPM_PEER_COLUMNS("PEER", "PORT"),
		{ "physical_errors", "ERRORS", IBPM_AS_QUANTITY },
		{ "peer_physical_errors", "PEER ERRORS", IBPM_AS_QUANTITY },
		{ "drops", "DROPS", IBPM_AS_QUANTITY },
		{ "last_time", "LAST", IBPM_AS_TIME },
		IBPM_LABEL_COLUMNS,
	};

	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
	for (size_t i = 0; i < count; i++) {
		const struct ibpm_cable_side *sides = cables[i].sides;

		for (int side = 0; side < 2; side++)
			ibpm_put_end(table, (struct ibpm_end){ sides[side].guid, sides[side].port,
							       sides[side].guid ? sides[side].name
										: NULL });
		ibpm_table_integer(table, sides[0].errors);
		ibpm_table_integer_if(table, sides[1].guid, sides[1].errors);
		ibpm_table_integer(table, cables[i].flaps);
		ibpm_table_integer(table, cables[i].last_ns);
	}
}

static void put_trunks(struct ibpm_table *table, const struct ibpm_report *report)
{
	static const struct ibpm_column columns[] = {
		IBPM_END_COLUMNS,
		IBPM_PEER_COLUMNS("TO", "PORT"),
		{ "xmit_bytes_per_s", "SENT/s", IBPM_AS_BYTES },
		{ "xmit_utilisation", "UTIL", IBPM_AS_SHARE },
		{ "peak_xmit_utilisation", "PEAK", IBPM_AS_SHARE },
		{ "wait_share", "~WAIT", IBPM_AS_SHARE },
		{ "lower_bound", NULL, IBPM_AS_FLAG },
		{ NULL, "NOTE", IBPM_AS_TEXT },
		IBPM_LABEL_COLUMNS,
	};
	const struct ibpm_snapshot *fabric = report->past.fabric;

	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
	for (size_t i = 0; i < report->trunks.count; i++) {
		const struct ibpm_trunk *trunk = &report->trunks.items[i];
		const struct ibpm_port *port = ibpm_snapshot_port(fabric, trunk->index);

		ibpm_put_end(table, ibpm_end_at(fabric, trunk->index));
		ibpm_put_end(table, ibpm_end_at(fabric, port->peer));
		ibpm_table_real(table, trunk->mean);
		ibpm_table_real(table, trunk->utilisation);
		ibpm_table_real(table, fmin(trunk->peak / trunk->capacity, 1));
		ibpm_table_real(table, ibpm_wait_share(fabric, port, trunk->wait));
		ibpm_table_integer(table, trunk->lower_bound);
		ibpm_table_text(table, trunk->lower_bound ? "at least" : "");
	}
}

void ibpm_print_report_section(FILE *out, const struct ibpm_report *report,
			       enum ibpm_report_section section, enum ibpm_format format,
			       size_t most)
{
	struct ibpm_table *table = ibpm_table_create(out, format);
	size_t count = IBPM_MIN(ibpm_report_section_size(report, section), most);

	if (section == IBPM_REPORT_SUMMARY)
		put_summary(table, report);
	else if (section == IBPM_REPORT_INCIDENTS)
		put_incidents(table, report, count);
	else if (section == IBPM_REPORT_WORST_CABLES)
		put_cables(table, report->cables.items, count);
	else if (section == IBPM_REPORT_WORSENING)
		ibpm_put_trends(table, &report->trends, count);
	else
		put_trunks(table, report);
	ibpm_table_close(table);
}
