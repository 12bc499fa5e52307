/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The built-in consumer "shared_dir", the only code that touches that folder. A network file
 * system may hang just when a switch dies, and the incidents must not wait for it.
 *
 *   master:   state_dir ---> shared_dir
 *   standby:                 shared_dir ---> state_dir/shared
 *
 * The incidents read only the two local folders, and take the one that was saved last. Its
 * context is the manager's struct ibpm_sharing.
 */
#ifndef IBPM_CONSUMERS_INCIDENTS_SHARING_H
#define IBPM_CONSUMERS_INCIDENTS_SHARING_H

#include <ibpm/plugin.h>

extern const struct ibpm_plugin ibpm_sharer;

#endif
