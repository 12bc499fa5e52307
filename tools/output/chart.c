/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>

#include "tools/output/chart.h"
#include "tools/output/format.h"
#include "tools/output/table.h"

#define WIDTH 480
#define HEIGHT 132
#define LEFT 76
#define TOP 10
#define BASE 110

static double x_of(const struct ibpm_chart *chart, int64_t time_ns)
{
	double share = (double)(time_ns - chart->span.since_ns) /
		       (double)IBPM_MAX(chart->span.until_ns - chart->span.since_ns, 1);

	return LEFT + (WIDTH - LEFT) * fmin(fmax(share, 0), 1);
}

static void print_label(FILE *out, int x, int y, const char *anchor, const char *text)
{
	fprintf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, text);
}

/* A bar is at least a line, so that a zero that was read differs from a time that was not. */
static void print_bar(FILE *out, const struct ibpm_chart *chart, size_t index, double top)
{
	const struct ibpm_series_point *point = &chart->points[index];
	double share =
		top > chart->bottom ? (point->value - chart->bottom) / (top - chart->bottom) : 0;
	double height = fmax((BASE - TOP) * share, 1.5);
	double right = x_of(chart, point->until_ns);
	double width = fmax(right - x_of(chart, point->since_ns), 1);

	fprintf(out,
		"<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\">"
		"<title>%s: %s</title></rect>\n",
		index < chart->first_marked ? "bar" : "marked", right - width, BASE - height, width,
		height, ibpm_format_time(point->until_ns).text,
		chart->format(chart->context, point->value).text);
}

void ibpm_print_chart(FILE *out, const struct ibpm_chart *chart)
{
	double top = chart->bottom;

	for (size_t i = 0; i < chart->count; i++)
		top = fmax(top, chart->points[i].value);
	fputs("<figure><figcaption>", out);
	ibpm_html_text(out, chart->title);
	fprintf(out, "</figcaption>\n<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"", WIDTH,
		HEIGHT);
	ibpm_html_text(out, chart->title);
	fprintf(out, "\">\n<path class=\"axis\" d=\"M%d %dH%dM%d %dH%d\"/>\n", LEFT, TOP, WIDTH,
		LEFT, BASE, WIDTH);
	for (size_t i = 0; i < chart->count; i++)
		if (!isnan(chart->points[i].value))
			print_bar(out, chart, i, top);
	if (top > chart->bottom)
		print_label(out, LEFT - 6, TOP + 4, "end", chart->format(chart->context, top).text);
	print_label(out, LEFT - 6, BASE, "end", chart->format(chart->context, chart->bottom).text);
	print_label(out, LEFT, HEIGHT - 6, "start", ibpm_format_time(chart->span.since_ns).text);
	print_label(out, WIDTH, HEIGHT - 6, "end", ibpm_format_time(chart->span.until_ns).text);
	fputs("</svg></figure>\n", out);
}
