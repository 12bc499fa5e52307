/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Alerts: a built-in consumer that posts its findings to all the others. After "UID PRIVILEGED",
 * its commands are "alerts", "mutes", "mute SECONDS NODE..." and "unmute NODE...".
 */
#ifndef IBPM_CONSUMERS_ALERTS_ALERTS_H
#define IBPM_CONSUMERS_ALERTS_ALERTS_H

#include <ibpm/plugin.h>

extern const struct ibpm_plugin ibpm_alerts;

#endif
