/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Every port's last raw readings, packed. Most of a struct ibpm_raw is zeros, so only its other
 * 32-bit words are kept. The few ports that have too many of those keep the whole struct.
 */
#ifndef IBPM_STORE_RAWS_H
#define IBPM_STORE_RAWS_H

#include "perfmgr/store/tally.h"

/* A busy port with three worn error counters and FEC takes 36. */
#define IBPM_PACKED_WORDS 40

/* Saved with the totals, so this layout is a stored format. All zeros is a port never read. */
struct ibpm_packed_raw {
	/* Bit N: word N is not zero. With the last bit, words[0] indexes `whole` instead. */
	uint64_t present[2];
	uint32_t words[IBPM_PACKED_WORDS];
};

struct ibpm_raws {
	struct ibpm_packed_raw *packed; /* by port */
	struct ibpm_raw *whole;
	uint32_t whole_count, whole_capacity;
};

int ibpm_raws_init(struct ibpm_raws *raws, uint32_t ports);
void ibpm_raws_release(struct ibpm_raws *raws);

void ibpm_raws_get(const struct ibpm_raws *raws, uint32_t port, struct ibpm_raw *raw);
/* Makes sure that the next ibpm_raws_set() has room. */
int ibpm_raws_reserve(struct ibpm_raws *raws);
void ibpm_raws_set(struct ibpm_raws *raws, uint32_t port, const struct ibpm_raw *raw);
int ibpm_raws_copy(struct ibpm_raws *to, uint32_t to_port, const struct ibpm_raws *from,
		   uint32_t from_port);

/* Returns the index of the whole struct, if the port has one. Otherwise fills `raw`, and returns
 * -1. */
int64_t ibpm_raw_unpack(const struct ibpm_packed_raw *packed, struct ibpm_raw *raw);

#endif
