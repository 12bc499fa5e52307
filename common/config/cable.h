/* SPDX-License-Identifier: BSD-2-Clause */
/* A cable and its ends, as a baseline, the database or a snapshot names them. */
#ifndef IBPM_CONFIG_CABLE_H
#define IBPM_CONFIG_CABLE_H

#include <stdint.h>

/* One end of a cable. In a row from a query, the name lasts until the callback returns. */
struct ibpm_end {
	uint64_t guid; /* 0 if it is not known */
	unsigned port;
	const char *name; /* or NULL */
};

struct ibpm_cable {
	struct ibpm_end end, peer;
	unsigned width, speed; /* 0 if the file does not say */
};

#endif
