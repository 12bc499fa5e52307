/* SPDX-License-Identifier: BSD-2-Clause */
/* What `ibpm report` has found, and its sections. */
#ifndef IBPM_COMMANDS_REPORT_REPORT_H
#define IBPM_COMMANDS_REPORT_REPORT_H

#include "tools/cli/time_range.h"
#include "tools/query/trends/trends.h"
#include "tools/query/trunks.h"
#include "tools/query/worst_cables.h"

#define IBPM_REPORT_SECTION_NAMES "summary|incidents|worst_cables|worsening|trunks"

/* In the order of those names. */
enum ibpm_report_section {
	IBPM_REPORT_SUMMARY,
	IBPM_REPORT_INCIDENTS,
	IBPM_REPORT_WORST_CABLES,
	IBPM_REPORT_WORSENING,
	IBPM_REPORT_TRUNKS,
	IBPM_REPORT_SECTIONS
};

/* The database's transaction stays open while it is printed, so print it into memory. */
struct ibpm_report {
	struct ibpm_time_range range;
	struct ibpm_span span; /* with an end */
	struct ibpm_past past;
	double share_read;
	size_t linked_ports, missed_ports, ignored_ports;
	size_t incidents, open_incidents, critical_incidents;
	struct ibpm_bad_cables cables;
	struct ibpm_trends trends;
	struct ibpm_trunks trunks;
};

/* The most rows of a section that a table or a page shows. */
#define IBPM_REPORT_ROWS 10

const char *ibpm_report_section_name(enum ibpm_report_section section);
const char *ibpm_report_section_title(enum ibpm_report_section section);
size_t ibpm_report_section_size(const struct ibpm_report *report, enum ibpm_report_section section);
/* Prints its first `most` rows. JSON has no final newline. */
void ibpm_print_report_section(FILE *out, const struct ibpm_report *report,
			       enum ibpm_report_section section, enum ibpm_format format,
			       size_t most);
/* Where the rest of a section's rows are. Empty if a table shows all. */
struct ibpm_long_text ibpm_report_section_rest(const struct ibpm_report *report,
					       enum ibpm_report_section section);
struct ibpm_long_text ibpm_report_title(const struct ibpm_report *report);

void ibpm_print_report_page(FILE *out, const struct ibpm_report *report);

#endif
