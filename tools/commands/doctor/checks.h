/* SPDX-License-Identifier: BSD-2-Clause */
/* The checks of `ibpm doctor`. None of them writes a file or sends a MAD. */
#ifndef IBPM_COMMANDS_DOCTOR_CHECKS_H
#define IBPM_COMMANDS_DOCTOR_CHECKS_H

#include <jansson.h>

#include "tools/cli/cli.h"
#include "tools/commands/doctor/findings.h"
#include "tools/commands/doctor/process.h"

/* Checks the status that a running manager reported. */
void ibpm_doctor_status(struct ibpm_findings *findings, const json_t *status);
/* Finds why no manager answers, from options files and running processes. */
void ibpm_doctor_absence(struct ibpm_findings *findings, const struct ibpm_cli *cli);
/* Whether OpenSM, running or not, finds the plugin and accepts its version. */
void ibpm_doctor_loader(struct ibpm_findings *findings, const struct ibpm_process *opensm);
/* Whether `user` could write in the folder, or create it. */
void ibpm_doctor_folder(struct ibpm_findings *findings, const char *key, const char *folder,
			uid_t user);
/* Whether there is room for the path, which need not exist. */
void ibpm_doctor_disk(struct ibpm_findings *findings, const char *path);
/* Whether another tool clears counters. */
void ibpm_doctor_clearing(struct ibpm_findings *findings, const struct ibpm_cli *cli);
/* Whether any counter is stuck. */
void ibpm_doctor_stuck(struct ibpm_findings *findings, const struct ibpm_cli *cli);

#endif
