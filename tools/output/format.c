/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <string.h>

#include "tools/output/format.h"

struct ibpm_short_text ibpm_format_quantity(double value, const char *unit)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
	struct ibpm_short_text result;
	size_t step = 0;
	int decimals;

	for (; value >= 999.5 && step + 1 < IBPM_COUNT(prefixes); step++)
		value /= 1000;
	decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
	if (!step && value == (double)(int)value)
		decimals = 0;
	snprintf(result.text, sizeof(result.text), "%.*f%s%s%s", decimals, value,
		 step || *unit ? " " : "", prefixes[step], unit);
	return result;
}

static bool names_zone;

void ibpm_format_times_with_zone(void)
{
	names_zone = true;
}

static struct ibpm_short_text format_time(int64_t time_ns, bool is_local)
{
	time_t seconds = (time_t)(time_ns / IBPM_SECOND);
	struct ibpm_short_text result = { "" };
	struct tm fields = { 0 };

	if ((is_local ? localtime_r : gmtime_r)(&seconds, &fields))
		strftime(result.text, sizeof(result.text),
			 is_local && names_zone ? "%F %T %z" : "%F %T", &fields);
	return result;
}

struct ibpm_short_text ibpm_format_time(int64_t time_ns)
{
	return format_time(time_ns, true);
}

struct ibpm_short_text ibpm_format_utc(int64_t time_ns)
{
	return format_time(time_ns, false);
}

struct ibpm_long_text ibpm_format_state(const char *state, const char *reason)
{
	struct ibpm_long_text result;

	if (strncmp(reason, state, strlen(state)) == 0)
		state = "";
	snprintf(result.text, sizeof(result.text), "%s%s%s", state, *state && *reason ? ": " : "",
		 reason);
	return result;
}
