/* SPDX-License-Identifier: BSD-2-Clause */
/* The lines of OpenSM's options file that concern ibpm, read by OpenSM's rules. */
#ifndef IBPM_CONFIG_OPENSM_CONF_H
#define IBPM_CONFIG_OPENSM_CONF_H

#include "common/util/base.h"

#define IBPM_OPENSM_LINE_LIMIT 1022

/* OpenSM's own options, from which some of ibpm's take their defaults. */
struct ibpm_opensm_settings {
	bool perfmgr; /* the next four count only with this */
	bool ignore_cas;
	bool redir;
	uint64_t sweep_time_s;
	uint64_t max_outstanding_queries;
	char node_name_map[IBPM_OPENSM_LINE_LIMIT + 1];
};

struct ibpm_opensm_conf {
	struct ibpm_opensm_settings settings;
	uint64_t guid; /* of the port that OpenSM is told to use, or 0 */
	char plugin_names[IBPM_OPENSM_LINE_LIMIT + 1];
	char plugin_options[IBPM_OPENSM_LINE_LIMIT + 1];
};

/* Fails also where OpenSM would not read these lines as they were meant. */
int ibpm_opensm_conf_read(struct ibpm_opensm_conf *conf, const char *path,
			  struct ibpm_error *error);

/*
 * Takes over what an edit of the file has changed. The rest stays as it is, since it may have come
 * from OpenSM's command line.
 */
void ibpm_opensm_settings_follow(struct ibpm_opensm_settings *settings,
				 const struct ibpm_opensm_settings *before,
				 const struct ibpm_opensm_settings *after);

/* Fails if ibpm is not among the names. Otherwise `warning` is empty, or about their order. */
int ibpm_opensm_check_order(const char *plugin_names, struct ibpm_error *warning);

#endif
