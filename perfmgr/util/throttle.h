/* SPDX-License-Identifier: BSD-2-Clause */
/* A rate limit: allows a burst, and then one each period. It starts as zeros. */
#ifndef IBPM_UTIL_THROTTLE_H
#define IBPM_UTIL_THROTTLE_H

#include "common/util/base.h"

struct ibpm_throttle {
	int64_t paid_until_ns;
	uint32_t held_back; /* for the owner to report and reset */
};

static inline bool ibpm_throttle_allows(struct ibpm_throttle *throttle, int64_t mono_ns,
					int64_t period_ns, unsigned burst)
{
	int64_t paid_until_ns = IBPM_MAX(throttle->paid_until_ns, mono_ns) + period_ns;

	if (paid_until_ns > mono_ns + period_ns * burst) {
		throttle->held_back++;
		return false;
	}
	throttle->paid_until_ns = paid_until_ns;
	return true;
}

#endif
