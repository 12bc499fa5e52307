/* SPDX-License-Identifier: BSD-2-Clause */
/* A chart over time, as an HTML figure with its SVG inside. */
#ifndef IBPM_OUTPUT_CHART_H
#define IBPM_OUTPUT_CHART_H

#include <stdio.h>

#include "common/util/units.h"
#include "tools/analysis/trend.h"
#include "tools/input/times.h"

/* Each point is a bar over its own time, so a time without one stays empty. */
struct ibpm_chart {
	const char *title;
	struct ibpm_span span;
	const struct ibpm_series_point *points;
	size_t count;
	size_t first_marked; /* bars from this one on stand out; `count` for none */
	double bottom;	     /* the value that bars rise from */
	struct ibpm_short_text (*format)(const void *context, double value);
	const void *context;
};

/* The page's style needs the classes `bar`, `marked` and `axis`. */
void ibpm_print_chart(FILE *out, const struct ibpm_chart *chart);

#endif
