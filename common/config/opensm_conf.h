/* SPDX-License-Identifier: BSD-2-Clause */
/* The two lines of OpenSM's options file that concern ibpm, read by OpenSM's rules. */
#ifndef IBPM_CONFIG_OPENSM_CONF_H
#define IBPM_CONFIG_OPENSM_CONF_H

#include "common/util/base.h"

#define IBPM_OPENSM_LINE_LIMIT 1022

struct ibpm_opensm_conf {
	char plugin_names[IBPM_OPENSM_LINE_LIMIT + 1];
	char plugin_options[IBPM_OPENSM_LINE_LIMIT + 1];
};

/* Fails also where OpenSM would not read these lines as they were meant. */
int ibpm_opensm_conf_read(struct ibpm_opensm_conf *conf, const char *path,
			  struct ibpm_error *error);

/* Fails if ibpm is not among the names. Otherwise `warning` is empty, or about their order. */
int ibpm_opensm_check_order(const char *plugin_names, struct ibpm_error *warning);

#endif
