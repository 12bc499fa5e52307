/* SPDX-License-Identifier: BSD-2-Clause */
/* Writes the samples that one port has in one family of metrics, which may be none. */
#ifndef IBPM_PROMETHEUS_SAMPLES_H
#define IBPM_PROMETHEUS_SAMPLES_H

#include "rows.h"
#include "text.h"

struct family;

typedef void sample_fn(struct text *text, const struct family *family,
		       const struct ibpm_snapshot *snapshot, const struct row *row);

struct family {
	char name[96];
	size_t name_length;
	const char *metric_type;
	const char *help;
	sample_fn *write;
	unsigned node_type; /* 0 for all node types */
	unsigned counter;
	size_t offset; /* of a measurement, in struct ibpm_diagnostics_row */
};

sample_fn ibpm_sample_total, ibpm_sample_epoch, ibpm_sample_lower_bounds, ibpm_sample_stale,
	ibpm_sample_node_info, ibpm_sample_node_up, ibpm_sample_uplink, ibpm_sample_port_info,
	ibpm_sample_host_info, ibpm_sample_state, ibpm_sample_rate, ibpm_sample_raw_rate,
	ibpm_sample_degraded, ibpm_sample_measurement, ibpm_sample_module_info,
	ibpm_sample_last_drop, ibpm_sample_diagnostics_status, ibpm_sample_diagnostics_time;

#endif
