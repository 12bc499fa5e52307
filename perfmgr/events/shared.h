/* SPDX-License-Identifier: BSD-2-Clause */
/* A reference-counted copy that several consumers hold. The hub's lock guards the counts. */
#ifndef IBPM_EVENTS_SHARED_H
#define IBPM_EVENTS_SHARED_H

#include <stddef.h>
#include <stdint.h>

struct ibpm_shared {
	uint64_t references;
	struct ibpm_shared **spare; /* if set, an unused block is kept there instead of freed */
	size_t size;
	uint64_t data[];
};

/* Returns NULL without memory. */
struct ibpm_shared *ibpm_shared_create(size_t size);
/* Reuses or frees `unused`, which may be NULL. Returns NULL without memory. */
struct ibpm_shared *ibpm_shared_copy(const void *data, size_t size, struct ibpm_shared *unused);
struct ibpm_shared *ibpm_shared_hold(struct ibpm_shared *shared);
void ibpm_shared_release(struct ibpm_shared *shared);

#endif
