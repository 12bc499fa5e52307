/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdio.h>

#include "common/util/files.h"
#include "common/util/text.h"
#include "perfmgr/manager/topology_feed.h"

void ibpm_topology_feed_set_topology(struct ibpm_topology_feed *feed,
				     struct ibpm_topology *topology)
{
	ibpm_topology_sort(topology);
	feed->changed = true;
	if (!topology->is_loss) {
		ibpm_topology_destroy(feed->topology);
		feed->topology = topology;
		ibpm_speed_check_begin(&feed->speeds, topology);
		return;
	}
	if (feed->topology) {
		ibpm_topology_remove(feed->topology, topology);
		ibpm_speed_check_rewind(&feed->speeds);
		feed->topology->time_ns = topology->time_ns;
		feed->topology->skipped += topology->skipped;
	}
	ibpm_topology_destroy(topology);
}

static void log_warning(void *log, const char *text)
{
	ibpm_log(log, IBPM_WARNING, "%s", text);
}

/* A map that cannot be read leaves the last one in use. */
static void follow_name_map(struct ibpm_topology_feed *feed, const char *path, struct ibpm_log *log)
{
	struct ibpm_name_map *names = NULL;
	struct ibpm_error error;

	if (!ibpm_file_edited(path, &feed->names_file))
		return;
	if (path)
		names = ibpm_name_map_read(path, log_warning, log, &error);
	if (path && !names) {
		ibpm_fail(&error, "node name map: %s", error.text);
		ibpm_log_fault(log, &feed->names_fault, error.text);
		return;
	}
	ibpm_log_fault(log, &feed->names_fault, NULL);
	ibpm_name_map_destroy(feed->names);
	feed->names = names;
	feed->changed = true;
}

/* Likewise for the switch models. */
static void follow_models(struct ibpm_topology_feed *feed, const char *path, struct ibpm_log *log)
{
	struct ibpm_switch_models *models = NULL;
	struct ibpm_error error;

	if (!ibpm_file_edited(path, &feed->models_file))
		return;
	feed->changed = true;
	if (path && !(models = ibpm_switch_models_read(path, &error))) {
		ibpm_fail_because(&error, "switch_models");
		ibpm_log_fault(log, &feed->models_fault, error.text);
		return;
	}
	ibpm_log_fault(log, &feed->models_fault, NULL);
	ibpm_switch_models_destroy(feed->models);
	feed->models = models;
}

/* Until the site's file has been read, no label is sure: it may overrule any built-in model. */
static void find_panels(const struct ibpm_topology_feed *feed)
{
	for (uint32_t i = 0; i < feed->topology->node_count; i++) {
		struct ibpm_topology_node *node = &feed->topology->nodes[i];
		char description[IBPM_NAME_SIZE];

		node->panel = 0;
		if (node->type != IBPM_NODE_SWITCH || (feed->models_fault.text[0] && !feed->models))
			continue;
		ibpm_text_clean(description, sizeof(description), node->description,
				sizeof(node->description));
		node->panel = ibpm_find_panel(
			feed->models,
			(struct ibpm_switch_kind){ node->vendor_id, node->device_id,
						   node->last_port },
			ibpm_text_trim(description), ibpm_name_map_find(feed->names, node->guid));
	}
}

static void post_gap(struct ibpm_topology *topology, const struct ibpm_event_sink *sink)
{
	struct ibpm_event gap = ibpm_event_make(IBPM_EVENT_GAP, IBPM_WARNING);

	gap.time_ns = topology->time_ns;
	gap.value = topology->skipped;
	topology->skipped = 0;
	ibpm_event_say(
		&gap,
		"%" PRIu64
		" topologies were not kept while the manager was held up, so link events before this may be missing or late",
		gap.value);
	sink->post(sink->context, &gap);
}

int ibpm_topology_feed_update(struct ibpm_topology_feed *feed, struct ibpm_collector *collector,
			      const json_t *options, struct ibpm_error *error)
{
	const char *fabric = ibpm_option(options, "fabric");
	char prefix[32];

	follow_name_map(feed, ibpm_option(options, "node_name_map"), collector->log);
	follow_models(feed, ibpm_option(options, "switch_models"), collector->log);
	feed->changed |= ibpm_speed_check_take_news(&feed->speeds);
	if (!feed->changed || !feed->topology)
		return 0;
	if (feed->topology->skipped)
		post_gap(feed->topology, &collector->hooks.sink);
	find_panels(feed);
	if (ibpm_collector_set_topology(collector, feed->topology, feed->names, error) < 0)
		return -1;
	feed->topology->time_ns = 0; /* a later rename then gets the time at which it is seen */
	snprintf(prefix, sizeof(prefix), IBPM_GUID, feed->topology->subnet_prefix);
	if (ibpm_collector_set_fabric(collector, fabric ? fabric : prefix, error) < 0)
		return -1;
	feed->generation = feed->topology->generation;
	feed->changed = false;
	return 0;
}

void ibpm_topology_feed_release(struct ibpm_topology_feed *feed)
{
	ibpm_topology_destroy(feed->topology);
	ibpm_name_map_destroy(feed->names);
	ibpm_switch_models_destroy(feed->models);
}
