/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/util/text.h"
#include "common/util/units.h"

struct unit {
	const char *names; /* each followed by a space */
	int64_t factor;
};

static const struct unit no_units[] = { { " ", 1 }, { NULL, 0 } };

static const struct unit time_units[] = {
	{ "ms msec ", IBPM_MS },
	{ "s sec secs second seconds  ", IBPM_SECOND },
	{ "min m mins minute minutes ", IBPM_MINUTE },
	{ "h hr hrs hour hours ", IBPM_HOUR },
	{ "d day days ", IBPM_DAY },
	{ "w week weeks ", 7 * IBPM_DAY },
	{ "y year years ", 365 * IBPM_DAY },
	{ NULL, 0 },
};

static const struct unit size_units[] = {
	{ "b  ", 1 },
	{ "k kb kib ", INT64_C(1) << 10 },
	{ "m mb mib ", INT64_C(1) << 20 },
	{ "g gb gib ", INT64_C(1) << 30 },
	{ "t tb tib ", INT64_C(1) << 40 },
	{ NULL, 0 },
};

static int64_t find_factor(const struct unit *units, const char *name)
{
	size_t length = strlen(name);

	for (; units->names; units++)
		for (const char *at = units->names; *at; at += strcspn(at, " ") + 1)
			if (strcspn(at, " ") == length && strncasecmp(at, name, length) == 0)
				return units->factor;
	return -1;
}

static int64_t parse(const char *text, const struct unit *units)
{
	static const char digits[] = "0123456789";
	const char *point = text + strspn(text, digits);
	const char *end = *point == '.' ? point + 1 + strspn(point + 1, digits) : point;
	int64_t factor = find_factor(units, end + strspn(end, " \t"));
	int64_t value = 0, fraction = 0;

	if (factor < 0 || (point == text && end <= point + 1))
		return -1;
	for (; text < point; text++)
		if (__builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, *text - '0', &value))
			return -1;
	for (const char *at = end; at > point + 1; at--) {
		if (factor == 1 && at[-1] != '0')
			return -1;
		fraction = (fraction + (at[-1] - '0') * factor) / 10;
	}
	if (__builtin_mul_overflow(value, factor, &value) ||
	    __builtin_add_overflow(value, fraction, &value))
		return -1;
	return value;
}

int64_t ibpm_parse_count(const char *text)
{
	/* "1.000" is a thousand to some and one to others. */
	return strchr(text, '.') ? -1 : parse(text, no_units);
}

/* The length of the first number with its unit: 2 of "1h30m". */
static size_t first_part(const char *text)
{
	size_t length = strspn(text, "0123456789.");

	return length + strcspn(text + length, "0123456789.");
}

int64_t ibpm_parse_duration(const char *text)
{
	int64_t sum = 0, last_factor = INT64_MAX;

	if (!text[first_part(text)])
		return parse(text, time_units);
	/* Each part needs a smaller unit than the last: "1h30" could be minutes or seconds. */
	for (; *text; text += first_part(text)) {
		char part[32];
		const char *unit;
		int64_t value, factor;

		if (first_part(text) >= sizeof(part))
			return -1;
		snprintf(part, sizeof(part), "%.*s", (int)first_part(text), text);
		value = parse(ibpm_text_trim(part), time_units);
		unit = part + strspn(part, "0123456789. \t");
		factor = find_factor(time_units, unit);
		if (value < 0 || !*unit || factor >= last_factor ||
		    __builtin_add_overflow(sum, value, &sum))
			return -1;
		last_factor = factor;
	}
	return sum;
}

bool ibpm_may_mean_months(const char *typed)
{
	for (const char *at = typed; (at = strchr(at, 'M')); at++)
		if (strchr("0123456789 \t", at[1]))
			return true;
	return false;
}

int64_t ibpm_parse_size(const char *text)
{
	return parse(text, size_units);
}

struct ibpm_short_text ibpm_format_duration(int64_t ns)
{
	const struct unit *unit = time_units;
	struct ibpm_short_text result;
	long long tenths;
	int name_length;

	while (unit->factor < IBPM_DAY && ns >= unit[1].factor)
		unit++;
	tenths = (long long)((double)ns * 10 / (double)unit->factor + 0.5);
	name_length = (int)strcspn(unit->names, " ");
	if (tenths >= 1000 || tenths % 10 == 0)
		snprintf(result.text, sizeof(result.text), "%lld %.*s", (tenths + 5) / 10,
			 name_length, unit->names);
	else
		snprintf(result.text, sizeof(result.text), "%lld.%lld %.*s", tenths / 10,
			 tenths % 10, name_length, unit->names);
	return result;
}
