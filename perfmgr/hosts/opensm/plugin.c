/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The entry points that OpenSM calls. report() runs on several of OpenSM's threads, some of which
 * hold its lock, so it never waits.
 */
#include "perfmgr/hosts/opensm/adapter.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/util/text.h"
#include "perfmgr/hosts/opensm/subnet.h"
#include "perfmgr/hosts/opensm/traps.h"

/* A new subnet brings a trap for each port, and a bad cable a steady stream. */
#define TRAP_BURST 1000
#define TRAP_PERIOD_NS (100 * IBPM_MS)
#define NAMES_IN_DOUBT_NS (3 * IBPM_SECOND)

IBPM_EXPORT extern osm_event_plugin_t osm_event_plugin;

/* Beside this library, so that an installation works wherever it is unpacked. */
static void find_plugin_dir(char *folder, size_t size)
{
	char path[PATH_MAX];
	Dl_info info;

	if (dladdr(&ibpm_opensm_ops, &info) && realpath(info.dli_fname, path)) {
		snprintf(folder, size, "%s/ibpm", dirname(path));
		if (access(folder, F_OK) == 0)
			return;
	}
	snprintf(folder, size, "%s", IBPM_PLUGIN_DIR);
}

/* Starts nothing: if the rest of OpenSM's start fails, it never calls delete. */
static void *create(osm_opensm_t *osm)
{
	struct ibpm_opensm *adapter = calloc(1, sizeof(*adapter));
	struct ibpm_error warning;
	char plugin_dir[PATH_MAX];

	if (adapter) {
		adapter->osm = adapter->console.osm = osm;
		adapter->builtin.perfmgr = &osm->perfmgr;
		adapter->announced_state = IB_SMINFO_STATE_DISCOVERING;
		pthread_mutex_init(&adapter->trap_lock, NULL);
		adapter->has_console = osm->subn.opt.console &&
				       strcmp(osm->subn.opt.console, OSM_DISABLE_CONSOLE) != 0;
		adapter->settings = ibpm_builtin_settings(&osm->subn.opt);
		/* So that a reload can tell which of OpenSM's settings were edited. */
		if (osm->subn.opt.config_file)
			ibpm_opensm_conf_read(&adapter->conf, osm->subn.opt.config_file, &warning);
		find_plugin_dir(plugin_dir, sizeof(plugin_dir));
		adapter->manager = ibpm_manager_create(&ibpm_opensm_ops, adapter, plugin_dir);
	}
	if (!adapter || !adapter->manager) {
		osm_log(&osm->log, OSM_LOG_ERROR, "ibpm: out of memory\n");
		free(adapter);
		return NULL;
	}
	if (ibpm_opensm_check_order(osm->subn.opt.event_plugin_name, &warning) == 0 &&
	    *warning.text)
		ibpm_opensm_ops.log(adapter, IBPM_WARNING, warning.text);
	return adapter;
}

/* OpenSM unloads in list order, so only the plugins after us outlive our threads. */
static void list_relays(struct ibpm_opensm *adapter)
{
	const cl_qlist_t *list = &adapter->osm->plugin_list;
	bool after_us = false;

	for (cl_list_item_t *item = cl_qlist_head(list); item != cl_qlist_end(list);
	     item = cl_qlist_next(item)) {
		osm_epi_plugin_t *plugin = (osm_epi_plugin_t *)item;

		if (plugin->impl == &osm_event_plugin)
			after_us = after_us || plugin->plugin_data == adapter;
		else if (after_us && plugin->impl->report && adapter->relay_count < IBPM_MAX_RELAYS)
			adapter->relays[adapter->relay_count++].plugin = plugin;
	}
}

static void start(struct ibpm_opensm *adapter)
{
	const json_t *options = ibpm_manager_options(adapter->manager);

	adapter->routes.is_wanted = !options || !ibpm_option_is(options, "routes", "off");
	adapter->relay_count = 0;
	list_relays(adapter);
	/* PerfMgr's first sweep cannot have begun yet, because this thread would run it. */
	if (options)
		ibpm_builtin_stop_sweeps(&adapter->builtin);
	adapter->started = ibpm_manager_start(adapter->manager) == 0;
}

static void post(struct ibpm_opensm *adapter, enum ibpm_event_type type, const char *message)
{
	struct ibpm_event event = ibpm_event_make(type, IBPM_INFO);

	ibpm_event_say(&event, "%s", message);
	ibpm_manager_post(adapter->manager, &event);
}

static void hand_over_topology(struct ibpm_opensm *adapter, int64_t seen_ns)
{
	struct ibpm_topology *topology = ibpm_subnet_copy(adapter->osm);

	if (!topology) {
		ibpm_opensm_ops.log(adapter, IBPM_ERROR,
				    "out of memory for the topology; the last one stays in use");
		return;
	}
	topology->generation = adapter->generation;
	topology->time_ns = seen_ns;
	adapter->subnet_is_up = true;
	ibpm_manager_offer_topology(adapter->manager, topology);
}

/* The next whole topology comes only after routing, which is too late for a dead switch. */
static void hand_over_losses(struct ibpm_opensm *adapter)
{
	struct ibpm_topology *loss =
		adapter->subnet_is_up ? ibpm_subnet_losses(adapter->osm) : NULL;

	if (!loss)
		return;
	loss->time_ns = adapter->discovered_ns;
	ibpm_manager_offer_topology(adapter->manager, loss);
}

static void hand_over_routes(struct ibpm_opensm *adapter)
{
	struct ibpm_error error;

	if (ibpm_opensm_routes_take(&adapter->routes, adapter->osm, adapter->manager, &error) < 0)
		ibpm_opensm_ops.log(adapter, IBPM_WARNING, error.text);
}

static void report_trap(struct ibpm_opensm *adapter, const ib_mad_notice_attr_t *notice)
{
	struct ibpm_trap trap = ibpm_trap_of(notice);
	int64_t now = ibpm_mono_ns();
	bool allowed;

	if (trap.event.value == IBPM_TRAP_LOCAL_CHANGE)
		adapter->names_in_doubt_until_ns = now + NAMES_IN_DOUBT_NS;
	pthread_mutex_lock(&adapter->trap_lock);
	allowed = ibpm_throttle_allows(&adapter->traps, now, TRAP_PERIOD_NS, TRAP_BURST);
	if (allowed && adapter->traps.held_back) {
		ibpm_event_say(&trap.event, " (%u traps before this are not listed)",
			       adapter->traps.held_back);
		adapter->traps.held_back = 0;
	}
	pthread_mutex_unlock(&adapter->trap_lock);
	if (allowed)
		ibpm_manager_post_trap(adapter->manager, &trap);
}

static void report(void *context, osm_epi_event_id_t id, void *data)
{
	struct ibpm_opensm *adapter = context;

	switch (id) {
	case OSM_EVENT_ID_TRAP:
		report_trap(adapter, data);
		break;
	case OSM_EVENT_ID_HEAVY_SWEEP_START:
		adapter->generation++;
		if (adapter->osm->subn.coming_out_of_standby && !adapter->subnet_is_up)
			ibpm_manager_lost_fabric(adapter->manager);
		post(adapter, IBPM_EVENT_SM_SWEEP_START, "OpenSM began a heavy sweep");
		if (!adapter->started)
			start(adapter);
		break;
	case OSM_EVENT_ID_HEAVY_SWEEP_DONE:
		/* It comes after discovery, and before the routing that may take minutes. */
		adapter->discovered_ns = ibpm_wall_ns();
		post(adapter, IBPM_EVENT_SM_SWEEP_DONE, "OpenSM finished a heavy sweep");
		hand_over_losses(adapter);
		break;
	case OSM_EVENT_ID_LFT_CHANGE:
		adapter->routes.has_changed = true;
		break;
	case OSM_EVENT_ID_UCAST_ROUTING_DONE:
		hand_over_routes(adapter);
		post(adapter, IBPM_EVENT_ROUTING_DONE, "OpenSM finished unicast routing");
		/* No SUBNET_UP follows a reroute, which may change the paths' SLs. */
		if ((uintptr_t)data == UCAST_ROUTING_REROUTE && adapter->subnet_is_up)
			hand_over_topology(adapter, ibpm_wall_ns());
		break;
	case OSM_EVENT_ID_SUBNET_UP:
		post(adapter, IBPM_EVENT_SUBNET_UP, "the subnet is up");
		hand_over_topology(adapter, adapter->discovered_ns);
		break;
	case OSM_EVENT_ID_STATE_CHANGE:
		ibpm_opensm_observe(adapter);
		break;
	default:
		break;
	}
}

static void delete (void *context)
{
	struct ibpm_opensm *adapter = context;

	if (ibpm_manager_destroy(adapter->manager)) {
		free(adapter);
		return;
	}
	/*
	 * A thread is still running. Take any plugin that it is calling off OpenSM's list, so that
	 * OpenSM does not unload it. This library is linked so that it is never unloaded.
	 */
	for (size_t i = 0; i < adapter->relay_count; i++)
		if (adapter->relays[i].inside)
			cl_qlist_remove_item(&adapter->osm->plugin_list,
					     &adapter->relays[i].plugin->list);
}

osm_event_plugin_t osm_event_plugin = { OSM_VERSION, create, delete, report };
