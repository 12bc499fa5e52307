/* SPDX-License-Identifier: BSD-2-Clause */
/* The lines of OpenSM's options file that concern ibpm, read by OpenSM's rules. */
#ifndef IBPM_CONFIG_OPENSM_CONF_H
#define IBPM_CONFIG_OPENSM_CONF_H

#include "common/util/base.h"

#define IBPM_OPENSM_LINE_LIMIT 1022
#define IBPM_OPENSM_TIMEOUT_MS 200 /* its default */

/* OpenSM's own options, from which some of ibpm's take their defaults. */
struct ibpm_opensm_settings {
	bool perfmgr; /* the next four apply only if this is true */
	bool ignore_cas;
	bool redir;
	uint64_t sweep_time_s;
	uint64_t max_outstanding_queries;
	uint64_t transaction_timeout_ms;
	char node_name_map[IBPM_OPENSM_LINE_LIMIT + 1];
};

struct ibpm_opensm_conf {
	struct ibpm_opensm_settings settings;
	uint64_t guid; /* of the port that OpenSM is told to use, or 0 */
	char plugin_names[IBPM_OPENSM_LINE_LIMIT + 1];
	char plugin_options[IBPM_OPENSM_LINE_LIMIT + 1];
	struct ibpm_error misread; /* why OpenSM loses some of an event_plugin line; or empty */
	struct ibpm_error warning; /* of what OpenSM ignores, though it may be meant for ibpm */
};

/* Also fails if it sets `misread`. */
int ibpm_opensm_conf_read(struct ibpm_opensm_conf *conf, const char *path,
			  struct ibpm_error *error);

/*
 * Copies into `settings` each field that differs between `before` and `after`, two readings of the
 * file. The other fields stay as they are, since they may have come from OpenSM's command line.
 */
void ibpm_opensm_settings_follow(struct ibpm_opensm_settings *settings,
				 const struct ibpm_opensm_settings *before,
				 const struct ibpm_opensm_settings *after);

/*
 * Fails if ibpm is not among the names. Otherwise `warning` is empty, or says that other plugins
 * are listed before ibpm.
 */
int ibpm_opensm_check_order(const char *plugin_names, struct ibpm_error *warning);
bool ibpm_opensm_has_other_plugins(const char *plugin_names);

#endif
