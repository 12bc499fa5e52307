/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether a link is narrower or slower than it should be. */
#ifndef IBPM_ANALYSIS_DEGRADED_H
#define IBPM_ANALYSIS_DEGRADED_H

#include <ibpm/cable.h>

#include "common/config/cable.h"

struct ibpm_rate_check {
	struct ibpm_rate expected;
	char narrow[64], slow[64]; /* such as "runs at 1x; both ends support 4x", or empty */
};

/* What the baseline says of a cable wins over what its ends support. `planned` may be NULL. */
struct ibpm_rate_check ibpm_check_rate(const struct ibpm_snapshot *fabric,
				       const struct ibpm_port *port,
				       const struct ibpm_cable *planned);

#endif
