/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "common/util/text.h"
#include "common/util/units.h"
#include "tools/output/answer.h"

#define MAX_COLUMNS 128

static bool starts_table(const char *text)
{
	size_t length = strcspn(text, "\t\n");

	return text[0] == '[' && text[length] == '\n' && text[length - 1] == ']';
}

static enum ibpm_style style_of(char mark)
{
	return mark == '#'   ? IBPM_AS_NUMBER
	       : mark == '@' ? IBPM_AS_TIME
	       : mark == '?' ? IBPM_AS_FLAG
			     : IBPM_AS_TEXT;
}

static const char *title_of(const char *name, const struct ibpm_column *titles)
{
	for (; titles && titles->name; titles++)
		if (strcmp(titles->name, name) == 0)
			return titles->title;
	return name;
}

static size_t read_columns(char *line, struct ibpm_column *columns,
			   const struct ibpm_column *titles)
{
	size_t count = 0;

	for (; line && count < MAX_COLUMNS; count++) {
		char *name = strsep(&line, "\t");
		enum ibpm_style style = style_of(*name);

		name += style != IBPM_AS_TEXT;
		ibpm_text_clean(name, strlen(name) + 1, name, strlen(name));
		columns[count] = (struct ibpm_column){ name, title_of(name, titles), style };
	}
	return count;
}

/* The columns that have a port, and for each the column with its node's GUID. */
static const struct end_columns {
	const char *port, *guid;
	struct ibpm_column label;
} end_columns[] = {
	{ "port", "guid", IBPM_LABEL_COLUMN },
	{ "peer_port", "peer_guid", { "peer_label", NULL, IBPM_AS_LABEL } },
};

/* MAX_COLUMNS if there is none. */
static size_t find_column(const struct ibpm_column *columns, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(columns[i].name, name) == 0)
			return i;
	return MAX_COLUMNS;
}

/* Returns the column with the GUID of the port at `at`, and adds one for its label. */
static size_t add_label_column(struct ibpm_table *table, const struct ibpm_column *columns,
			       size_t count, size_t at)
{
	for (const struct end_columns *end = end_columns; end < end_columns + 2; end++) {
		size_t guid = find_column(columns, count, end->guid);

		if (guid == MAX_COLUMNS || columns[at].style != IBPM_AS_NUMBER ||
		    strcmp(columns[at].name, end->port) != 0)
			continue;
		ibpm_table_add_columns(table, &end->label, 1);
		return guid;
	}
	return MAX_COLUMNS;
}

/* `titles` is NULL for a plugin's table, which is shown as it is. */
static void print_table(char **rest, FILE *out, enum ibpm_format format,
			const struct ibpm_column *titles)
{
	struct ibpm_table *table = ibpm_table_create(out, format);
	struct ibpm_column columns[MAX_COLUMNS];
	size_t count = read_columns(strsep(rest, "\n"), columns, titles), guid_at[MAX_COLUMNS];

	ibpm_table_add_columns(table, columns, count);
	for (size_t i = 0; i < count; i++)
		guid_at[i] = titles ? add_label_column(table, columns, count, i) : MAX_COLUMNS;
	while (*rest && **rest && !starts_table(*rest)) {
		const char *cells[MAX_COLUMNS + 1] = { NULL };
		char *line = strsep(rest, "\n");

		for (size_t i = 0; i < count; i++)
			cells[i] = strsep(&line, "\t");
		for (size_t i = 0; i < count; i++) {
			int64_t value = cells[i] ? ibpm_parse_count(cells[i]) : -1;
			const char *guid = cells[guid_at[i]];

			if (columns[i].style == IBPM_AS_TEXT)
				ibpm_table_text(table, cells[i] && *cells[i] ? cells[i] : NULL);
			else if (guid && *guid)
				ibpm_table_port(table, value >= 0 ? strtoull(guid, NULL, 16) : 0,
						(unsigned)value);
			else
				ibpm_table_integer_if(table, value >= 0, value);
		}
	}
	ibpm_table_close(table);
}

static void print_tables(char *rest, enum ibpm_format format)
{
	for (bool first = true; rest && *rest; first = false) {
		char *name = strsep(&rest, "\n") + 1;

		ibpm_text_clean(name, strlen(name), name, strlen(name) - 1);
		if (format == IBPM_FORMAT_JSON) {
			fputs(first ? "{" : ",\n", stdout);
			ibpm_json_string(stdout, name);
			putchar(':');
		} else if (!first) {
			putchar('\n');
		}
		print_table(&rest, stdout, format, NULL);
	}
	if (format == IBPM_FORMAT_JSON)
		puts("}");
}

static void print_text(char *rest, enum ibpm_format format)
{
	struct ibpm_table *table =
		format == IBPM_FORMAT_TABLE ? NULL : ibpm_table_create(stdout, format);

	if (table)
		ibpm_table_add_columns(table, &(struct ibpm_column){ "line", NULL, IBPM_AS_TEXT },
				       1);
	while (rest && *rest) {
		char *line = strsep(&rest, "\n");

		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		ibpm_text_clean(line, strlen(line) + 1, line, strlen(line));
		if (table)
			ibpm_table_text(table, line);
		else
			puts(line);
	}
	if (table)
		ibpm_table_finish(table);
}

void ibpm_answer_print(char *answer, enum ibpm_format format)
{
	(starts_table(answer) ? print_tables : print_text)(answer, format);
}

void ibpm_answer_print_rows(char *answer, FILE *out, enum ibpm_format format,
			    const struct ibpm_column *titles)
{
	strsep(&answer, "\n");
	print_table(&answer, out, format, titles);
	if (format == IBPM_FORMAT_JSON)
		putc('\n', out);
}
