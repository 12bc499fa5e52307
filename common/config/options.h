/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm's options: their keys, limits and defaults, and the two ways to write them. */
#ifndef IBPM_CONFIG_OPTIONS_H
#define IBPM_CONFIG_OPTIONS_H

#include <jansson.h>

#include "common/config/opensm_conf.h"
#include "common/config/option_notes.h"
#include "common/config/option_table.h"
#include "common/config/plugin_list.h"

#define IBPM_DAEMON_DEFAULTS "ibpm.clear=never"

/*
 * Where options come from. Later ones override earlier ones: ibpm's defaults, `defaults`, `opensm`,
 * the config file, and `line`. `defaults` and `line` hold words like "ibpm.key=value". Any pointer
 * may be NULL.
 */
struct ibpm_option_source {
	const char *defaults;
	const char *line;
	bool line_is_shared; /* with other plugins of OpenSM */
	const char *file;    /* to be read like a config file, where there is no `line` */
	const char *fault;   /* one that is known beforehand */
	const char *warning; /* likewise */
	uint64_t port_guid;  /* for %g */
	const struct ibpm_opensm_settings *opensm;
	json_t *origins; /* if given, an object that gets where each key's value came from */
	struct ibpm_option_notes *notes; /* if given, gets what is doubtful */
};

/*
 * Returns an object with a string for each key that is set or has a default: times in nanoseconds,
 * sizes in bytes, lists with commas, paths absolute. Nobody changes it afterwards.
 *
 * The first fault goes to `error`, which is otherwise empty. The keys without a fault are still
 * returned, so that a manager can say what is wrong in the right run_dir. NULL if memory runs out.
 */
json_t *ibpm_options_read(const struct ibpm_option_source *source, struct ibpm_error *error);

const char *ibpm_option(const json_t *options, const char *key);
int64_t ibpm_option_number(const json_t *options, const char *key);
bool ibpm_option_is(const json_t *options, const char *key, const char *value);

#endif
