/* SPDX-License-Identifier: BSD-2-Clause */
/* Widths and speeds, including those that ibsim cannot show. */
#include "perfmgr/topology/link.h"
#include "tests/unit/unit.h"

struct fields {
	uint8_t width, base, ext, ext2;
	bool fdr10;
};

static const uint8_t fully_capable[64] = { [22] = 0xc0, [60] = 0x08 };

static struct ibpm_link decode_with(struct fields fields, const uint8_t *capable, uint8_t state)
{
	uint8_t info[64] = { 0 };

	info[30] = 0x13;
	info[31] = fields.width;
	info[32] = 0x70 | state;
	info[35] = (uint8_t)(fields.base << 4);
	info[56] = (uint8_t)(fields.ext2 << 5);
	info[62] = (uint8_t)(fields.ext << 4 | 0x07);
	return ibpm_link_decode(info, capable, fields.fdr10, fields.fdr10);
}

static struct ibpm_link decode(struct fields fields)
{
	return decode_with(fields, fully_capable, 4);
}

TEST(every_speed_has_its_name_and_data_rate)
{
	static const struct {
		struct fields fields;
		const char *name;
		uint64_t bytes_per_s;
	} cases[] = {
		{ { 2, 1, 0, 0, false }, "SDR", 1000000000 },
		{ { 2, 2, 0, 0, false }, "DDR", 2000000000 },
		{ { 2, 4, 0, 0, false }, "QDR", 4000000000 },
		{ { 2, 4, 0, 0, true }, "FDR10", 5000000000 },
		{ { 2, 4, 1, 0, true }, "FDR", 6818181818 },
		{ { 2, 4, 2, 0, false }, "EDR", 12500000000 },
		{ { 2, 4, 4, 0, false }, "HDR", 25000000000 },
		{ { 2, 4, 8, 0, false }, "NDR", 50000000000 },
		{ { 2, 4, 8, 1, false }, "XDR", 100000000000 },
	};

	for (size_t i = 0; i < IBPM_COUNT(cases); i++) {
		struct ibpm_link link = decode(cases[i].fields);

		assert_string_equal(ibpm_speed_name(link.speed), cases[i].name);
		assert_int_equal(link.bytes_per_s, cases[i].bytes_per_s);
	}
}

TEST(every_width_is_a_number_of_lanes)
{
	static const uint8_t lanes[] = { 1, 4, 8, 12, 2 };

	for (unsigned bit = 0; bit < IBPM_COUNT(lanes); bit++) {
		struct ibpm_link link = decode((struct fields){ .width = 1 << bit, .ext = 4 });

		assert_int_equal(link.width, lanes[bit]);
		assert_int_equal(link.bytes_per_s, lanes[bit] * UINT64_C(6250000000));
	}
}

TEST(an_unknown_speed_has_no_rate)
{
	struct ibpm_link link = decode((struct fields){ 2, 4, 8, 2, false });

	assert_null(ibpm_speed_name(link.speed));
	assert_int_equal(link.bytes_per_s, 0);
	assert_int_equal(link.state, IBPM_PORT_ACTIVE);
}

TEST(extended_speeds_count_only_where_port_0_has_the_capability)
{
	static const uint8_t none[64] = { 0 }, without_xdr[64] = { [22] = 0xc0 };
	const struct fields xdr = { 2, 4, 8, 1, false };

	assert_int_equal(decode_with(xdr, none, 4).speed, IBPM_SPEED_QDR);
	assert_int_equal(decode_with(xdr, without_xdr, 4).speed, IBPM_SPEED_NDR);
}

TEST(a_port_that_is_down_has_no_width_or_speed)
{
	struct ibpm_link link = decode_with((struct fields){ 2, 4, 2, 0, false }, fully_capable, 1);

	assert_int_equal(link.state, IBPM_PORT_DOWN);
	assert_int_equal(link.width + link.speed + link.bytes_per_s, 0);
}

TEST(supported_widths_and_speeds_are_sets)
{
	struct ibpm_link link = decode((struct fields){ 2, 4, 2, 0, false });

	assert_int_equal(link.widths_supported, 1 << 1 | 1 << 2 | 1 << 4);
	assert_int_equal(link.speeds_supported, 1 << IBPM_SPEED_SDR | 1 << IBPM_SPEED_DDR |
							1 << IBPM_SPEED_QDR | 1 << IBPM_SPEED_FDR |
							1 << IBPM_SPEED_EDR | 1 << IBPM_SPEED_HDR);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_speed_has_its_name_and_data_rate),
		cmocka_unit_test(every_width_is_a_number_of_lanes),
		cmocka_unit_test(an_unknown_speed_has_no_rate),
		cmocka_unit_test(extended_speeds_count_only_where_port_0_has_the_capability),
		cmocka_unit_test(a_port_that_is_down_has_no_width_or_speed),
		cmocka_unit_test(supported_widths_and_speeds_are_sets),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
