/* SPDX-License-Identifier: BSD-2-Clause */
/* A built-in consumer that keeps each state table as a file in run_dir, for readers. */
#ifndef IBPM_PERSIST_TABLE_FILES_H
#define IBPM_PERSIST_TABLE_FILES_H

#include <ibpm/plugin.h>

extern const struct ibpm_plugin ibpm_table_files;

#endif
