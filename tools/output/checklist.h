/* SPDX-License-Identifier: BSD-2-Clause */
/* The rows of `ibpm health`. A table shows only the first few of each check, to fit one screen. */
#ifndef IBPM_OUTPUT_CHECKLIST_H
#define IBPM_OUTPUT_CHECKLIST_H

#include "common/config/cable.h"
#include "tools/output/messages.h"
#include "tools/output/table.h"

/* The most serious last. */
enum ibpm_verdict {
	IBPM_VERDICT_OK,
	IBPM_VERDICT_UNKNOWN,
	IBPM_VERDICT_NOTE,
	IBPM_VERDICT_PROBLEM,
	/* In a row these are problems too. Nagios tells them apart. */
	IBPM_VERDICT_BLIND,
	IBPM_VERDICT_CRITICAL,
};

#define IBPM_NO_END ((struct ibpm_end){ 0 })

/* One that starts as zeros prints no rows, and only sums them up. */
struct ibpm_checklist {
	struct ibpm_table *table;
	size_t most_rows; /* the most to show for one check */
	const char *check;
	size_t rows; /* rows of the current check, shown or not */
	enum ibpm_verdict worst_hidden;
	enum ibpm_verdict worst;
	size_t problems;
	char reasons[2][1024]; /* the messages of the worst problem, and of one other */
};

const char *ibpm_verdict_name(enum ibpm_verdict verdict);

struct ibpm_checklist ibpm_checklist_create(enum ibpm_format format);
/* Prints the checklist, and returns the exit status. */
int ibpm_checklist_finish(struct ibpm_checklist *list);

void ibpm_check_begin(struct ibpm_checklist *list, const char *check);
IBPM_PRINTF(4)
void ibpm_check_say(struct ibpm_checklist *list, enum ibpm_verdict verdict, struct ibpm_end end,
		    const char *format, ...);
/* Adds `all_well` if the check had no rows. If rows were hidden, says that `command` shows them. */
void ibpm_check_end(struct ibpm_checklist *list, const char *all_well, const char *command);

#endif
