/* SPDX-License-Identifier: BSD-2-Clause */
/* Checks the files and users that options name. Looking them up may be slow. */
#ifndef IBPM_CONFIG_OPTION_FILES_H
#define IBPM_CONFIG_OPTION_FILES_H

#include "common/config/options.h"

/* With `before`, which may be NULL, only what differs from those options is checked. */
void ibpm_check_option_files(const json_t *options, const json_t *before, const char *plugin_dir,
			     struct ibpm_option_notes *notes);

#endif
