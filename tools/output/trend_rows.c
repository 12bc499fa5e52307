/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "common/util/text.h"
#include "tools/output/rows.h"
#include "tools/output/trend_rows.h"

#define SAY(line, ...) ibpm_text_append((line)->text, sizeof((line)->text), __VA_ARGS__)
#define HOUR_S 3600

const char *ibpm_signal_title(enum ibpm_signal signal)
{
	static const char *const titles[IBPM_SIGNALS] = { "drops", "errors", "light in",
							  "corrected blocks", "BER before FEC" };

	return titles[signal];
}

struct ibpm_short_text ibpm_format_signal(enum ibpm_signal signal, double value)
{
	struct ibpm_short_text text = { "" };

	if (signal == IBPM_SIGNAL_LIGHT)
		SAY(&text, "%.1f dBm", value);
	else if (signal == IBPM_SIGNAL_RAW_BER)
		SAY(&text, "%.1e", value);
	else
		SAY(&text, "%s/h", ibpm_format_quantity(value * HOUR_S, "").text);
	return text;
}

static void say_sign(struct ibpm_long_text *line, const struct ibpm_sign *sign, bool is_there)
{
	static const char *const doubts[] = { "", " (but it is idle)", " (but its load rose too)" };
	const struct ibpm_series *series = &sign->series;
	int64_t ns = series->points[series->count - 1].until_ns -
		     series->points[sign->trend.first].since_ns;

	SAY(line, "%s%s%s %s", *line->text ? "; " : "", ibpm_signal_title(sign->signal),
	    is_there && sign->signal != IBPM_SIGNAL_DROPS ? " at the peer" : "",
	    ibpm_format_signal(sign->signal, sign->trend.before).text);
	SAY(line, ", then %s for %s%s", ibpm_format_signal(sign->signal, sign->trend.now).text,
	    ibpm_format_duration(ns).text, doubts[sign->doubt]);
}

/* Counts are given an hour. Figures are rounded, since they were summed in single precision. */
static void put_figure(struct ibpm_table *table, double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.4g", value);
	ibpm_table_real(table, strtod(text, NULL));
}

static void put_link(struct ibpm_table *table, const struct ibpm_snapshot *fabric,
		     const struct ibpm_worsening_link *link)
{
	static const char *const doubts[] = { NULL, "idle", "load_rose" };
	const struct ibpm_sign *sign = link->signs;
	bool is_count = ibpm_signal_is_count(sign->signal);
	struct ibpm_long_text evidence = { "" };

	for (size_t i = 0; i < link->count; i++)
		say_sign(&evidence, &link->signs[i], link->signs[i].index != sign->index);
	ibpm_put_end(table, ibpm_end_at(fabric, sign->index));
	ibpm_put_end(table, ibpm_end_at(fabric, ibpm_snapshot_port(fabric, sign->index)->peer));
	ibpm_table_text(table, ibpm_signal_name(sign->signal));
	put_figure(table, sign->trend.before * (is_count ? HOUR_S : 1));
	put_figure(table, sign->trend.now * (is_count ? HOUR_S : 1));
	ibpm_table_text(table, is_count				   ? "per_hour"
			       : sign->signal == IBPM_SIGNAL_LIGHT ? "dbm"
								   : "per_bit");
	put_figure(table, sign->trend.factor);
	ibpm_table_integer(table, sign->series.points[sign->trend.first].since_ns);
	ibpm_table_text(table, doubts[sign->doubt]);
	ibpm_table_text(table, evidence.text);
}

void ibpm_put_trends(struct ibpm_table *table, const struct ibpm_trends *trends, size_t count)
{
	static const struct ibpm_column columns[] = {
		{ "rank", "RANK", IBPM_AS_NUMBER },	  IBPM_END_COLUMNS,
		IBPM_PEER_COLUMNS("PEER", "PORT"),	  { "signal", NULL, IBPM_AS_TEXT },
		{ "before", NULL, IBPM_AS_NUMBER },	  { "now", NULL, IBPM_AS_NUMBER },
		{ "unit", NULL, IBPM_AS_TEXT },		  { "factor", NULL, IBPM_AS_NUMBER },
		{ "since", NULL, IBPM_AS_TIME },	  { "doubt", NULL, IBPM_AS_TEXT },
		{ "evidence", "EVIDENCE", IBPM_AS_TEXT }, IBPM_LABEL_COLUMNS,
	};

	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
	for (size_t i = 0; i < count; i++) {
		ibpm_table_integer(table, (int64_t)i + 1);
		put_link(table, trends->fabric, &trends->links[i]);
	}
}

struct ibpm_long_text ibpm_sum_up_trends(const struct ibpm_trends *trends)
{
	size_t sure = trends->sure_count, doubtful = trends->link_count - sure;
	const size_t *judged = trends->judged;
	struct ibpm_long_text line = { "" };

	if (!judged[IBPM_SIGNAL_ERRORS])
		return (struct ibpm_long_text){
			"No link has enough history in that time to tell a trend."
		};
	SAY(&line, "%zu link%s got worse in %s", sure, ibpm_plural(sure),
	    ibpm_format_duration(trends->span.until_ns - trends->span.since_ns).text);
	SAY(&line,
	    ", by the errors of %zu ports, the corrected blocks of %zu and the light of %zu.",
	    judged[IBPM_SIGNAL_ERRORS], judged[IBPM_SIGNAL_FEC], judged[IBPM_SIGNAL_LIGHT]);
	if (doubtful)
		SAY(&line,
		    " Not counted: %zu that %s idle, or whose load rose too; `ibpm trend --all` lists those.",
		    doubtful, doubtful == 1 ? "is" : "are");
	return line;
}
