/* SPDX-License-Identifier: BSD-2-Clause */
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/util/text.h"
#include "common/util/units.h"
#include "tools/input/times.h"

/* A smaller bare number is more likely a year, or lacks its unit, than a Unix time before 2001. */
#define MIN_UNIX_TIME (1000000000 * IBPM_SECOND)
#define LAST_YEAR 2261 /* the last full year that fits in 64-bit nanoseconds */
#define EXAMPLES "expected a time such as 15m, 03:12, 'yesterday 22:00' or 2026-03-01T03:12Z"

struct moment {
	struct tm fields;
	int64_t fraction_ns;
	int days_back;
	int zone_seconds;
	bool has_date, has_day, has_zone;
};

static bool take(const char **at, const char *word)
{
	bool found = strncasecmp(*at, word, strlen(word)) == 0;

	*at += found ? strlen(word) : 0;
	return found;
}

static bool take_number(const char **at, int least_digits, int most_digits, int most, int *value)
{
	int digits = 0;

	for (*value = 0; digits < most_digits && isdigit((unsigned char)**at); digits++)
		*value = *value * 10 + *(*at)++ - '0';
	return digits >= least_digits && *value <= most;
}

static bool take_date(const char **at, struct tm *date)
{
	struct tm normal;

	if (!take_number(at, 4, 4, LAST_YEAR, &date->tm_year) || !take(at, "-") ||
	    !take_number(at, 1, 2, 12, &date->tm_mon) || !take(at, "-") ||
	    !take_number(at, 1, 2, 31, &date->tm_mday))
		return false;
	date->tm_year -= 1900;
	date->tm_mon--;
	normal = *date;
	return timegm(&normal) >= 0 && normal.tm_mon == date->tm_mon;
}

static bool take_clock(const char **at, struct moment *moment)
{
	if (!take_number(at, 1, 2, 23, &moment->fields.tm_hour) || !take(at, ":") ||
	    !take_number(at, 2, 2, 59, &moment->fields.tm_min))
		return false;
	if (!take(at, ":"))
		return true;
	if (!take_number(at, 2, 2, 60, &moment->fields.tm_sec))
		return false;
	if (take(at, ".") || take(at, ","))
		for (int64_t unit = IBPM_SECOND / 10; isdigit((unsigned char)**at); unit /= 10)
			moment->fraction_ns += unit * (*(*at)++ - '0');
	return true;
}

static bool take_zone(const char **at, struct moment *moment)
{
	int sign, hours, minutes = 0;

	*at += strspn(*at, " ");
	moment->has_zone = **at != '\0';
	if (!**at || take(at, "Z") || take(at, "UTC") || take(at, "GMT"))
		return true;
	sign = **at == '-' ? -1 : 1;
	if (!(take(at, "+") || take(at, "-")) || !take_number(at, 2, 2, 14, &hours))
		return false;
	if ((take(at, ":") || **at) && !take_number(at, 2, 2, 59, &minutes))
		return false;
	moment->zone_seconds = sign * (hours * 3600 + minutes * 60);
	return true;
}

static bool read_moment(const char *at, struct moment *moment)
{
	*moment = (struct moment){ .has_date = strspn(at, "0123456789") == 4 };
	if (moment->has_date && !take_date(&at, &moment->fields))
		return false;
	moment->days_back = !moment->has_date && take(&at, "yesterday");
	moment->has_day = moment->has_date || moment->days_back || take(&at, "today");
	if (moment->has_day && !take(&at, "T"))
		at += strspn(at, " ");
	if ((!moment->has_day || isdigit((unsigned char)*at)) && !take_clock(&at, moment))
		return false;
	return take_zone(&at, moment) && !*at;
}

static int64_t to_unix_ns(const struct moment *moment, int64_t now_ns)
{
	time_t seconds = (time_t)(now_ns / IBPM_SECOND) + moment->zone_seconds;
	struct tm fields = moment->fields, today = { 0 };

	if (!moment->has_date) {
		if (!(moment->has_zone ? gmtime_r : localtime_r)(&seconds, &today))
			return -1;
		fields.tm_year = today.tm_year;
		fields.tm_mon = today.tm_mon;
		fields.tm_mday = today.tm_mday - moment->days_back;
	}
	fields.tm_isdst = -1;
	seconds = moment->has_zone ? timegm(&fields) - moment->zone_seconds : mktime(&fields);
	if (seconds >= INT64_MAX / IBPM_SECOND)
		return -1;
	return IBPM_MAX(seconds, 0) * IBPM_SECOND + moment->fraction_ns;
}

static int64_t parse_number(char *text, int64_t now_ns)
{
	size_t length = strlen(text);
	int64_t ns;

	if (!text[strspn(text, "@0123456789.")]) {
		ns = ibpm_parse_duration(text + (*text == '@'));
		return *text == '@' || ns >= MIN_UNIX_TIME ? ns : -1;
	}
	if (length > 3 && strcasecmp(text + length - 3, "ago") == 0)
		text[length - 3] = '\0';
	ns = ibpm_parse_duration(ibpm_text_trim(text + (*text == '-')));
	return ns < 0 ? -1 : IBPM_MAX(now_ns - ns, 0);
}

int64_t ibpm_parse_time(const char *text, int64_t now_ns)
{
	struct moment moment;
	char copy[64], *word;

	if (snprintf(copy, sizeof(copy), "%s", text) >= (int)sizeof(copy))
		return -1;
	word = ibpm_text_trim(copy);
	if (strcasecmp(word, "now") == 0)
		return now_ns;
	if (!read_moment(word, &moment))
		return parse_number(word, now_ns);
	if (!moment.has_day && to_unix_ns(&moment, now_ns) > now_ns)
		moment.days_back = 1;
	return to_unix_ns(&moment, now_ns);
}

/*
 * A bare time of day means its first occurrence after `since`. Otherwise, at 03:12, "--since 03:10
 * --until 03:15" would end yesterday.
 */
static int64_t parse_end(const char *text, int64_t since_ns, int64_t now_ns)
{
	struct moment moment;

	if (since_ns < 0 || !read_moment(text, &moment) || moment.has_day)
		return ibpm_parse_time(text, now_ns);
	if (to_unix_ns(&moment, since_ns) < since_ns)
		moment.days_back = -1;
	return to_unix_ns(&moment, since_ns);
}

int64_t ibpm_parse_start(const char *text, int64_t now_ns)
{
	int64_t ns = isalpha((unsigned char)text[strspn(text, "+0123456789. ")])
			     ? ibpm_parse_duration(text + (*text == '+'))
			     : -1;

	if (ns >= 0)
		return now_ns + IBPM_MIN(ns, IBPM_NEVER - now_ns);
	/* Whoever types 22:00 at five past does not mean tomorrow. */
	return parse_end(text, now_ns - IBPM_HOUR, now_ns);
}

/* "--since 03:15 --until 03:10" is more likely a slip than a day that has not ended. */
static bool is_swapped(const char *until, struct ibpm_span span, int64_t now_ns)
{
	struct moment moment;

	return read_moment(until, &moment) && !moment.has_day &&
	       to_unix_ns(&moment, span.since_ns) < span.since_ns && span.until_ns > now_ns &&
	       span.until_ns - span.since_ns > 12 * IBPM_HOUR;
}

int ibpm_span_check_start(struct ibpm_span span, int64_t now_ns, struct ibpm_error *error)
{
	time_t seconds = (time_t)(span.since_ns / IBPM_SECOND);
	char start[32] = "";
	struct tm fields;

	if (span.until_ns != IBPM_NEVER || span.since_ns <= now_ns)
		return 0;
	if (localtime_r(&seconds, &fields))
		strftime(start, sizeof(start), "%F %T", &fields);
	return ibpm_fail(
		error,
		"`since` must be earlier than `until`, which is now, and %s is in the future. "
		"A bare number is Unix seconds; write a date as 2026-03-01T04:00",
		start);
}

int ibpm_parse_span(struct ibpm_span *span, const char *since, const char *until, int64_t usual_ns,
		    int64_t now_ns, struct ibpm_error *error)
{
	span->since_ns = since ? ibpm_parse_time(since, now_ns) : -1;
	if (since && span->since_ns < 0)
		return ibpm_fail(error, "since \"%.64s\": " EXAMPLES, since);
	span->until_ns = until ? parse_end(until, span->since_ns, now_ns) : IBPM_NEVER;
	if (until && span->until_ns < 0)
		return ibpm_fail(error, "until \"%.64s\": " EXAMPLES, until);
	if (!since)
		span->since_ns = IBPM_MAX((until ? span->until_ns : now_ns) - usual_ns, 0);
	if (span->since_ns >= span->until_ns ||
	    (since && until && is_swapped(until, *span, now_ns)))
		return ibpm_fail(error, "`since` must be earlier than `until`");
	return 0;
}
