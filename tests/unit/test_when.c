/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "tests/unit/unit.h"
#include "tools/input/times.h"

/* Summer time began at 02:00 on this day. */
#define NOW (INT64_C(1774778400) * IBPM_SECOND) /* 2026-03-29 10:00 UTC, 12:00 local */

static void assert_ago(const char *text, int64_t ns)
{
	if (ibpm_parse_time(text, NOW) != NOW - ns)
		fail_msg("\"%s\" is %.3f s ago", text,
			 (double)(NOW - ibpm_parse_time(text, NOW)) / 1e9);
}

TEST(a_duration_counts_back_from_now)
{
	assert_ago("now", 0);
	assert_ago("15m", 15 * IBPM_MINUTE);
	assert_ago("-15m", 15 * IBPM_MINUTE);
	assert_ago(" 2 hours ago ", 2 * IBPM_HOUR);
	assert_ago("1.5d", 36 * IBPM_HOUR);
	assert_ago("100y", NOW);
}

TEST(a_time_of_day_is_the_last_one)
{
	assert_ago("12:00", 0);
	assert_ago("3:12", 8 * IBPM_HOUR + 48 * IBPM_MINUTE);
	assert_ago("11:59:59.75", 250 * IBPM_MS);
	assert_ago("13:00", 22 * IBPM_HOUR);
	assert_ago("09:00Z", IBPM_HOUR);
	assert_ago("23:00-10:00", IBPM_HOUR);
	assert_ago("today", 11 * IBPM_HOUR);
	assert_ago("Yesterday 12:00", 23 * IBPM_HOUR);
}

TEST(a_date_is_local_unless_it_has_a_zone)
{
	assert_ago("2026-03-29", 11 * IBPM_HOUR);
	assert_ago("2026-03-29Z", 10 * IBPM_HOUR);
	assert_ago("2026-03-29 11:00", IBPM_HOUR);
	assert_ago("2026-03-29T09:00:00Z", IBPM_HOUR);
	assert_ago("2026-03-29 09:00 UTC", IBPM_HOUR);
	assert_ago("2026-03-29T14:30+05:30", IBPM_HOUR);
	assert_ago("2026-03-29 04:00:00 -0500", IBPM_HOUR);
	assert_ago("2026-03-29T10:00+01", IBPM_HOUR);
	assert_ago("1774778399.5", 500 * IBPM_MS);
	assert_ago("@0", NOW);
}

TEST(the_unclear_and_the_impossible_are_refused)
{
	static const char *const texts[] = { "",
					     "15",
					     "2026",
					     "ago",
					     "24:00",
					     "03:60",
					     "3:1",
					     "03:12pm",
					     "2026-02-29",
					     "2026-00-10",
					     "2026-04-00",
					     "01/02/2026",
					     "9999-01-01",
					     "2026-03-29T09:00+1",
					     "2026-03-29 09:00 CET",
					     "999999999999999999999d" };

	for (size_t i = 0; i < IBPM_COUNT(texts); i++)
		if (ibpm_parse_time(texts[i], NOW) != -1)
			fail_msg("\"%s\" was taken", texts[i]);
}

static void assert_span(const char *since, const char *until, int64_t ago_ns, int64_t length_ns)
{
	struct ibpm_error error;
	struct ibpm_span span;

	assert_int_equal(ibpm_parse_span(&span, since, until, IBPM_HOUR, NOW, &error), 0);
	assert_int_equal(span.since_ns, NOW - ago_ns);
	assert_int_equal(span.until_ns, until ? span.since_ns + length_ns : IBPM_NEVER);
}

TEST(a_span_keeps_its_ends_together)
{
	struct ibpm_error error;
	struct ibpm_span span;

	assert_span(NULL, NULL, IBPM_HOUR, 0);
	assert_span(NULL, "2h", 3 * IBPM_HOUR, IBPM_HOUR);
	assert_span("11:00", "13:00", IBPM_HOUR, 2 * IBPM_HOUR);
	assert_span("23:00", "01:00", 12 * IBPM_HOUR, 2 * IBPM_HOUR);
	assert_span("2026-03-27 11:00", "11:05", 2 * IBPM_DAY, 5 * IBPM_MINUTE);
	assert_int_equal(ibpm_parse_span(&span, "1h", "2h", IBPM_HOUR, NOW, &error), -1);
	assert_contains(error.text, "earlier");
	assert_int_equal(ibpm_parse_span(&span, "03:15", "03:10", IBPM_HOUR, NOW, &error), -1);
}

TEST(a_start_lies_ahead_unless_it_has_just_passed)
{
	assert_int_equal(ibpm_parse_start("2h", NOW), NOW + 2 * IBPM_HOUR);
	assert_int_equal(ibpm_parse_start("22:00", NOW), NOW + 10 * IBPM_HOUR);
	assert_int_equal(ibpm_parse_start("06:00", NOW), NOW + 18 * IBPM_HOUR);
	assert_int_equal(ibpm_parse_start("11:30", NOW), NOW - 30 * IBPM_MINUTE);
	assert_int_equal(ibpm_parse_start("2026-03-30T10:00Z", NOW), NOW + IBPM_DAY);
	assert_true(ibpm_parse_start("soon", NOW) < 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_duration_counts_back_from_now),
		cmocka_unit_test(a_time_of_day_is_the_last_one),
		cmocka_unit_test(a_date_is_local_unless_it_has_a_zone),
		cmocka_unit_test(the_unclear_and_the_impossible_are_refused),
		cmocka_unit_test(a_span_keeps_its_ends_together),
		cmocka_unit_test(a_start_lies_ahead_unless_it_has_just_passed),
	};

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
