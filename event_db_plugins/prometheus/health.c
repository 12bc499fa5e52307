/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdio.h>

#include "health.h"

#define SECOND INT64_C(1000000000)

static void put_plain(struct text *text, const char *name, const char *type, uint64_t value,
		      const char *help)
{
	ibpm_put_header(text, name, type, help);
	ibpm_put(text, name);
	ibpm_put(text, " ");
	ibpm_put_number(text, value);
	ibpm_put(text, "\n");
}

static void put_seconds(struct text *text, const char *name, int64_t ns, const char *help)
{
	char value[48];

	if (ns < 0)
		return;
	snprintf(value, sizeof(value), " %" PRId64 ".%09" PRId64 "\n", ns / SECOND, ns % SECOND);
	ibpm_put_header(text, name, "gauge", help);
	ibpm_put(text, name);
	ibpm_put(text, value);
}

static void put_labelled(struct text *text, const char *name, const char *key, const char *label,
			 uint64_t value)
{
	ibpm_put(text, name);
	ibpm_put(text, "{");
	ibpm_put_label(text, key, label);
	ibpm_put_value(text, value);
}

static void put_manager(struct text *text, const struct ibpm_snapshot *snapshot)
{
	ibpm_put_header(text, "ibpm_fabric_info", "gauge", "The value of the fabric option");
	put_labelled(text, "ibpm_fabric_info", "fabric_name", snapshot->fabric, 1);
	put_plain(text, "ibpm_epoch", "gauge", snapshot->epoch,
		  "Totals only rise while this stays the same");
	put_plain(text, "ibpm_sweeps_total", "counter", snapshot->sweep, "Sweeps in this epoch");
	put_plain(text, "ibpm_sweep_overruns_total", "counter", snapshot->overruns,
		  "Sweeps cut short by their deadline");
}

static void put_last_sweep(struct text *text, const struct ibpm_snapshot *snapshot, int64_t age_ns)
{
	put_seconds(text, "ibpm_sweep_interval_seconds", snapshot->interval_ns,
		    "The time between sweeps");
	put_seconds(text, "ibpm_last_sweep_timestamp_seconds", snapshot->time_ns,
		    "When the last sweep ended");
	put_seconds(text, "ibpm_last_sweep_age_seconds", age_ns, "The time since the last sweep");
	put_seconds(text, "ibpm_last_sweep_duration_seconds", snapshot->duration_ns,
		    "How long the last sweep took");
	put_plain(text, "ibpm_last_sweep_mads", "gauge", snapshot->mads,
		  "MADs sent in the last sweep");
	put_plain(text, "ibpm_last_sweep_ports_linked", "gauge", snapshot->ports_linked,
		  "Ports that had a link in the last sweep");
	put_plain(text, "ibpm_last_sweep_ports_missed", "gauge", snapshot->ports_missed,
		  "Linked ports that the last sweep could not read");
}

static void put_sm_state(struct text *text, unsigned now)
{
	static const char *const names[SM_UNKNOWN] = { "inactive", "discovering", "standby",
						       "master" };

	ibpm_put_header(text, "ibpm_sm_state", "gauge", "1 for the subnet manager's state");
	for (unsigned state = 0; state < SM_UNKNOWN; state++)
		put_labelled(text, "ibpm_sm_state", "state", names[state], state == now);
}

static void put_events(struct text *text, const struct event_counts *counts)
{
	put_plain(text, "ibpm_alerts_raised_total", "counter", counts->alerts_raised,
		  "Alerts announced as raised");
	put_plain(text, "ibpm_alerts_cleared_total", "counter", counts->alerts_cleared,
		  "Alerts announced as cleared");
	ibpm_put_header(text, "ibpm_events_total", "counter", "Events since the plugin started");
	for (unsigned type = 0; type < IBPM_EVENT_TYPE_COUNT; type++)
		if (type != IBPM_EVENT_SWEEP)
			put_labelled(text, "ibpm_events_total", "type", ibpm_event_type_name(type),
				     counts->of_type[type]);
}

void ibpm_put_health(struct text *text, const struct view *view)
{
	ibpm_put_header(text, "ibpm_build_info", "gauge", "The plugin's version");
	put_labelled(text, "ibpm_build_info", "version", PACKAGE_VERSION, 1);
	put_plain(text, "ibpm_fresh", "gauge", view->fresh,
		  "1 while the manager sweeps. At 0 there are no metrics about ports");
	if (view->snapshot)
		put_manager(text, view->snapshot);
	if (view->snapshot && view->snapshot->sweep)
		put_last_sweep(text, view->snapshot, view->age_ns);
	if (view->sm_state != SM_UNKNOWN)
		put_sm_state(text, view->sm_state);
	put_events(text, &view->counts);
}
