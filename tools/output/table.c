/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include <ibpm/counters.h>

#include "common/util/text.h"
#include "tools/output/buffer.h"
#include "tools/output/format.h"
#include "tools/output/labels.h"
#include "tools/output/messages.h"
#include "tools/output/table.h"

#define MAX_COLUMNS 128
#define CELL_SIZE 1024
#define MAX_PORTS_IN_A_ROW 3

struct ibpm_table {
	FILE *out;
	enum ibpm_format format;
	struct ibpm_column columns[MAX_COLUMNS];
	size_t column_count;
	size_t column;				   /* of the next cell */
	size_t shown;				   /* cells so far in this row */
	struct ibpm_end ports[MAX_PORTS_IN_A_ROW]; /* in this row */
	size_t port_count, label_count;
	size_t rows;
	bool started;
	bool json_lines;
	bool has_readable_times;
	int64_t times_ns[MAX_COLUMNS]; /* in this row, by column; 0 if unknown */
	bool is_html;		       /* its `format` is then IBPM_FORMAT_TABLE */

	/*
	 * Rows wait here, so that making them never waits for the output and a failure prints none.
	 * In table format these are NUL-terminated cells, since the widths are not known yet.
	 */
	struct ibpm_buffer waiting;
	int widths[MAX_COLUMNS];
};

struct ibpm_table *ibpm_table_create(FILE *out, enum ibpm_format format)
{
	struct ibpm_table *table = ibpm_need(calloc(1, sizeof(*table)));

	table->out = out;
	table->is_html = format == IBPM_FORMAT_HTML;
	table->format = table->is_html ? IBPM_FORMAT_TABLE : format;
	ibpm_buffer_open(&table->waiting);
	return table;
}

void ibpm_table_add_columns(struct ibpm_table *table, const struct ibpm_column *columns,
			    size_t count)
{
	if (count > MAX_COLUMNS - table->column_count)
		ibpm_die(IBPM_EXIT_FAILED, "a table may have up to %d columns", MAX_COLUMNS);
	memcpy(table->columns + table->column_count, columns, count * sizeof(*columns));
	table->column_count += count;
}

void ibpm_table_json_lines(struct ibpm_table *table)
{
	table->json_lines = table->format == IBPM_FORMAT_JSON;
}

void ibpm_table_readable_times(struct ibpm_table *table)
{
	table->has_readable_times = table->format == IBPM_FORMAT_CSV;
}

void ibpm_table_add_counters(struct ibpm_table *table, uint64_t counters)
{
	static const char *const titles[IBPM_COUNTER_COUNT] = {
		[IBPM_XMIT_BYTES] = "SENT",	     [IBPM_RCV_BYTES] = "RECEIVED",
		[IBPM_XMIT_PACKETS] = "PACKETS OUT", [IBPM_RCV_PACKETS] = "PACKETS IN",
		[IBPM_XMIT_WAIT] = "WAIT",
	};

	IBPM_FOR_EACH_BIT(id, counters & (IBPM_BIT(IBPM_COUNTER_COUNT) - 1)) {
		const struct ibpm_column column = { ibpm_counter(id)->name, titles[id],
						    id <= IBPM_RCV_BYTES ? IBPM_AS_BYTES
									 : IBPM_AS_QUANTITY };

		ibpm_table_add_columns(table, &column, 1);
	}
}

static const char *heading(const struct ibpm_table *table, size_t column)
{
	return table->format == IBPM_FORMAT_TABLE ? table->columns[column].title
						  : table->columns[column].name;
}

static int display_width(const char *text)
{
	mbstate_t state = { 0 };
	int width = 0;

	while (*text) {
		size_t length = 1;
		wchar_t code = 'x';

		if (*text & 0x80)
			length = mbrtowc(&code, text, 4, &state);
		width += IBPM_MAX(wcwidth(code), 0);
		text += length <= 4 ? length : 1;
	}
	return width;
}

static void keep_cell(struct ibpm_table *table, size_t column, const char *text)
{
	int width = display_width(text);

	table->widths[column] = IBPM_MAX(table->widths[column], width);
	fwrite_unlocked(text, 1, strlen(text) + 1, table->waiting.out);
}

void ibpm_json_string(FILE *out, const char *text)
{
	putc_unlocked('"', out);
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			putc_unlocked('\\', out);
		putc_unlocked(*text, out);
	}
	putc_unlocked('"', out);
}

void ibpm_html_text(FILE *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("<>&\"'", *text))
			fprintf(out, "&#%d;", *text);
		else
			putc_unlocked(*text, out);
	}
}

/* A spreadsheet runs a cell that starts like a formula, quoted or not. */
static void csv_string(FILE *out, const char *text)
{
	char first = text[strspn(text, " ")];
	bool formula = first && strchr("=+-@", first);

	if (!formula && !strpbrk(text, ",;\"")) {
		fputs_unlocked(text, out);
		return;
	}
	fputs_unlocked(formula ? "\"'" : "\"", out);
	for (; *text; text++) {
		if (*text == '"')
			putc_unlocked('"', out);
		putc_unlocked(*text, out);
	}
	putc_unlocked('"', out);
}

static void add_readable_times(struct ibpm_table *table, bool is_heading)
{
	for (size_t i = 0; table->has_readable_times && i < table->column_count; i++) {
		if (table->columns[i].style != IBPM_AS_TIME || !heading(table, i))
			continue;
		if (is_heading) {
			fprintf(table->waiting.out, ",%s_utc", heading(table, i));
			continue;
		}
		fprintf(table->waiting.out, ",%s",
			table->times_ns[i] ? ibpm_format_utc(table->times_ns[i]).text : "");
		table->times_ns[i] = 0;
	}
}

static void start(struct ibpm_table *table)
{
	size_t shown = 0;

	table->started = true;
	for (size_t i = 0; i < table->column_count && table->format != IBPM_FORMAT_JSON; i++) {
		if (!heading(table, i))
			continue;
		if (table->format == IBPM_FORMAT_TABLE) {
			keep_cell(table, i, heading(table, i));
		} else {
			fputs(shown++ ? "," : "", table->waiting.out);
			csv_string(table->waiting.out, heading(table, i));
		}
	}
	add_readable_times(table, true);
	if (table->format != IBPM_FORMAT_TABLE && !table->json_lines)
		putc(table->format == IBPM_FORMAT_JSON ? '[' : '\n', table->waiting.out);
}

static void write_cell(struct ibpm_table *table, const char *text, bool is_string)
{
	FILE *out = table->waiting.out;

	if (table->format == IBPM_FORMAT_TABLE) {
		keep_cell(table, table->column, text ? text : "-");
		return;
	}
	if (table->shown++)
		putc_unlocked(',', out);
	else if (table->json_lines)
		putc_unlocked('{', out);
	else if (table->format == IBPM_FORMAT_JSON)
		fputs_unlocked(table->rows ? ",\n{" : "\n{", out);
	if (table->format == IBPM_FORMAT_JSON) {
		ibpm_json_string(out, heading(table, table->column));
		putc_unlocked(':', out);
	}
	if (!text)
		fputs_unlocked(table->format == IBPM_FORMAT_JSON ? "null" : "", out);
	else if (!is_string)
		fputs_unlocked(text, out);
	else
		(table->format == IBPM_FORMAT_JSON ? ibpm_json_string : csv_string)(out, text);
}

static void fill_labels(struct ibpm_table *table)
{
	for (; table->column < table->column_count &&
	       table->columns[table->column].style == IBPM_AS_LABEL;
	     table->column++) {
		struct ibpm_label label =
			ibpm_label_of(table->ports[table->label_count++ % MAX_PORTS_IN_A_ROW]);

		if (heading(table, table->column))
			write_cell(table, *label.text ? label.text : NULL, true);
	}
}

static void put(struct ibpm_table *table, const char *text, bool is_string)
{
	if (!table->started)
		start(table);
	if (heading(table, table->column))
		write_cell(table, text, is_string);
	table->column++;
	fill_labels(table);
	if (table->column < table->column_count)
		return;
	add_readable_times(table, false);
	if (table->format != IBPM_FORMAT_TABLE)
		putc_unlocked(table->format == IBPM_FORMAT_JSON ? '}' : '\n', table->waiting.out);
	if (table->json_lines)
		putc_unlocked('\n', table->waiting.out);
	table->column = table->shown = table->port_count = table->label_count = 0;
	table->rows++;
}

static bool is_hidden(const struct ibpm_table *table)
{
	return !heading(table, table->column);
}

void ibpm_table_text(struct ibpm_table *table, const char *text)
{
	char clean[CELL_SIZE];

	if (!text || is_hidden(table)) {
		put(table, NULL, true);
		return;
	}
	ibpm_text_clean(clean, sizeof(clean), text, sizeof(clean));
	put(table, clean, true);
}

void ibpm_table_guid(struct ibpm_table *table, uint64_t guid)
{
	char text[24];

	snprintf(text, sizeof(text), IBPM_GUID, guid);
	put(table, guid ? text : NULL, true);
}

/* Returns false if the column wants the exact value. */
static bool put_rounded(struct ibpm_table *table, double value)
{
	enum ibpm_style style = table->columns[table->column].style;

	if (table->format == IBPM_FORMAT_TABLE && style == IBPM_AS_SHARE) {
		char text[32];

		snprintf(text, sizeof(text), "%.1f %%", 100 * value);
		put(table, text, false);
		return true;
	}
	if (table->format != IBPM_FORMAT_TABLE ||
	    (style != IBPM_AS_QUANTITY && style != IBPM_AS_BYTES))
		return false;
	put(table, ibpm_format_quantity(value, style == IBPM_AS_BYTES ? "B" : "").text, false);
	return true;
}

/* printf would take most of the time of a report on 70,000 ports. */
static const char *decimal(char *end, int64_t value)
{
	uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;

	*--end = '\0';
	do
		*--end = (char)('0' + rest % 10);
	while (rest /= 10);
	if (value < 0)
		*--end = '-';
	return end;
}

void ibpm_table_integer(struct ibpm_table *table, int64_t value)
{
	static const char *const flags[][2] = { { "no", "yes" },
						{ "0", "1" },
						{ "false", "true" } };
	enum ibpm_style style = table->columns[table->column].style;
	char text[32];

	if (is_hidden(table)) {
		put(table, NULL, false);
	} else if (style == IBPM_AS_FLAG) {
		put(table, flags[table->format][value != 0], false);
	} else if (style == IBPM_AS_TIME && table->format == IBPM_FORMAT_TABLE) {
		put(table, ibpm_format_time(value).text, false);
	} else if (style == IBPM_AS_TIME) {
		snprintf(text, sizeof(text), "%" PRId64 ".%06d", value / IBPM_SECOND,
			 abs((int)(value % IBPM_SECOND / 1000)));
		table->times_ns[table->column] = value;
		put(table, text, false);
	} else if (!put_rounded(table, (double)value)) {
		put(table, decimal(text + sizeof(text), value), false);
	}
}

void ibpm_table_integer_if(struct ibpm_table *table, bool known, int64_t value)
{
	if (known)
		ibpm_table_integer(table, value);
	else
		put(table, NULL, false);
}

void ibpm_table_port(struct ibpm_table *table, uint64_t guid, unsigned number)
{
	const struct ibpm_end end = { guid, number, NULL };

	table->ports[table->port_count++ % MAX_PORTS_IN_A_ROW] = end;
	if (guid && table->format == IBPM_FORMAT_TABLE)
		put(table, ibpm_title_of(end).text, false);
	else
		ibpm_table_integer_if(table, guid, number);
}

/*
 * Formats 15 significant digits, much faster than printf. `value` must be 0, or from 0.001 to below
 * 1e15. Writes backwards from `end`, and returns the start.
 */
static const char *plain_real(char *end, double value)
{
	long double scaled = value;
	char *at = end;
	int decimals = 0;
	uint64_t rest;

	for (; scaled > 0 && scaled < 1e14L; decimals++)
		scaled *= 10;
	rest = (uint64_t)(scaled + 0.5L);
	for (; decimals && rest % 10 == 0; decimals--)
		rest /= 10;
	*--at = '\0';
	do {
		*--at = (char)('0' + rest % 10);
		rest /= 10;
		if (--decimals == 0)
			*--at = '.';
	} while (rest || decimals >= 0);
	return at;
}

void ibpm_table_real(struct ibpm_table *table, double value)
{
	char text[32];

	if (!isfinite(value) || is_hidden(table)) {
		put(table, NULL, false);
	} else if (table->format != IBPM_FORMAT_TABLE &&
		   (value == 0 || (value >= 1e-3 && value < 1e15))) {
		put(table, plain_real(text + sizeof(text), value), false);
	} else if (!put_rounded(table, value)) {
		snprintf(text, sizeof(text), "%.*g", table->format == IBPM_FORMAT_TABLE ? 3 : 15,
			 value);
		put(table, text, false);
	}
}

static bool is_aligned_left(const struct ibpm_column *column)
{
	return column->style == IBPM_AS_TEXT || column->style == IBPM_AS_TIME ||
	       column->style == IBPM_AS_FLAG;
}

/* Returns the next row's first cell. */
static const char *print_html_row(const struct ibpm_table *table, const char *cell)
{
	const char *element = cell == table->waiting.text ? "th" : "td";

	fputs("<tr>", table->out);
	for (size_t i = 0; i < table->column_count; i++) {
		if (!heading(table, i))
			continue;
		fprintf(table->out, "<%s%s>", element,
			is_aligned_left(&table->columns[i]) ? "" : " class=\"number\"");
		ibpm_html_text(table->out, cell);
		fprintf(table->out, "</%s>", element);
		cell += strlen(cell) + 1;
	}
	fputs("</tr>\n", table->out);
	return cell;
}

/*
 * Likewise. Padding is held back until text follows it, so that no line
 * ends in spaces.
 */
static const char *print_row(const struct ibpm_table *table, const char *cell)
{
	int pending_spaces = 0;

	for (size_t i = 0; i < table->column_count; i++) {
		bool left = is_aligned_left(&table->columns[i]);
		int padding;

		if (!heading(table, i))
			continue;
		padding = table->widths[i] - display_width(cell);
		pending_spaces += left ? 0 : padding;
		for (; *cell && pending_spaces; pending_spaces--)
			putc_unlocked(' ', table->out);
		fputs_unlocked(cell, table->out);
		pending_spaces += 2 + (left ? padding : 0);
		cell += strlen(cell) + 1;
	}
	putc_unlocked('\n', table->out);
	return cell;
}

static void print_rows(struct ibpm_table *table)
{
	struct ibpm_buffer *waiting = &table->waiting;

	if (!table->started)
		start(table);
	ibpm_buffer_flush(waiting);
	if (table->format == IBPM_FORMAT_TABLE)
		for (const char *cell = waiting->text; cell < waiting->text + waiting->size;)
			cell = (table->is_html ? print_html_row : print_row)(table, cell);
	else
		fwrite(waiting->text, 1, waiting->size, table->out);
	waiting->size = 0;
}

void ibpm_table_flush(struct ibpm_table *table)
{
	print_rows(table);
	if (fflush(table->out) != 0)
		ibpm_die(IBPM_EXIT_FAILED, "cannot write the output: %s", strerror(errno));
}

void ibpm_table_close(struct ibpm_table *table)
{
	fputs(table->is_html ? "<table>\n" : "", table->out);
	print_rows(table);
	fputs(table->is_html ? "</table>\n" : "", table->out);
	if (table->format == IBPM_FORMAT_JSON && !table->json_lines)
		fputs(table->rows ? "\n]" : "]", table->out);
	free(ibpm_buffer_close(&table->waiting));
	free(table);
}

void ibpm_table_finish(struct ibpm_table *table)
{
	FILE *out = table->format == IBPM_FORMAT_JSON && !table->json_lines ? table->out : NULL;

	ibpm_table_close(table);
	if (out)
		putc('\n', out);
}
