/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The store, its files and the sweeper, joined: everything between the transport and a published
 * snapshot. It has no thread of its own and takes its time from the transport.
 */
#ifndef IBPM_MANAGER_COLLECTOR_H
#define IBPM_MANAGER_COLLECTOR_H

#include "perfmgr/diagnostics/diagnostics.h"
#include "perfmgr/persist/saver.h"
#include "perfmgr/persist/state.h"
#include "perfmgr/sweep/sweeper.h"
#include "perfmgr/util/log.h"

struct ibpm_collector_hooks {
	struct ibpm_event_sink sink; /* its context is passed to the other hooks too */
	enum ibpm_lid_owner (*check_lid)(void *context, uint64_t port_guid, uint16_t lid);
	/* Asked many times a second while MADs go out, and before each Set. */
	bool (*may_send)(void *context);
	ibpm_open_transport *open; /* for SMPs and diagnostics */
	/* Needed only with the option `diagnostics`. */
	int (*publish_table)(void *context, const struct ibpm_table_rows *rows);
	/* Optional: called now and then in a long sweep. It may set a new topology. */
	void (*follow_topology)(void *context);
	/* Optional: the snapshot that consumers were last given, or NULL. */
	const struct ibpm_snapshot *(*last_shown)(void *context);
	/* Optional: whether a consumer has not yet finished with some link events. */
	bool (*link_events_wait)(void *context);
	/* Optional: hands consumers a new topology, with the readings that they already have. */
	void (*show_topology)(void *context, const struct ibpm_snapshot *snapshot);
};

/* Others may read these; only collector.c changes them. */
struct ibpm_collector {
	struct ibpm_log *log;
	struct ibpm_collector_hooks hooks;
	struct ibpm_store store;
	struct ibpm_state *state;
	struct ibpm_engine engine;
	struct ibpm_smps smps;
	struct ibpm_transport *transport; /* of the sweeper's channel */
	struct ibpm_sweeper *sweeper;
	struct ibpm_diagnostics *diagnostics;
	struct ibpm_sweep_settings settings;
	struct ibpm_sweep_result last;
	struct ibpm_phases phases; /* of the last sweep */
	int64_t topology_ns;	   /* spent on topologies since then */
	int64_t preparing_ns;	   /* and on preparing the next sweep */
	int64_t copy_ns;	   /* spent on copying the store before this sweep */
	struct ibpm_error file_fault;
	struct ibpm_error send_fault; /* why ports were missed, if the cause is on this host */
	struct ibpm_error diagnostics_fault;
	struct ibpm_error set_aside; /* the last damaged file */
	struct ibpm_saver_folders saver;
	const char *why_new_epoch; /* set while one is due */
	uint32_t overruns;
	bool with_port0;
	bool has_swept; /* since the totals were restored */
	bool topology_unshown;
	bool configured; /* the sweeper knows the store's ports and the settings */
};

int ibpm_collector_init(struct ibpm_collector *collector, struct ibpm_log *log,
			const struct ibpm_collector_hooks *hooks);
/* Saves nothing, like kill -9; call ibpm_collector_close_files first for a clean stop. */
void ibpm_collector_release(struct ibpm_collector *collector);

/* With `restore`, loads the totals that are saved in those folders. */
int ibpm_collector_open_files(struct ibpm_collector *collector, const char *run_dir,
			      const char *state_dir, bool restore, struct ibpm_error *error);
/* Writes the totals a last time, for a clean stop. The folders stay locked. */
void ibpm_collector_save(struct ibpm_collector *collector);
void ibpm_collector_close_files(struct ibpm_collector *collector);

/* The collector owns the transport, even on failure. NULL closes every channel of the engine. */
int ibpm_collector_set_transport(struct ibpm_collector *collector,
				 struct ibpm_transport *transport);
void ibpm_collector_set_options(struct ibpm_collector *collector, const json_t *options);
void ibpm_collector_set_interval(struct ibpm_collector *collector, int64_t interval_ns);
int ibpm_collector_set_fabric(struct ibpm_collector *collector, const char *name,
			      struct ibpm_error *error);
int ibpm_collector_set_topology(struct ibpm_collector *collector,
				const struct ibpm_topology *topology,
				const struct ibpm_name_map *names, struct ibpm_error *error);

/* Publishes the topology if it has changed, without waiting for a sweep. */
void ibpm_collector_show_topology(struct ibpm_collector *collector);
/* Begins a new epoch after another SM was master, unless this epoch has no reading yet. */
void ibpm_collector_break_epoch(struct ibpm_collector *collector, const char *why);

/* The next four need open files and a transport. */

/* Fails if no sweep can be made. The others call this themselves. */
int ibpm_collector_configure(struct ibpm_collector *collector, struct ibpm_error *error);

/*
 * Sweeps, and writes the snapshot file. Returns 1 if consumers may see the sweep, 0 if it was
 * called off, and -1 on failure.
 */
int ibpm_collector_sweep(struct ibpm_collector *collector, bool thorough, struct ibpm_error *error);
/* Reads the `wanted` ports, and publishes nothing. Returns 1, 0 if it was called off, or -1. */
int ibpm_collector_read(struct ibpm_collector *collector, const bool *wanted,
			struct ibpm_error *error);
/* Does the work between sweeps, until until_ns at the latest. Returns the time of the next work. */
int64_t ibpm_collector_work(struct ibpm_collector *collector, int64_t until_ns);

/* Drops the sweeper's remaining work, and waits until no MAD is in flight. */
void ibpm_collector_drain(struct ibpm_collector *collector);

#endif
