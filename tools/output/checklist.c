/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdarg.h>

#include "tools/output/checklist.h"
#include "tools/output/rows.h"

#define ROWS_ON_SCREEN 3

static const struct ibpm_column columns[] = {
	{ "check", "CHECK", IBPM_AS_TEXT },
	{ "status", "STATUS", IBPM_AS_TEXT },
	{ "guid", NULL, IBPM_AS_TEXT },
	{ "node_name", NULL, IBPM_AS_TEXT },
	{ "port", NULL, IBPM_AS_NUMBER },
	{ "message", "DETAIL", IBPM_AS_TEXT },
	IBPM_LABEL_COLUMN,
};

const char *ibpm_verdict_name(enum ibpm_verdict verdict)
{
	static const char *const names[] = { "ok", "unknown", "note", "problem" };

	return names[IBPM_MIN(verdict, IBPM_VERDICT_PROBLEM)];
}

struct ibpm_checklist ibpm_checklist_create(enum ibpm_format format)
{
	struct ibpm_checklist list = {
		.table = ibpm_table_create(stdout, format),
		.most_rows = format == IBPM_FORMAT_TABLE ? ROWS_ON_SCREEN : SIZE_MAX,
	};

	ibpm_table_add_columns(list.table, columns, IBPM_COUNT(columns));
	return list;
}

int ibpm_checklist_finish(struct ibpm_checklist *list)
{
	ibpm_table_finish(list->table);
	return list->problems ? IBPM_EXIT_FINDINGS : IBPM_EXIT_DONE;
}

static void put_row(const struct ibpm_checklist *list, enum ibpm_verdict verdict,
		    struct ibpm_end end, const char *message)
{
	ibpm_table_text(list->table, list->check);
	ibpm_table_text(list->table, ibpm_verdict_name(verdict));
	ibpm_put_end(list->table, end);
	ibpm_table_text(list->table, message);
}

void ibpm_check_begin(struct ibpm_checklist *list, const char *check)
{
	list->check = check;
	list->rows = 0;
	list->worst_hidden = IBPM_VERDICT_OK;
}

/* The line begins with the first problem of the worst kind. */
static void add_reason(struct ibpm_checklist *list, enum ibpm_verdict verdict, const char *message)
{
	if (verdict > list->worst)
		snprintf(list->reasons[1], sizeof(list->reasons[1]), "%s", list->reasons[0]);
	if (verdict > list->worst || list->problems == 1)
		snprintf(list->reasons[verdict <= list->worst], sizeof(list->reasons[0]), "%s",
			 message);
	list->problems++;
}

void ibpm_check_say(struct ibpm_checklist *list, enum ibpm_verdict verdict, struct ibpm_end end,
		    const char *format, ...)
{
	char message[sizeof(list->reasons[0])];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	if (verdict >= IBPM_VERDICT_PROBLEM)
		add_reason(list, verdict, message);
	list->worst = IBPM_MAX(list->worst, verdict);
	if (list->rows++ < list->most_rows)
		put_row(list, verdict, end, message);
	else
		list->worst_hidden = IBPM_MAX(list->worst_hidden, verdict);
}

void ibpm_check_end(struct ibpm_checklist *list, const char *all_well, const char *command)
{
	char message[128];

	if (!list->table)
		return;
	if (!list->rows)
		put_row(list, IBPM_VERDICT_OK, IBPM_NO_END, all_well);
	if (list->rows <= list->most_rows)
		return;
	snprintf(message, sizeof(message), "and %zu more; see `ibpm %s`",
		 list->rows - list->most_rows, command);
	put_row(list, list->worst_hidden, IBPM_NO_END, message);
}
