/* SPDX-License-Identifier: BSD-2-Clause */
/* Says in words what a span of time lacks, the same on the command line and in the API. */
#ifndef IBPM_OUTPUT_UNREAD_H
#define IBPM_OUTPUT_UNREAD_H

#include "tools/query/congestion.h"
#include "tools/query/coverage.h"

#define IBPM_WARNINGS_SIZE 4096

/* Lines of text, each with its newline. Empty if there is nothing to say. */
struct ibpm_warnings {
	char text[IBPM_WARNINGS_SIZE];
};

/* Adds what ibpm_query_coverage() finds. */
int ibpm_check_coverage(struct ibpm_warnings *warnings, struct ibpm_db *db, struct ibpm_span span,
			const struct ibpm_scope *scope, unsigned sources, struct ibpm_error *error);
void ibpm_describe_coverage(struct ibpm_warnings *warnings, const struct ibpm_coverage *coverage,
			    struct ibpm_span span);
void ibpm_describe_search(struct ibpm_warnings *warnings, const struct ibpm_past_congestion *found);
/* Prints each line as a warning. */
void ibpm_warn_of(const struct ibpm_warnings *warnings);
void ibpm_print_lines(FILE *out, const char *start, const struct ibpm_warnings *lines);
/* As a further member of a JSON object. */
void ibpm_print_json_lines(FILE *out, const char *name, struct ibpm_warnings lines);

#endif
