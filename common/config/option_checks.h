/* SPDX-License-Identifier: BSD-2-Clause */
/* Values that are allowed, but unlikely to do what was meant. Each check gives a safe one. */
#ifndef IBPM_CONFIG_OPTION_CHECKS_H
#define IBPM_CONFIG_OPTION_CHECKS_H

#include "common/config/option_notes.h"
#include "common/config/option_table.h"

/* Whether the key is an age at which data is deleted, and `typed` leaves its unit in doubt. */
bool ibpm_age_is_in_doubt(const struct ibpm_key *key, const char *typed, const char *where,
			  struct ibpm_option_notes *notes);

/* Returns the age to use for a tier, given that of the tier before it. */
int64_t ibpm_check_tier(const char *name, int64_t age_ns, bool is_typed, const char *earlier_name,
			int64_t earlier_ns, struct ibpm_option_notes *notes);

/* Returns false if the list has a slip, so that sqlite must be isolated whatever it says. */
bool ibpm_check_isolate(const char *isolate, const char *plugins, struct ibpm_option_notes *notes);

#endif
