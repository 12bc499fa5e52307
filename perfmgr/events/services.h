/* SPDX-License-Identifier: BSD-2-Clause */
/* What a plugin may ask of the manager. */
#ifndef IBPM_EVENTS_SERVICES_H
#define IBPM_EVENTS_SERVICES_H

#include <ibpm/plugin.h>

/* A consumer starts with a copy of these services, and passes it to its plugin's `open`. */
extern const struct ibpm_host ibpm_services;

#endif
