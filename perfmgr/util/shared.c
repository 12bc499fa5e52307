/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "perfmgr/util/shared.h"

struct ibpm_shared *ibpm_shared_create(size_t size)
{
	struct ibpm_shared *shared = malloc(sizeof(*shared) + size);

	if (shared)
		*shared = (struct ibpm_shared){ .references = 1, .size = size };
	return shared;
}

struct ibpm_shared *ibpm_shared_copy(const void *data, size_t size)
{
	struct ibpm_shared *shared = ibpm_shared_create(size);

	if (shared)
		memcpy(shared->data, data, size);
	return shared;
}

struct ibpm_shared *ibpm_shared_hold(struct ibpm_shared *shared)
{
	if (shared)
		shared->references++;
	return shared;
}

void ibpm_shared_release(struct ibpm_shared *shared)
{
	if (shared && !--shared->references)
		free(shared);
}
