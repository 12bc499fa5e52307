/* SPDX-License-Identifier: BSD-2-Clause */
/* The report as one HTML page, with no script and nothing to load. */
#include <math.h>

#include "common/util/text.h"
#include "tools/commands/report/report.h"
#include "tools/output/chart.h"
#include "tools/output/labels.h"
#include "tools/output/trend_rows.h"
#include "tools/query/history.h"

#define BARS 96

static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	"style-src 'unsafe-inline'\">\n"
	"<style>\n"
	"body { font: 15px/1.45 system-ui, sans-serif; color: #1b2330; background: #fff;\n"
	"  max-width: 72rem; margin: 0 auto; padding: 1rem; }\n"
	"h1 { font-size: 1.4rem; } h2 { font-size: 1.1rem; margin: 2rem 0 .5rem; }\n"
	".rows { overflow-x: auto; } table { border-collapse: collapse; }\n"
	"th, td { padding: .3rem 1rem .3rem 0; border-bottom: 1px solid #dde2ea; text-align: left;\n"
	"  vertical-align: top; white-space: nowrap; }\n"
	"td:last-child { white-space: normal; } th { font-size: .75rem; color: #566074; }\n"
	".number { text-align: right; font-variant-numeric: tabular-nums; }\n"
	".unseen { color: #8a4b00; }\n"
	".charts { display: grid; gap: 1rem 2rem; margin-top: 1rem;\n"
	"  grid-template-columns: repeat(auto-fill, minmax(min(100%, 26rem), 1fr)); }\n"
	"figure { margin: 0; } figcaption { font-size: .85rem; font-weight: 600; }\n"
	"svg text { font-size: 11px; fill: #566074; }\n"
	".bar { fill: #4a7fc1; } .marked { fill: #c8442c; } .axis { stroke: #dde2ea; }\n"
	"</style>\n";

static void print_element(FILE *out, const char *name, const char *text)
{
	fprintf(out, "<%s>", name);
	ibpm_html_text(out, text);
	fprintf(out, "</%s>\n", name);
}

static struct ibpm_short_text format_quantity(const void *unit, double value)
{
	return ibpm_format_quantity(value, unit);
}

static struct ibpm_short_text format_signal(const void *sign, double value)
{
	return ibpm_format_signal(((const struct ibpm_sign *)sign)->signal, value);
}

struct fabric_series {
	struct ibpm_series_point traffic[BARS + 2], errors[BARS + 2];
	size_t count;
	int64_t widest_ns;
};

/* The sweep after a stop has the counts of all of it, but is drawn no wider than a merged hour. */
static void add_point(void *context, const struct ibpm_point *point)
{
	struct fabric_series *series = context;
	struct ibpm_series_point bar = { .until_ns = point->time_ns };

	if (series->count == IBPM_COUNT(series->traffic) || isnan(point->seconds))
		return;
	bar.since_ns = bar.until_ns - IBPM_MIN((int64_t)(point->seconds * 1e9), series->widest_ns);
	bar.value = point->per_s[IBPM_POINT_XMIT_BYTES];
	series->traffic[series->count] = bar;
	bar.value = (double)point->errors / point->seconds * 3600;
	series->errors[series->count++] = bar;
}

static void print_fabric_charts(FILE *out, const struct ibpm_report *report)
{
	int64_t step_ns = (report->span.until_ns - report->span.since_ns) / BARS + 1;
	struct fabric_series series = { .widest_ns = IBPM_MAX(2 * step_ns, IBPM_HOUR) };
	struct ibpm_steps steps = {
		.db = report->range.db, .step_ns = step_ns, .each = add_point, .context = &series
	};
	struct ibpm_error error;

	if (ibpm_query_history(&steps, report->range.span, NULL, 0, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	ibpm_print_chart(out, &(struct ibpm_chart){ "Sent by all hosts", report->span,
						    series.traffic, series.count, series.count, 0,
						    format_quantity, "B/s" });
	ibpm_print_chart(out, &(struct ibpm_chart){ "Errors of all kinds, an hour", report->span,
						    series.errors, series.count, 0, 0,
						    format_quantity, "" });
}

static void print_sign(FILE *out, const struct ibpm_trends *trends, const struct ibpm_sign *sign)
{
	const struct ibpm_series *series = &sign->series;
	struct ibpm_long_text title = { "" };
	double bottom = 0;

	ibpm_text_append(title.text, sizeof(title.text), "%s: %s",
			 ibpm_name_end(ibpm_end_at(trends->fabric, sign->index)).text,
			 ibpm_signal_title(sign->signal));
	for (unsigned i = 0; sign->signal == IBPM_SIGNAL_LIGHT && i < series->count; i++)
		bottom = fmin(bottom, floor(series->points[i].value) - 1);
	ibpm_print_chart(out, &(struct ibpm_chart){ title.text, trends->span, series->points,
						    series->count, sign->trend.first, bottom,
						    format_signal, sign });
}

static void print_charts(FILE *out, const struct ibpm_report *report,
			 enum ibpm_report_section section)
{
	const struct ibpm_trends *trends = &report->trends;

	if (section != IBPM_REPORT_SUMMARY && section != IBPM_REPORT_WORSENING)
		return;
	fputs("<div class=\"charts\">\n", out);
	if (section == IBPM_REPORT_SUMMARY)
		print_fabric_charts(out, report);
	else
		for (size_t i = 0; i < IBPM_MIN(trends->sure_count, IBPM_REPORT_ROWS); i++)
			print_sign(out, trends, trends->links[i].signs);
	fputs("</div>\n", out);
}

static void print_unseen(FILE *out, struct ibpm_warnings warnings)
{
	for (char *rest = warnings.text, *line; (line = strsep(&rest, "\n")) && *line;) {
		fputs("<p class=\"unseen\">Not seen: ", out);
		ibpm_html_text(out, line);
		fputs("</p>\n", out);
	}
}

void ibpm_print_report_page(FILE *out, const struct ibpm_report *report)
{
	fputs(head, out);
	print_element(out, "title", ibpm_report_title(report).text);
	fputs("</head>\n<body>\n<main>\n", out);
	print_element(out, "h1", ibpm_report_title(report).text);
	for (enum ibpm_report_section section = 0; section < IBPM_REPORT_SECTIONS; section++) {
		const struct ibpm_long_text rest = ibpm_report_section_rest(report, section);

		if (!ibpm_report_section_size(report, section))
			continue;
		if (section != IBPM_REPORT_SUMMARY)
			print_element(out, "h2", ibpm_report_section_title(section));
		fputs("<div class=\"rows\">\n", out);
		ibpm_print_report_section(out, report, section, IBPM_FORMAT_HTML, IBPM_REPORT_ROWS);
		fputs("</div>\n", out);
		if (*rest.text)
			print_element(out, "p", rest.text);
		if (section == IBPM_REPORT_SUMMARY)
			print_unseen(out, report->range.warnings);
		print_charts(out, report, section);
	}
	fputs("</main>\n</body>\n</html>\n", out);
}
