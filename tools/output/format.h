/* SPDX-License-Identifier: BSD-2-Clause */
/* Formats quantities, times and the manager's state for people. */
#ifndef IBPM_OUTPUT_FORMAT_H
#define IBPM_OUTPUT_FORMAT_H

#include "common/snapshot/unread.h"
#include "common/util/units.h"

/* Three significant digits and a decimal prefix: "1.25 M" or, with unit "B", "1.25 MB". */
struct ibpm_short_text ibpm_format_quantity(double value, const char *unit);

/* Local time, to the second. */
struct ibpm_short_text ibpm_format_time(int64_t time_ns);
/* From now on, local times name their zone. For readers who are not on this machine. */
void ibpm_format_times_with_zone(void);
/* The same form, which spreadsheets take for a time, but in UTC. */
struct ibpm_short_text ibpm_format_utc(int64_t time_ns);

struct ibpm_long_text {
	char text[1024];
};

/* Returns "STATE: REASON", or only the reason if that already starts with the state. */
struct ibpm_long_text ibpm_format_state(const char *state, const char *reason);

#endif
