/* SPDX-License-Identifier: BSD-2-Clause */
/* What ibpmd's main thread and the core share. */
#ifndef IBPM_HOSTS_DAEMON_ADAPTER_H
#define IBPM_HOSTS_DAEMON_ADAPTER_H

#include <pthread.h>
#include <stdatomic.h>

#include "perfmgr/hosts/daemon/lid_check.h"
#include "perfmgr/hosts/daemon/route_reader.h"
#include "perfmgr/hosts/daemon/survey.h"
#include "perfmgr/manager/manager.h"

struct ibpm_daemon {
	/* Fixed before the manager starts. */
	struct ibpm_manager *manager;
	struct ibpm_option_source options;
	struct ibpm_port_choice choice;
	bool local;

	_Atomic int64_t discover_interval_ns;
	_Atomic uint64_t m_key;
	atomic_uint max_smps;
	atomic_bool change_suspected;
	atomic_bool reads_routes;
	struct ibpm_route_reader routes;

	pthread_mutex_t lock;
	struct ibpm_error idle; /* why nothing may be sent, or empty */
	struct ibpm_topology_port own_ports[IBPM_MAX_LOCAL_PORTS];
	size_t own_port_count;

	/* The sweeper's thread only. */
	struct ibpm_error idle_copy;
	struct ibpm_lid_check *lid_check;

	uint64_t symptoms; /* watch_snapshot()'s hash of the last snapshot */
};

extern const struct ibpm_adapter_ops ibpm_daemon_ops;

IBPM_PRINTF(2) void ibpm_daemon_log(enum ibpm_severity severity, const char *format, ...);

/* Notes the options that discovery needs. */
void ibpm_daemon_follow_options(struct ibpm_daemon *daemon, const json_t *options);
struct ibpm_survey_request ibpm_daemon_survey_request(const struct ibpm_daemon *daemon);

/* Stops sweeps for this reason, or allows them if it is "". */
void ibpm_daemon_set_idle(struct ibpm_daemon *daemon, const char *reason);
/* With scope=local, each MAD is sent from the port that it asks about. */
void ibpm_daemon_note_own_ports(struct ibpm_daemon *daemon, const struct ibpm_topology *topology);
/* Hands the topology to the manager, which frees it, and allows sweeps. */
void ibpm_daemon_adopt(struct ibpm_daemon *daemon, struct ibpm_topology *topology);

#endif
