/* SPDX-License-Identifier: BSD-2-Clause */
/* OpenSM's headers. Without osm_config.h first, its structs compile cleanly with a wrong layout. */
#ifndef IBPM_HOSTS_OPENSM_OSM_H
#define IBPM_HOSTS_OPENSM_OSM_H

#include <opensm/osm_config.h>

#include <opensm/osm_opensm.h>
#include <opensm/osm_version.h>

#include "common/util/base.h"

#ifndef ENABLE_OSM_PERF_MGR
#error "ibpm needs an OpenSM that was configured with its PerfMgr"
#endif

/* Fields that OpenSM's threads change with no lock; each is one aligned word. */
#define IBPM_PEEK(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

/* complib's locks have no timeout, but the pthread lock inside them has. */
static inline bool ibpm_plock_try(cl_plock_t *lock, bool exclusive, int64_t wait_ns)
{
	struct timespec until = ibpm_timespec(ibpm_wall_ns() + wait_ns);

	return (exclusive ? pthread_rwlock_timedwrlock(&lock->lock, &until)
			  : pthread_rwlock_timedrdlock(&lock->lock, &until)) == 0;
}

#endif
