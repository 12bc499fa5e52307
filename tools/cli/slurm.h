/* SPDX-License-Identifier: BSD-2-Clause */
/* Asks Slurm's accounting where and when a job ran. */
#ifndef IBPM_CLI_SLURM_H
#define IBPM_CLI_SLURM_H

#include "tools/input/times.h"

struct ibpm_slurm_job {
	char *hosts;	       /* a host list, which the caller frees */
	struct ibpm_span span; /* it has no end while the job runs */
};

/* Runs sacct. The parts of a heterogeneous job count as one. Exits on failure. */
struct ibpm_slurm_job ibpm_ask_slurm(const char *id);

#endif
