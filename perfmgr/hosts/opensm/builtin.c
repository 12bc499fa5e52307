/* SPDX-License-Identifier: BSD-2-Clause */
#include "perfmgr/hosts/opensm/builtin.h"

#include <stdlib.h>

struct ibpm_opensm_settings ibpm_builtin_settings(const osm_subn_opt_t *options)
{
	struct ibpm_opensm_settings settings = {
		.perfmgr = options->perfmgr,
		.ignore_cas = options->perfmgr_ignore_cas,
		.redir = options->perfmgr_redir,
		.sweep_time_s = options->perfmgr_sweep_time_s,
		.max_outstanding_queries = options->perfmgr_max_outstanding_queries,
		.transaction_timeout_ms = options->transaction_timeout,
	};

	if (options->node_name_map_name)
		snprintf(settings.node_name_map, sizeof(settings.node_name_map), "%s",
			 options->node_name_map_name);
	return settings;
}

/* Marks PerfMgr's sweep as active for ever. It never starts a sweep while one is active. */
bool ibpm_builtin_stop_sweeps(struct ibpm_builtin *builtin)
{
	osm_perfmgr_t *perfmgr = builtin->perfmgr;

	if (builtin->stopped)
		return true;
	cl_spinlock_acquire(&perfmgr->lock);
	if (perfmgr->sweep_state == PERFMGR_SWEEP_SLEEP) {
		perfmgr->sweep_state = PERFMGR_SWEEP_ACTIVE;
		builtin->stopped = true;
	}
	cl_spinlock_release(&perfmgr->lock);
	return builtin->stopped;
}

void ibpm_builtin_sync(struct ibpm_builtin *builtin, struct ibpm_controls *controls)
{
	osm_perfmgr_t *perfmgr = builtin->perfmgr;
	osm_perfmgr_state_t state = IBPM_PEEK(perfmgr->state);
	uint16_t seconds = IBPM_PEEK(perfmgr->sweep_time_s);
	bool first = !builtin->shown_seconds;

	if (!builtin->stopped || osm_exit_flag)
		return;
	if (!first && state != builtin->shown_state)
		controls->paused = state != PERFMGR_STATE_ENABLED;
	if (!first && seconds && seconds != builtin->shown_seconds)
		controls->interval_ns = seconds * IBPM_SECOND;
	/* `perfmgr enable` starts PerfMgr's timer, which would only log skipped sweeps. */
	if (first || state != builtin->shown_state)
		cl_timer_stop(&perfmgr->sweep_timer);

	builtin->shown_state = controls->paused ? PERFMGR_STATE_DISABLE : PERFMGR_STATE_ENABLED;
	builtin->shown_seconds = (uint16_t)IBPM_MIN(
		(controls->interval_ns + IBPM_SECOND - 1) / IBPM_SECOND, UINT16_MAX);
	/* Write only what differs, so that a command typed just now is not overwritten. */
	if (state != builtin->shown_state)
		perfmgr->state = builtin->shown_state;
	if (seconds != builtin->shown_seconds)
		perfmgr->sweep_time_s = builtin->shown_seconds;
}
