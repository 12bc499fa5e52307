/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdarg.h>

#include "common/util/text.h"
#include "tools/commands/doctor/findings.h"

static const struct ibpm_column columns[] = {
	{ "check", "CHECK", IBPM_AS_TEXT },
	{ "status", "STATUS", IBPM_AS_TEXT },
	{ "message", "DETAIL", IBPM_AS_TEXT },
	{ "advice", NULL, IBPM_AS_TEXT },
};

struct ibpm_findings ibpm_findings_create(enum ibpm_format format)
{
	struct ibpm_findings findings = { .table = ibpm_table_create(stdout, format),
					  .for_people = format == IBPM_FORMAT_TABLE };

	ibpm_table_add_columns(findings.table, columns, IBPM_COUNT(columns));
	return findings;
}

int ibpm_findings_finish(struct ibpm_findings *findings)
{
	ibpm_table_finish(findings->table);
	return findings->problems ? IBPM_EXIT_FINDINGS : IBPM_EXIT_DONE;
}

static void put_row(struct ibpm_table *table, const char *check, const char *status,
		    const char *message, const char *advice)
{
	ibpm_table_text(table, check);
	ibpm_table_text(table, status);
	ibpm_table_text(table, message);
	ibpm_table_text(table, advice);
}

void ibpm_found(struct ibpm_findings *findings, const char *check, enum ibpm_verdict verdict,
		const char *advice, const char *format, ...)
{
	char message[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	/* The message may hold paths from other users' command lines, so make it safe to print. */
	ibpm_text_clean(message, sizeof(message), message, sizeof(message));
	findings->problems += verdict == IBPM_VERDICT_PROBLEM;
	put_row(findings->table, check, ibpm_verdict_name(verdict), message, advice);
	if (advice && findings->for_people)
		put_row(findings->table, "", "  to do", advice, NULL);
}
