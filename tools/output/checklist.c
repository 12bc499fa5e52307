/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdarg.h>

#include "tools/output/checklist.h"
#include "tools/output/rows.h"

#define ROWS_ON_SCREEN 3

static const struct ibpm_column columns[] = {
	{ "check", "CHECK", IBPM_AS_TEXT }, { "status", "STATUS", IBPM_AS_TEXT },
	{ "guid", NULL, IBPM_AS_TEXT },	    { "node_name", NULL, IBPM_AS_TEXT },
	{ "port", NULL, IBPM_AS_NUMBER },   { "message", "DETAIL", IBPM_AS_TEXT },
};

const char *ibpm_verdict_name(enum ibpm_verdict verdict)
{
	static const char *const names[] = { "ok", "unknown", "note", "problem" };

	return names[verdict];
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
	return list->has_problem ? IBPM_EXIT_FINDINGS : IBPM_EXIT_DONE;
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

void ibpm_check_say(struct ibpm_checklist *list, enum ibpm_verdict verdict, struct ibpm_end end,
		    const char *format, ...)
{
	char message[1024];
	va_list arguments;

	list->has_problem |= verdict == IBPM_VERDICT_PROBLEM;
	if (list->rows++ >= list->most_rows) {
		list->worst_hidden = IBPM_MAX(list->worst_hidden, verdict);
		return;
	}
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	put_row(list, verdict, end, message);
}

void ibpm_check_end(struct ibpm_checklist *list, const char *all_well, const char *command)
{
	char message[128];

	if (!list->rows)
		put_row(list, IBPM_VERDICT_OK, IBPM_NO_END, all_well);
	if (list->rows <= list->most_rows)
		return;
	snprintf(message, sizeof(message), "and %zu more; see `ibpm %s`",
		 list->rows - list->most_rows, command);
	put_row(list, list->worst_hidden, IBPM_NO_END, message);
}
