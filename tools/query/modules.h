/* SPDX-License-Identifier: BSD-2-Clause */
/* A port's modules and diagnostics, as of some time. Call these within a transaction. */
#ifndef IBPM_QUERY_MODULES_H
#define IBPM_QUERY_MODULES_H

#include "tools/analysis/advice.h"
#include "tools/query/database.h"

/* Fills in the port's last reading. False if there is none. */
bool ibpm_find_reading(struct ibpm_db *db, int64_t port, int64_t time_ns,
		       struct ibpm_diagnostics_row *row);

/* Fills in the end's three stays. Faults are counted only if there is more than the present one. */
void ibpm_find_stays(struct ibpm_db *db, const struct ibpm_cable_facts *cable, int64_t port,
		     struct ibpm_end_facts *end);

#endif
