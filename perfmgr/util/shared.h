/* SPDX-License-Identifier: BSD-2-Clause */
/* A reference-counted block. Nobody changes it while it has several holders. */
#ifndef IBPM_UTIL_SHARED_H
#define IBPM_UTIL_SHARED_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ibpm_shared {
	_Atomic uint64_t references;
	size_t size;
	uint64_t data[];
};

/* These two return NULL without memory. */
struct ibpm_shared *ibpm_shared_create(size_t size);
struct ibpm_shared *ibpm_shared_copy(const void *data, size_t size);
struct ibpm_shared *ibpm_shared_hold(struct ibpm_shared *shared);
void ibpm_shared_release(struct ibpm_shared *shared);

/* For a holder. A true answer stays true, since only a holder can add another. */
static inline bool ibpm_shared_has_one_holder(const struct ibpm_shared *shared)
{
	return shared->references == 1;
}

#endif
