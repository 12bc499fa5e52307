/* SPDX-License-Identifier: BSD-2-Clause */
/* The one formatter: rows for people as a table, and for programs as CSV or JSON. */
#ifndef IBPM_OUTPUT_TABLE_H
#define IBPM_OUTPUT_TABLE_H

#include <stdio.h>

#include "common/util/base.h"

enum ibpm_format {
	IBPM_FORMAT_TABLE,
	IBPM_FORMAT_CSV,
	IBPM_FORMAT_JSON,
	IBPM_FORMAT_HTML, /* a table for people too, within a page */
};

/* How a table shows a column. CSV and JSON always have the exact value. */
enum ibpm_style {
	IBPM_AS_TEXT,
	IBPM_AS_NUMBER,
	IBPM_AS_QUANTITY, /* 1.25 M */
	IBPM_AS_BYTES,	  /* 1.25 MB */
	IBPM_AS_TIME,	  /* from nanoseconds since 1970 */
	IBPM_AS_FLAG,
	IBPM_AS_SHARE, /* 12.5 %, from 0.125 */
	IBPM_AS_LABEL, /* takes no cell: the first such has the label of the row's first port, and
			  so on */
};

/* A column with no name is only in tables, and one with no title only in CSV and JSON. */
struct ibpm_column {
	const char *name;
	const char *title;
	enum ibpm_style style;
};

/* clang-format off */
/* A table shows labels beside the ports' numbers instead. */
#define IBPM_LABEL_COLUMN { "label", NULL, IBPM_AS_LABEL }
#define IBPM_LABEL_COLUMNS IBPM_LABEL_COLUMN, { "peer_label", NULL, IBPM_AS_LABEL }
/* clang-format on */

struct ibpm_table;

struct ibpm_table *ibpm_table_create(FILE *out, enum ibpm_format format);
/* All columns come before the first cell. The strings must outlive the table. */
void ibpm_table_add_columns(struct ibpm_table *table, const struct ibpm_column *columns,
			    size_t count);
/* Prints JSON as one object a line, for endless output. Call it before the first cell. */
void ibpm_table_json_lines(struct ibpm_table *table);
/* Ends each row of CSV with its times once more, as text, in columns such as `time_utc`. */
void ibpm_table_readable_times(struct ibpm_table *table);
/* Adds a column for each counter in the mask. Table format shows only bytes, packets and wait. */
void ibpm_table_add_counters(struct ibpm_table *table, uint64_t counters);

/* Cells go in left to right, one for every column. Nothing is printed before a flush or the end. */
void ibpm_table_text(struct ibpm_table *table, const char *text); /* NULL is unknown */
void ibpm_table_integer(struct ibpm_table *table, int64_t value);
void ibpm_table_integer_if(struct ibpm_table *table, bool known, int64_t value);
void ibpm_table_real(struct ibpm_table *table, double value);  /* NAN is unknown */
void ibpm_table_guid(struct ibpm_table *table, uint64_t guid); /* 0 is unknown */
/* Unknown without a GUID. */
void ibpm_table_port(struct ibpm_table *table, uint64_t guid, unsigned number);

/* Prints the heading and the rows so far, for continuous output. Columns never shrink. */
void ibpm_table_flush(struct ibpm_table *table);
/* Prints what is left and frees the table. JSON is an array of objects, with no final newline. */
void ibpm_table_close(struct ibpm_table *table);
/* The same, but ends JSON with a newline. For a table that is the whole output. */
void ibpm_table_finish(struct ibpm_table *table);

void ibpm_json_string(FILE *out, const char *text);
/* For an element or a quoted attribute. */
void ibpm_html_text(FILE *out, const char *text);

#endif
