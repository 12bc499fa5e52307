/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The built-in consumer that decides what is wrong: it raises alerts, groups them and the states
 * of links into incidents, and publishes those. `ibpm status` lists it as "alerts". Its context is
 * the manager's struct ibpm_requests. commands.c lists its commands.
 */
#ifndef IBPM_CONSUMERS_INCIDENTS_INCIDENTS_H
#define IBPM_CONSUMERS_INCIDENTS_INCIDENTS_H

#include <ibpm/plugin.h>

/* The options that it needs beside its own. */
#define IBPM_INCIDENT_OPTIONS "baseline,shared_dir,clear,scope"

extern const struct ibpm_plugin ibpm_incidents;

#endif
