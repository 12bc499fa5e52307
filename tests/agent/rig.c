/* SPDX-License-Identifier: BSD-2-Clause */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/agent/rig.h"

static void require(bool condition, const char *what)
{
	if (condition)
		return;
	fprintf(stderr, "rig: %s\n", what);
	abort();
}

static void post(void *context, const struct ibpm_event *event)
{
	struct rig *rig = context;

	rig->events[event->type]++;
	rig->last_events[event->type] = *event;
}

static void write_log(void *context, __attribute__((unused)) enum ibpm_severity severity,
		      const char *text)
{
	struct rig *rig = context;
	size_t used = strlen(rig->logged);

	snprintf(rig->logged + used, sizeof(rig->logged) - used, "%s\n", text);
}

/* A dead process takes no reading, and so writes nothing to its files. */
static enum ibpm_lid_owner check_lid(void *context, uint64_t port_guid, uint16_t lid)
{
	const struct rig *rig = context;
	const struct device *owner = rig->agent.by_lid[lid];

	if (rig->check_lid)
		return rig->check_lid(port_guid, lid);
	if (rig->agent.dead || !owner || device_port_guid(owner) != port_guid)
		return IBPM_LID_MOVED;
	return rig->lids_unknown ? IBPM_LID_UNKNOWN : IBPM_LID_SAME;
}

static bool may_send(void *context)
{
	const struct rig *rig = context;

	return !rig->demoted && !rig->agent.dead;
}

static struct ibpm_transport *open_transport(void *context, enum ibpm_mad_class class,
					     __attribute__((unused)) struct ibpm_error *error)
{
	struct rig *rig = context;

	rig->vendor_opens += class == IBPM_VENDOR_CLASS;
	return class == IBPM_VENDOR_CLASS ? &rig->vendor.transport : &rig->smps.transport;
}

static int publish_table(void *context, const struct ibpm_table_rows *rows)
{
	struct rig *rig = context;

	free(rig->table);
	rig->table = agent_allocate(1, ibpm_state_table_size(rows));
	ibpm_state_table_encode(rig->table, rows);
	return 0;
}

struct rig *rig_create(unsigned last_lid)
{
	struct rig *rig = agent_allocate(1, sizeof(*rig));
	const char *temporary = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : getenv("TMPDIR");

	agent_init(&rig->agent, last_lid);
	smp_agent_init(&rig->smps, &rig->agent);
	smp_agent_init(&rig->vendor, &rig->agent);
	rig->log = (struct ibpm_log){ PTHREAD_MUTEX_INITIALIZER, write_log, rig };
	snprintf(rig->folder, sizeof(rig->folder), "%s/ibpm-rig-XXXXXX",
		 temporary ? temporary : "/tmp");
	require(mkdtemp(rig->folder), "cannot make a folder");
	snprintf(rig->run_dir, sizeof(rig->run_dir), "%s/run", rig->folder);
	snprintf(rig->state_dir, sizeof(rig->state_dir), "%s/state", rig->folder);
	require(mkdir(rig->run_dir, 0700) == 0, "cannot make run_dir");
	return rig;
}

void rig_empty_folder(const char *folder)
{
	DIR *entries = opendir(folder);
	const struct dirent *entry;

	if (!entries)
		return;
	/* cppcheck-suppress readdirCalled */
	while ((entry = readdir(entries)))
		if (entry->d_name[0] != '.')
			unlinkat(dirfd(entries), entry->d_name, 0);
	closedir(entries);
}

void rig_destroy(struct rig *rig)
{
	const char *folders[] = { rig->run_dir, rig->state_dir, rig->folder };

	rig_stop(rig, false);
	for (size_t i = 0; i < IBPM_COUNT(folders); i++) {
		rig_empty_folder(folders[i]);
		rmdir(folders[i]);
	}
	agent_release(&rig->agent);
	free(rig->last_shown);
	free(rig->table);
	free(rig);
}

void rig_update_topology(struct rig *rig)
{
	struct ibpm_topology *topology = agent_topology(&rig->agent);
	struct ibpm_error error;

	topology->m_key = rig->smps.m_key;
	require(ibpm_collector_set_topology(&rig->collector, topology, NULL, &error) == 0,
		error.text);
	ibpm_topology_destroy(topology);
}

static void follow_topology(void *context)
{
	struct rig *rig = context;

	if (!rig->topology_is_new)
		return;
	rig->topology_is_new = false;
	rig_update_topology(rig);
	ibpm_collector_show_topology(&rig->collector);
}

static const struct ibpm_snapshot *last_shown(void *context)
{
	return ((const struct rig *)context)->last_shown;
}

void rig_reload(struct rig *rig)
{
	const struct ibpm_option_source source = { .defaults = "ibpm.interval=1s",
						   .line = rig->options };
	struct ibpm_error error = { "" };
	json_t *options = ibpm_options_read(&source, &error);

	require(options && !error.text[0], error.text);
	ibpm_collector_set_options(&rig->collector, options);
	json_decref(options);
}

void rig_start(struct rig *rig)
{
	const struct ibpm_collector_hooks hooks = { .sink = { post, rig },
						    .check_lid = check_lid,
						    .may_send = may_send,
						    .open = open_transport,
						    .publish_table = publish_table,
						    .follow_topology = follow_topology,
						    .last_shown = last_shown };
	struct ibpm_collector *collector = &rig->collector;
	struct ibpm_error error = { "" };

	require(ibpm_collector_init(collector, &rig->log, &hooks) == 0, "out of memory");
	rig_reload(rig);
	require(!ibpm_collector_open_files(collector, rig->run_dir, rig->state_dir, true, &error),
		error.text);
	require(!ibpm_collector_set_transport(collector, &rig->agent.transport), "out of memory");
	rig_update_topology(rig);
	rig->running = true;
}

void rig_stop(struct rig *rig, bool clean)
{
	if (!rig->running)
		return;
	if (clean)
		ibpm_collector_save(&rig->collector);
	rig->agent.dead = true;
	ibpm_collector_release(&rig->collector);
	rig->running = false;
}

bool rig_sweep(struct rig *rig)
{
	struct agent *agent = &rig->agent;
	struct ibpm_error error;

	if (!rig->running)
		rig_start(rig);
	while (agent->now_ns < rig->due_ns && !agent->dead) {
		int64_t next_ns = ibpm_collector_work(&rig->collector, rig->due_ns);

		agent->now_ns = IBPM_MAX(agent->now_ns, IBPM_MIN(next_ns, rig->due_ns));
	}
	rig->due_ns = agent->now_ns + rig->collector.settings.interval_ns;
	if (ibpm_collector_sweep(&rig->collector, false, &error) > 0)
		return true;
	if (agent->dead)
		rig_stop(rig, false);
	return false;
}

void rig_sweeps(struct rig *rig, unsigned count)
{
	while (count--)
		require(rig_sweep(rig), "a sweep was not published");
}

const struct ibpm_record *rig_record(const struct rig *rig, const struct device *device,
				     unsigned number)
{
	uint32_t index = ibpm_snapshot_find(rig->collector.store.now, device->guid, number);

	require(index != IBPM_NO_PORT, "no such port");
	return &rig->collector.store.records[index];
}
