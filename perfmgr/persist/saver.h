/* SPDX-License-Identifier: BSD-2-Clause */
/* A built-in consumer that copies the totals to state_dir, away from the sweeper's thread. */
#ifndef IBPM_PERSIST_SAVER_H
#define IBPM_PERSIST_SAVER_H

#include <ibpm/plugin.h>

extern const struct ibpm_plugin ibpm_saver;

#endif
