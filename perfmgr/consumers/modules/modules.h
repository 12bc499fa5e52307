/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The built-in consumer that announces replaced cables. It keeps each port's last serial number in
 * state_dir, so that a cable that was replaced while the manager was away is noticed too.
 */
#ifndef IBPM_CONSUMERS_MODULES_MODULES_H
#define IBPM_CONSUMERS_MODULES_MODULES_H

#include <ibpm/plugin.h>

extern const struct ibpm_plugin ibpm_modules;

#endif
