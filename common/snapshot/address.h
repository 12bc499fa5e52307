/* SPDX-License-Identifier: BSD-2-Clause */
/* GUIDs and LIDs, as sysfs and infiniband-diags print them. */
#ifndef IBPM_SNAPSHOT_ADDRESS_H
#define IBPM_SNAPSHOT_ADDRESS_H

#include "common/util/base.h"

/* 0 is no address, those from 0xc000 are multicast, and 0xffff means whichever port is next. */
static inline bool ibpm_lid_is_unicast(uint64_t lid)
{
	return lid && lid < 0xc000;
}

/* Each is 0 if the text cannot be one. "0xc" can be both. */
struct ibpm_typed_address {
	uint64_t guid;
	uint16_t lid;
	bool may_be_a_name; /* it is only digits, so a node of that name comes first */
};

struct ibpm_typed_address ibpm_parse_address(const char *text);

#endif
