/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * ibpm db. A plugin answers with plain text, or with tables: a line "[name]", a line of column
 * names, then rows, with tabs between cells. '#' before a column's name marks integers, and '@' a
 * time in nanoseconds.
 */
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "common/units.h"
#include "tools/client.h"

#define MAX_COLUMNS 128

static bool starts_table(const char *text)
{
	size_t length = strcspn(text, "\t\n");

	return text[0] == '[' && text[length] == '\n' && text[length - 1] == ']';
}

static size_t read_columns(char *line, struct ibpm_column *columns)
{
	size_t count = 0;

	for (; line && count < MAX_COLUMNS; count++) {
		char *name = strsep(&line, "\t");
		enum ibpm_style style = *name == '#'   ? IBPM_AS_NUMBER
					: *name == '@' ? IBPM_AS_TIME
						       : IBPM_AS_TEXT;

		name += style != IBPM_AS_TEXT;
		ibpm_text_clean(name, strlen(name) + 1, name, strlen(name));
		columns[count] = (struct ibpm_column){ name, name, style };
	}
	return count;
}

static void print_table(char **rest, enum ibpm_format format)
{
	struct ibpm_table *table = ibpm_table_create(stdout, format);
	struct ibpm_column columns[MAX_COLUMNS];
	size_t count = read_columns(strsep(rest, "\n"), columns);

	ibpm_table_add_columns(table, columns, count);
	while (*rest && **rest && !starts_table(*rest)) {
		char *line = strsep(rest, "\n");

		for (size_t i = 0; i < count; i++) {
			const char *cell = strsep(&line, "\t");
			int64_t value = cell ? ibpm_parse_count(cell) : -1;

			if (columns[i].style == IBPM_AS_TEXT)
				ibpm_table_text(table, cell && *cell ? cell : NULL);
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
		print_table(&rest, format);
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

static int run(const struct ibpm_cli *cli)
{
	char *answer = ibpm_client_ask(cli);

	(starts_table(answer) ? print_tables : print_text)(answer, cli->format);
	free(answer);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_db_command = {
	.name = "db",
	.usage = "PLUGIN COMMAND [WORD...]",
	.summary = "give an event-db plugin one of its own commands",
	.help = "Any user may give the commands that the plugin says change nothing. Put -- before\n"
		"words that start with a dash.\n\n"
		"Example: ibpm db qmap dump events\n",
	.least_arguments = 2,
	.most_arguments = -1,
	.run = run,
};
