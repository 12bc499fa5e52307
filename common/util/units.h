/* SPDX-License-Identifier: BSD-2-Clause */
/* Numbers with units, as people type and read them. None of this depends on the locale. */
#ifndef IBPM_UTIL_UNITS_H
#define IBPM_UTIL_UNITS_H

#include "common/util/base.h"

/* Each returns -1 for what it cannot read, and for anything negative or past INT64_MAX. */
int64_t ibpm_parse_count(const char *text);
/* "500ms", "1.5 s", "15m", "1h30m", "7d", "1w", "1y"; seconds without a unit. */
int64_t ibpm_parse_duration(const char *text);
/* Whether a duration has a capital M, which is read as minutes. */
bool ibpm_may_mean_months(const char *typed);
/* "512M", "10 GiB"; every unit is a power of 1024. */
int64_t ibpm_parse_size(const char *text);

struct ibpm_short_text {
	char text[32];
};

/* At most three significant digits: "250 ms", "1.5 s", "3 h". */
struct ibpm_short_text ibpm_format_duration(int64_t ns);

#endif
