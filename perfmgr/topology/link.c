/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/util/base.h"
#include "perfmgr/topology/link.h"

/* Bytes of PortInfo. */
enum {
	CAPABILITIES_HIGH = 22, /* bits 8 to 15 of CapabilityMask */
	WIDTH_SUPPORTED = 30,
	WIDTH_ACTIVE = 31,
	SPEED_SUPPORTED_AND_STATE = 32,
	LMC = 34,
	SPEED_ACTIVE = 35,
	SPEED_EXT2 = 56,
	CAPABILITIES2_HIGH = 60,
	SPEED_EXT = 62,
};

#define HAS_EXT_SPEEDS 0x40
#define HAS_CAPABILITIES2 0x80
#define HAS_EXT2_SPEEDS 0x08

/* These are indexed by the number of the bit in PortInfo's field. */
static const uint8_t widths[] = { 1, 4, 8, 12, 2 };
static const uint8_t base_speeds[] = { IBPM_SPEED_SDR, IBPM_SPEED_DDR, IBPM_SPEED_QDR };
static const uint8_t ext_speeds[] = { IBPM_SPEED_FDR, IBPM_SPEED_EDR, IBPM_SPEED_HDR,
				      IBPM_SPEED_NDR };
static const uint8_t ext2_speeds[] = { IBPM_SPEED_XDR };

/* Data bytes a second on one lane. FDR is 14.0625 Gb/s in a 64b/66b code. */
static const double lane_rates[] = {
	[IBPM_SPEED_SDR] = 250e6,
	[IBPM_SPEED_DDR] = 500e6,
	[IBPM_SPEED_QDR] = 1e9,
	[IBPM_SPEED_FDR10] = 1.25e9,
	[IBPM_SPEED_FDR] = 14.0625e9 * 64 / 66 / 8,
	[IBPM_SPEED_EDR] = 3.125e9,
	[IBPM_SPEED_HDR] = 6.25e9,
	[IBPM_SPEED_NDR] = 12.5e9,
	[IBPM_SPEED_XDR] = 25e9,
};

/* 0 unless exactly one known bit is set. */
static uint8_t active(unsigned field, const uint8_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (field == 1U << i)
			return values[i];
	return 0;
}

static uint16_t supported(unsigned field, const uint8_t *values, size_t count)
{
	uint16_t mask = 0;

	for (size_t i = 0; i < count; i++)
		if (field & 1U << i)
			mask |= 1U << values[i];
	return mask;
}

#define TABLE(values) values, IBPM_COUNT(values)

struct ibpm_link ibpm_link_decode(const uint8_t *port_info, const uint8_t *capable,
				  bool fdr10_active, bool fdr10_supported)
{
	bool has_ext2 = (capable[CAPABILITIES_HIGH] & HAS_CAPABILITIES2) &&
			(capable[CAPABILITIES2_HIGH] & HAS_EXT2_SPEEDS);
	unsigned ext = capable[CAPABILITIES_HIGH] & HAS_EXT_SPEEDS ? port_info[SPEED_EXT] : 0;
	unsigned ext2 = has_ext2 ? port_info[SPEED_EXT2] : 0;
	unsigned state = port_info[SPEED_SUPPORTED_AND_STATE] & 0xf;
	struct ibpm_link link = { .state = IBPM_PORT_DOWN };

	/* The other fields of a port that is down are left over from before. */
	if (state <= IBPM_PORT_DOWN)
		return link;
	link.state = IBPM_MIN(state, IBPM_PORT_ACTIVE); /* 5 is "active, deferring" */
	link.lmc = capable[LMC] & 7;
	link.width = active(port_info[WIDTH_ACTIVE], TABLE(widths));
	link.widths_supported = supported(port_info[WIDTH_SUPPORTED], TABLE(widths));
	link.speeds_supported =
		supported(port_info[SPEED_SUPPORTED_AND_STATE] >> 4, TABLE(base_speeds)) |
		supported(ext & 0xf, TABLE(ext_speeds)) |
		supported(ext2 >> 3 & 3, TABLE(ext2_speeds)) |
		(fdr10_supported ? 1U << IBPM_SPEED_FDR10 : 0);

	/* Faster links still fill in the older fields, so the newest field that is set wins. */
	if (ext2 >> 5 & 3)
		link.speed = active(ext2 >> 5 & 3, TABLE(ext2_speeds));
	else if (ext >> 4)
		link.speed = active(ext >> 4, TABLE(ext_speeds));
	else if (fdr10_active)
		link.speed = IBPM_SPEED_FDR10;
	else
		link.speed = active(port_info[SPEED_ACTIVE] >> 4, TABLE(base_speeds));
	link.bytes_per_s = (uint64_t)(lane_rates[link.speed] * link.width + 0.5);
	return link;
}

/* The result has the capability bits, which are needed to decode another PortInfo of that port. */
uint8_t ibpm_link_may_withhold(const uint8_t *port_info, const uint8_t *capable)
{
	if (!(capable[CAPABILITIES_HIGH] & HAS_EXT_SPEEDS) || port_info[SPEED_EXT])
		return 0;
	return (capable[CAPABILITIES_HIGH] & (HAS_EXT_SPEEDS | HAS_CAPABILITIES2)) |
	       (capable[CAPABILITIES2_HIGH] & HAS_EXT2_SPEEDS);
}

bool ibpm_link_update_speed(struct ibpm_link *link, const uint8_t *port_info, uint8_t may_withhold)
{
	const uint8_t capable[] = {
		[CAPABILITIES_HIGH] = may_withhold, [CAPABILITIES2_HIGH] = may_withhold
	};
	struct ibpm_link told =
		ibpm_link_decode(port_info, capable, link->speed == IBPM_SPEED_FDR10,
				 link->speeds_supported & 1U << IBPM_SPEED_FDR10);

	if (told.state != link->state || told.width != link->width)
		return false;
	*link = told;
	return true;
}
