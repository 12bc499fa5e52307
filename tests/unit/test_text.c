/* SPDX-License-Identifier: BSD-2-Clause */
/* Text, units and host lists. */
#include <stdlib.h>

#include "common/util/hostlist.h"
#include "common/util/text.h"
#include "common/util/units.h"
#include "tests/unit/unit.h"

static const char *cleaned(const char *text, size_t size)
{
	static char result[64];

	ibpm_text_clean(result, size, text, strlen(text));
	return result;
}

TEST(cleaning_keeps_utf8_and_replaces_the_rest)
{
	assert_string_equal(cleaned("n\xc5\x93ud \xe2\x82\xac", 64), "n\xc5\x93ud \xe2\x82\xac");
	assert_string_equal(cleaned("a\x1b[2J\r\n\t\x7f", 64), "a?[2J????");
	assert_string_equal(cleaned("\xc2\x9b|\xe2\x80\xae\xe2\x80\xac|", 64), "?|??|");
	assert_string_equal(cleaned("\xff|\xc0\x80|\xed\xa0\x80|\xe2\x82", 64), "?|??|???|??");
}

TEST(cleaning_never_cuts_a_character_in_half)
{
	assert_string_equal(cleaned("ab\xe2\x82\xac", 5), "ab");
}

TEST(durations_read_as_people_type_them)
{
	assert_int_equal(ibpm_parse_duration("100ms"), 100 * IBPM_MS);
	assert_int_equal(ibpm_parse_duration("1.5 s"), 1500 * IBPM_MS);
	assert_int_equal(ibpm_parse_duration(".25"), 250 * IBPM_MS);
	assert_int_equal(ibpm_parse_duration("10"), 10 * IBPM_SECOND);
	assert_int_equal(ibpm_parse_duration("15M"), 15 * IBPM_MINUTE);
	assert_int_equal(ibpm_parse_duration("1h30m"), 90 * IBPM_MINUTE);
	assert_int_equal(ibpm_parse_duration("1D 2H 3 s"), 26 * IBPM_HOUR + 3 * IBPM_SECOND);
	assert_int_equal(ibpm_parse_duration("1h30"), -1);
	assert_int_equal(ibpm_parse_duration("30m1h"), -1);
	assert_int_equal(ibpm_parse_duration("1 000s"), -1);
	assert_int_equal(ibpm_parse_duration("2 days"), 2 * IBPM_DAY);
}

TEST(what_is_no_number_is_refused)
{
	static const char *const bad[] = { "",	   "s",	   ".",
					   "-1s",  "1,5s", "1e3s",
					   "1 xs", "999y", "99999999999999999999" };

	for (size_t i = 0; i < IBPM_COUNT(bad); i++)
		assert_int_equal(ibpm_parse_duration(bad[i]), -1);
	assert_int_equal(ibpm_parse_count("1.000"), -1);
	assert_int_equal(ibpm_parse_size("1.5"), -1);
}

TEST(sizes_are_powers_of_1024)
{
	assert_int_equal(ibpm_parse_size("10G"), INT64_C(10) << 30);
	assert_int_equal(ibpm_parse_size("1.5 MiB"), 3 << 19);
}

TEST(durations_are_shown_briefly)
{
	assert_string_equal(ibpm_format_duration(250 * IBPM_MS).text, "250 ms");
	assert_string_equal(ibpm_format_duration(1500 * IBPM_MS).text, "1.5 s");
	assert_string_equal(ibpm_format_duration(3 * IBPM_MINUTE).text, "3 min");
	assert_string_equal(ibpm_format_duration(400 * IBPM_DAY).text, "400 d");
}

static void collect(void *context, const char *name)
{
	ibpm_text_append(context, 256, "%s ", name);
}

static const char *expanded(const char *list)
{
	static struct ibpm_error result;

	result.text[0] = '\0';
	ibpm_hostlist_expand(list, collect, result.text, &result);
	return result.text;
}

TEST(host_lists_expand_in_order)
{
	assert_string_equal(expanded("n[08-10,3],login"), "n08 n09 n10 n3 login ");
	assert_string_equal(expanded("r[1-2]n[1-2]:1"), "r1n1:1 r1n2:1 r2n1:1 r2n2:1 ");
}

TEST(bad_host_lists_name_their_fault)
{
	assert_contains(expanded("n[3-1]"), "rising ranges");
	assert_contains(expanded("n[1-2"), "rising ranges");
	assert_contains(expanded("n[]"), "rising ranges");
	assert_contains(expanded("n[1-999999999][1-999999999]"), "100,000");
}

static const char *written(const char *names)
{
	static char list[200];
	const char *all[16];
	char *copy = strdup(names), *rest = copy;
	FILE *out = fmemopen(list, sizeof(list), "w");
	size_t count = 0;

	while (rest)
		all[count++] = strsep(&rest, " ");
	fprintf(out, " has %zu", ibpm_hostlist_write(out, all, count));
	fclose(out);
	free(copy);
	return list;
}

TEST(host_lists_are_written_short_and_keep_their_zeros)
{
	assert_string_equal(written("n10 n08 login n09 n08"), "login,n[08-10] has 4");
	assert_string_equal(written("g9 g10 g12"), "g[9-10,12] has 3");
	assert_string_equal(written("r1n1 r1n2 r2n1"), "r1n[1-2],r2n1 has 3");
	assert_string_equal(written("n1 n02 n3 n003"), "n[1,3,02,003] has 4");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cleaning_keeps_utf8_and_replaces_the_rest),
		cmocka_unit_test(cleaning_never_cuts_a_character_in_half),
		cmocka_unit_test(durations_read_as_people_type_them),
		cmocka_unit_test(what_is_no_number_is_refused),
		cmocka_unit_test(sizes_are_powers_of_1024),
		cmocka_unit_test(durations_are_shown_briefly),
		cmocka_unit_test(host_lists_expand_in_order),
		cmocka_unit_test(host_lists_are_written_short_and_keep_their_zeros),
		cmocka_unit_test(bad_host_lists_name_their_fault),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
