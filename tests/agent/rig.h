/* SPDX-License-Identifier: BSD-2-Clause */
/* Joins the agent to a collector with files of its own, and plays the manager's part. */
#ifndef AGENT_RIG_H
#define AGENT_RIG_H

#include "perfmgr/manager/collector.h"
#include "tests/agent/smps.h"

struct rig {
	struct agent agent;
	struct smp_agent smps;
	struct smp_agent vendor; /* needs a script */
	unsigned vendor_opens;
	struct ibpm_state_table *table; /* the last that was published */
	struct ibpm_collector collector;
	struct ibpm_log log;
	const char *options; /* such as "ibpm.clear=never"; the interval is 1 s unless set here */
	bool running;
	bool demoted;
	bool lids_unknown;
	/* If set, it is asked in place of the agent's own table of LIDs. */
	enum ibpm_lid_owner (*check_lid)(uint64_t port_guid, uint16_t lid);
	int64_t due_ns;
	bool topology_is_new;		  /* a sweep under way takes it up */
	struct ibpm_snapshot *last_shown; /* the test's own copy, which the rig frees */
	char folder[200];
	char run_dir[256];
	char state_dir[256];
	unsigned events[IBPM_EVENT_TYPE_COUNT];
	struct ibpm_event last_events[IBPM_EVENT_TYPE_COUNT];
	char logged[4096];
};

/* All of these abort if the rig itself fails. */
struct rig *rig_create(unsigned last_lid);
void rig_destroy(struct rig *rig);

/* Takes up any saved totals. */
void rig_start(struct rig *rig);
/* Unless `clean`, like kill -9. */
void rig_stop(struct rig *rig, bool clean);
/* Applies `options`, as a reload does. */
void rig_reload(struct rig *rig);
void rig_update_topology(struct rig *rig);
void rig_empty_folder(const char *folder);

/* Starts if need be, works until a sweep is due, and sweeps. False if nothing was published. */
bool rig_sweep(struct rig *rig);
void rig_sweeps(struct rig *rig, unsigned count);

const struct ibpm_record *rig_record(const struct rig *rig, const struct device *device,
				     unsigned number);

#endif
