/* SPDX-License-Identifier: BSD-2-Clause */
/* OpenSM's adapter callbacks, which the core calls mostly on the sweeper's thread. */
#include "perfmgr/hosts/opensm/adapter.h"

#include <stdio.h>

#include "perfmgr/hosts/opensm/subnet.h"

#define NAMES_PERIOD_NS IBPM_MINUTE
#define NAMES_IN_DOUBT_PERIOD_NS (50 * IBPM_MS)
#define LID_LOCK_WAIT_NS (5 * IBPM_MS)

static void write_log(void *context, enum ibpm_severity severity, const char *text)
{
	const struct ibpm_opensm *adapter = context;

	osm_log(&adapter->osm->log, severity == IBPM_INFO ? OSM_LOG_INFO : OSM_LOG_ERROR,
		"ibpm: %s\n", text);
}

/* OpenSM never reads event_plugin_options again, so a reload reads OpenSM's options file itself. */
static int read_options(void *context, bool again, struct ibpm_option_source *source,
			struct ibpm_error *error)
{
	struct ibpm_opensm *adapter = context;
	const osm_subn_t *subnet = &adapter->osm->subn;
	struct ibpm_opensm_conf conf;

	*source = (struct ibpm_option_source){
		.line = subnet->opt.event_plugin_options,
		.line_is_shared = ibpm_opensm_has_other_plugins(subnet->opt.event_plugin_name),
		/* What OpenSM lost may have been clear=never. */
		.fault = again ? NULL : adapter->conf.misread.text,
		.warning = adapter->conf.warning.text,
		.port_guid = cl_ntoh64(subnet->sm_port_guid),
		.opensm = &adapter->settings,
	};
	if (!again || !subnet->opt.config_file)
		return 0;
	if (ibpm_opensm_conf_read(&conf, subnet->opt.config_file, error) < 0)
		return -1;
	ibpm_opensm_settings_follow(&adapter->settings, &adapter->conf.settings, &conf.settings);
	adapter->conf = conf;
	source->line = adapter->conf.plugin_options;
	return 0;
}

uint8_t ibpm_opensm_observe(struct ibpm_opensm *adapter)
{
	uint8_t state = IBPM_PEEK(adapter->osm->subn.sm_state);

	if (state != IB_SMINFO_STATE_MASTER)
		adapter->subnet_is_up = false;
	if (state == IB_SMINFO_STATE_STANDBY || state == IB_SMINFO_STATE_NOTACTIVE)
		ibpm_manager_lost_fabric(adapter->manager);
	return state;
}

static const char *state_name(uint8_t state)
{
	static const char *const names[] = {
		[IB_SMINFO_STATE_NOTACTIVE] = "this subnet manager is not active",
		[IB_SMINFO_STATE_DISCOVERING] = "this subnet manager is discovering the subnet",
		[IB_SMINFO_STATE_STANDBY] =
			"this subnet manager is on standby; only the master sweeps",
		[IB_SMINFO_STATE_MASTER] = "this subnet manager is master",
	};

	return names[state % IBPM_COUNT(names)];
}

static const char *idle_reason(void *context)
{
	struct ibpm_opensm *adapter = context;
	uint8_t state = ibpm_opensm_observe(adapter);

	if (osm_exit_flag)
		return "OpenSM is stopping";
	if (!ibpm_builtin_stop_sweeps(&adapter->builtin))
		return "OpenSM's own PerfMgr has not finished its sweep";
	if (state != IB_SMINFO_STATE_MASTER)
		return state_name(state);
	return adapter->subnet_is_up ? NULL : "the subnet is not up yet";
}

/* Only after the first SUBNET_UP: under ibsim, whoever registers last gets the replies. */
static struct ibpm_transport *open_transport(void *context, enum ibpm_mad_class class,
					     struct ibpm_error *error)
{
	const struct ibpm_opensm *adapter = context;
	uint64_t port_guid = cl_ntoh64(adapter->osm->subn.sm_port_guid);

	return ibpm_umad_open(port_guid, class, error);
}

static enum ibpm_lid_owner check_lid(void *context, uint64_t generation, uint64_t port_guid,
				     uint16_t lid)
{
	struct ibpm_opensm *adapter = context;
	enum ibpm_lid_owner owner;

	if (generation == adapter->generation)
		return IBPM_LID_SAME;
	owner = ibpm_subnet_check_lid(adapter->osm, port_guid, lid,
				      adapter->lock_is_busy ? 0 : LID_LOCK_WAIT_NS);
	adapter->lock_is_busy = owner == IBPM_LID_UNKNOWN;
	return owner;
}

/*
 * Polls the node descriptions, since no event says that OpenSM has a new one. Polls faster just
 * after the trap that makes OpenSM ask for it.
 */
static bool refresh_names(void *context, struct ibpm_topology *topology)
{
	struct ibpm_opensm *adapter = context;
	bool in_doubt = adapter->names_read_ns < adapter->names_in_doubt_until_ns;
	int64_t now = ibpm_mono_ns();
	int result;

	if (now - adapter->names_read_ns < (in_doubt ? NAMES_IN_DOUBT_PERIOD_NS : NAMES_PERIOD_NS))
		return false;
	result = ibpm_subnet_refresh_names(adapter->osm, topology);
	if (result >= 0)
		adapter->names_read_ns = now;
	return result > 0;
}

static void announce_state(struct ibpm_opensm *adapter)
{
	uint8_t state = ibpm_opensm_observe(adapter);
	const struct ibpm_sm_state_row row = { state };
	const struct ibpm_table_rows table = {
		IBPM_SM_STATE_TABLE, IBPM_SM_STATE_VERSION, &row, 1, sizeof(row), 0, NULL
	};
	struct ibpm_event event;

	if (state == adapter->announced_state ||
	    ibpm_manager_publish_table(adapter->manager, &table) < 0)
		return;
	adapter->announced_state = state;
	if (state == IB_SMINFO_STATE_MASTER)
		ibpm_manager_set_master(adapter->manager,
					cl_ntoh64(adapter->osm->subn.sm_port_guid));
	event = ibpm_event_make(IBPM_EVENT_SM_STATE, IBPM_INFO);
	event.value = state;
	ibpm_event_say(&event, "%s", state_name(state));
	ibpm_manager_post(adapter->manager, &event);
}

static void tick(void *context, struct ibpm_controls *controls)
{
	struct ibpm_opensm *adapter = context;

	announce_state(adapter);
	if (!adapter->routes.is_wanted || ibpm_opensm_observe(adapter) != IB_SMINFO_STATE_MASTER)
		ibpm_opensm_routes_withdraw(&adapter->routes, adapter->manager);
	ibpm_builtin_sync(&adapter->builtin, controls);
	if (ibpm_console_watch(&adapter->console))
		write_log(
			adapter, IBPM_WARNING,
			"closed a console that held the counters' lock for 2 s; it would have frozen the subnet manager");
}

static size_t list_consumers(void *context, const json_t *options, struct ibpm_consumer_spec *specs)
{
	struct ibpm_opensm *adapter = context;
	size_t count = 0;

	adapter->routes.is_wanted = !ibpm_option_is(options, "routes", "off");
	if (ibpm_option_is(options, "console", "on") && adapter->has_console)
		specs[count++] = (struct ibpm_consumer_spec){ .name = "OpenSM console",
							      .builtin = &ibpm_console_feed,
							      .context = &adapter->console,
							      .internal = true };
	for (struct ibpm_relay *relay = adapter->relays;
	     relay < adapter->relays + adapter->relay_count; relay++, count++) {
		specs[count] = (struct ibpm_consumer_spec){ .builtin = &ibpm_relay_feed,
							    .context = relay,
							    .internal = true };
		snprintf(specs[count].name, sizeof(specs[count].name), "OpenSM plugin %s",
			 relay->plugin->plugin_name);
	}
	return count;
}

const struct ibpm_adapter_ops ibpm_opensm_ops = {
	.name = OSM_VERSION,
	.log = write_log,
	.read_options = read_options,
	.idle_reason = idle_reason,
	.open_transport = open_transport,
	.check_lid = check_lid,
	.refresh_names = refresh_names,
	.tick = tick,
	.list_consumers = list_consumers,
};
