/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * loss FOLDER PODS: gives the incidents' consumer a made-up fat tree of three levels, in which a
 * pod has 128 hosts with eight rails. Parts of it fail and return. Prints one line of JSON a step,
 * with the time from handing the snapshot over until the incidents are saved and published.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <ibpm/incidents.h>

#include "common/config/options.h"
#include "perfmgr/consumers/incidents/incidents.h"
#include "perfmgr/control/requests.h"
#include "tests/feeder/fabric.h"

#define RAILS 8
#define HALF 32 /* of a switch's ports */
#define HCAS_PER_POD (HALF * HALF)

static struct fabric fabric;
static struct ibpm_requests requests;
static uint32_t hcas;
static unsigned open_incidents, open_links;

static void cable(uint32_t one, uint32_t other)
{
	fabric_connect(&fabric, one, other);
	fabric_connect(&fabric, other, one);
}

/* The ports are those of the HCAs, then the leaves', the spines' and the cores'. */
static void build_tree(void)
{
	uint32_t cores = hcas / (2 * HALF);

	fabric_resize(&fabric, 6 * hcas, 1);
	fabric_make_switches(&fabric, hcas, 2 * HALF);
	for (uint32_t i = 0; i < hcas; i++) {
		uint32_t leaf = i / HALF, spine = leaf / HALF * HALF + i % HALF;
		uint32_t leaf_port = hcas + leaf * 2 * HALF + i % HALF;
		uint32_t spine_port = 3 * hcas + spine * 2 * HALF + leaf % HALF;

		snprintf(fabric_node(&fabric, i)->name, IBPM_NAME_SIZE, "g%u HCA-%u",
			 leaf / RAILS * HALF + i % HALF + 1, leaf % RAILS + 1);
		cable(i, leaf_port);
		cable(leaf_port + HALF, spine_port);
		cable(spine_port + HALF, 5 * hcas + i % cores * 2 * HALF + i / cores);
	}
}

static bool none(__attribute__((unused)) uint32_t node)
{
	return false;
}

static bool all_but_one_leaf(uint32_t node)
{
	return node >= HALF && node != hcas;
}

static bool every_host(uint32_t node)
{
	return node < hcas;
}

static bool one_rail_of_each(uint32_t node)
{
	return node < hcas && node / HALF % RAILS == 1;
}

static void lose(bool (*is_lost)(uint32_t node))
{
	for (uint32_t i = 0; i < fabric.now->node_count; i++)
		fabric_node(&fabric, i)->present = !is_lost(i);
	for (uint32_t i = 0; i < fabric.now->port_count; i++) {
		struct ibpm_port *port = &fabric_port(&fabric, i)->port;

		port->stale =
			is_lost(port->node) || is_lost(fabric_port(&fabric, port->peer)->port.node);
		port->link.state = port->stale ? IBPM_PORT_DOWN : IBPM_PORT_ACTIVE;
	}
	fabric.now->topology++;
}

static void count_incidents(__attribute__((unused)) void *context,
			    const struct ibpm_state_table *table)
{
	struct ibpm_incident incident;

	open_incidents = open_links = 0;
	for (uint32_t i = 0; ibpm_incident_read(table, i, &incident); i++) {
		if (incident.row.state == IBPM_INCIDENT_CLOSED)
			continue;
		open_incidents++;
		open_links += incident.row.links;
	}
}

static void wait_until_handled(uint64_t ticket)
{
	if (!ticket)
		errx(1, "out of memory");
	while (!ibpm_hub_has_handled(requests.hub, ticket))
		usleep(200);
}

static void step(const char *name)
{
	uint64_t ticket;
	int64_t began_ns, took_ns;

	fabric_sweep(&fabric);
	ticket = ibpm_hub_publish(requests.hub, fabric.now, true);
	began_ns = ibpm_mono_ns();
	wait_until_handled(ticket);
	took_ns = ibpm_mono_ns() - began_ns;
	wait_until_handled(ibpm_hub_publish(requests.hub, fabric.now, false));
	printf("{\"step\": \"%s\", \"ns\": %" PRId64 ", \"lids\": %u, \"ports\": %u, "
	       "\"incidents\": %u, \"links\": %u}\n",
	       name, took_ns, fabric.now->node_count, fabric.now->port_count, open_incidents,
	       open_links);
}

static void start_consumers(const char *folder)
{
	static struct ibpm_log quiet = { .lock = PTHREAD_MUTEX_INITIALIZER };
	static const char *const tables[] = { IBPM_INCIDENTS_TABLE, NULL };
	static const struct ibpm_plugin counter = { IBPM_PLUGIN_HEADER, .tables = tables,
						    .table = count_incidents };
	struct ibpm_consumer_spec specs[] = {
		{ .name = "alerts", .builtin = &ibpm_incidents, .context = &requests },
		{ .name = "counter", .builtin = &counter },
	};
	struct ibpm_error error = { "" };
	char line[1200];

	snprintf(line, sizeof(line), "ibpm.state_dir=%s ibpm.alerts.settle=10ms", folder);
	specs[0].options = ibpm_options_read(&(struct ibpm_option_source){ .line = line }, &error);
	requests.hub = ibpm_hub_create(&quiet);
	if (!specs[0].options || *error.text || !requests.hub)
		errx(1, "cannot start: %s", error.text);
	ibpm_hub_configure(requests.hub, specs, IBPM_COUNT(specs));
	json_decref(specs[0].options);
}

int main(int count, char **words)
{
	static const struct {
		const char *name;
		bool (*is_lost)(uint32_t node);
	} losses[] = { { "subnet", all_but_one_leaf },
		       { "hosts", every_host },
		       { "rails", one_rail_of_each } };
	long pods = count == 3 ? strtol(words[2], NULL, 10) : 0;

	if (pods < 1 || pods > 44)
		errx(2, "usage: loss FOLDER PODS");
	hcas = (uint32_t)pods * HCAS_PER_POD;
	fabric_init(&fabric);
	build_tree();
	start_consumers(words[1]);
	step("first");
	step("quiet");
	for (size_t i = 0; i < IBPM_COUNT(losses); i++) {
		lose(losses[i].is_lost);
		step(losses[i].name);
		lose(none);
		step("return");
	}
	if (ibpm_hub_stop(requests.hub, ibpm_mono_ns() + IBPM_MINUTE))
		ibpm_hub_destroy(requests.hub);
	free(fabric.now);
	return 0;
}
