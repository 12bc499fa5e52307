/* SPDX-License-Identifier: BSD-2-Clause */
/* The metrics about the manager itself, which are in every scrape. */
#ifndef IBPM_PROMETHEUS_HEALTH_H
#define IBPM_PROMETHEUS_HEALTH_H

#include "latest.h"
#include "text.h"

void ibpm_put_health(struct text *text, const struct view *view);

#endif
