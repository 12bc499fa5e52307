/* SPDX-License-Identifier: BSD-2-Clause */
/* What each key allows. */
#ifndef IBPM_CONFIG_OPTION_TABLE_H
#define IBPM_CONFIG_OPTION_TABLE_H

#include "common/util/base.h"

#define IBPM_VALUE_SIZE 1024
#define IBPM_DEFAULT_RUN_DIR "/run/ibpm"
#define IBPM_MAX_TIMEOUT_NS (2 * IBPM_SECOND)
#define IBPM_MAX_OUTSTANDING 256

struct ibpm_key;

/* Writes the value's normal form into IBPM_VALUE_SIZE bytes at `to`; false if it is not allowed. */
typedef bool ibpm_normalise_fn(const struct ibpm_key *key, const char *value, uint64_t port_guid,
			       char *to);

struct ibpm_key {
	const char *name;
	const char *fallback;
	ibpm_normalise_fn *normalise;
	const char *allowed;
	int64_t least;
	int64_t most;
};

/* Ends with a NULL name. */
extern const struct ibpm_key ibpm_keys[];

/* In any case. NULL if there is none. */
const struct ibpm_key *ibpm_key_find(const char *name);

/* What was typed, for a message. An m_key is a secret even if it, or its name, is mistyped. */
const char *ibpm_option_shown(const char *key, const char *typed);
/* Turns a normalised value back into what a user would type. `to` has IBPM_VALUE_SIZE bytes. */
void ibpm_option_show(const char *name, const char *value, char *to);

#endif
