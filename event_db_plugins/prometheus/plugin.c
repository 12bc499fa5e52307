/* SPDX-License-Identifier: BSD-2-Clause */
/* The prometheus event-db plugin: serves the newest snapshot at /metrics. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <ibpm/diagnostics.h>
#include <ibpm/incidents.h>
#include <ibpm/plugin.h>

#include "listener.h"
#include "server.h"

#define SECOND INT64_C(1000000000)
/* For a manager that is older than this plugin, and so has no defaults for it. */
#define DEFAULT_ADDRESS "127.0.0.1:9315"
#define DEFAULT_CONNECTIONS 16
#define DEFAULT_IDLE_NS (30 * SECOND)

struct exporter {
	const struct ibpm_host *host;
	const char *address;
	struct server_limits limits;
	struct latest *latest;
	int listener; /* until the server has it */
	struct ibpm_server *server;
	bool snapshot_lost;
};

static int64_t number_option(const struct ibpm_host *host, const char *key, int64_t otherwise)
{
	const char *value = host->option(host, key);

	return value ? strtoll(value, NULL, 10) : otherwise;
}

static void take_port(struct exporter *exporter)
{
	char text[256];

	exporter->listener = ibpm_listen(exporter->address);
	if (exporter->listener >= 0)
		return;
	snprintf(text, sizeof(text), "cannot listen on %s (prometheus.listen): %s; trying again",
		 exporter->address, strerror(errno));
	exporter->host->set_fault(exporter->host, text);
}

static void serve(struct exporter *exporter)
{
	const struct ibpm_host *host = exporter->host;
	char text[256];

	exporter->server = ibpm_http_start(exporter->listener, exporter->latest, &exporter->limits);
	exporter->listener = -1;
	if (!exporter->server) {
		host->set_fault(host, "cannot start the HTTP server; trying again");
		return;
	}
	snprintf(text, sizeof(text), "http://%s/metrics", exporter->address);
	host->set_detail(host, text);
	host->set_fault(host, NULL);
}

static void exporter_close(void *context)
{
	struct exporter *exporter = context;

	if (!exporter)
		return;
	ibpm_server_stop(exporter->server);
	if (exporter->listener >= 0)
		close(exporter->listener);
	ibpm_latest_destroy(exporter->latest);
	free(exporter);
}

static int exporter_open(const struct ibpm_host *host, void **context)
{
	const char *address = host->option(host, "prometheus.listen");
	int64_t idle_ns = number_option(host, "prometheus.idle_timeout", DEFAULT_IDLE_NS);
	struct exporter *exporter = malloc(sizeof(*exporter));

	if (exporter)
		*exporter = (struct exporter){
			.host = host,
			.address = address ? address : DEFAULT_ADDRESS,
			.limits.connections = (unsigned)number_option(
				host, "prometheus.max_connections", DEFAULT_CONNECTIONS),
			.limits.idle_seconds = (unsigned)((idle_ns + SECOND - 1) / SECOND),
			.latest = ibpm_latest_create(),
			.listener = -1,
		};
	if (!exporter || !exporter->latest) {
		exporter_close(exporter);
		host->set_fault(host, "out of memory");
		return -1;
	}
	take_port(exporter);
	*context = exporter;
	return 0;
}

static int exporter_start(void *context)
{
	struct exporter *exporter = context;

	if (exporter->listener >= 0)
		serve(exporter);
	return 0;
}

static void exporter_snapshot(void *context, const struct ibpm_snapshot *snapshot)
{
	struct exporter *exporter = context;
	bool lost = ibpm_latest_set_snapshot(exporter->latest, snapshot) < 0;

	if (exporter->server && (lost || exporter->snapshot_lost))
		exporter->host->set_fault(exporter->host,
					  lost ? "out of memory for the newest sweep" : NULL);
	exporter->snapshot_lost = lost;
}

static void exporter_event(void *context, const struct ibpm_event *event)
{
	const struct exporter *exporter = context;

	ibpm_latest_note_event(exporter->latest, event);
}

static void exporter_table(void *context, const struct ibpm_state_table *table)
{
	const struct exporter *exporter = context;

	if (strcmp(table->name, IBPM_SM_STATE_TABLE) == 0)
		ibpm_latest_note_table(exporter->latest, table);
	else if (ibpm_latest_set_table(exporter->latest, table) < 0)
		exporter->host->log(
			exporter->host, IBPM_ERROR,
			"out of memory for the incidents or diagnostics; they are left out");
}

static void exporter_flush(void *context)
{
	struct exporter *exporter = context;

	if (exporter->server)
		return;
	take_port(exporter);
	exporter_start(exporter);
}

IBPM_EXPORT const struct ibpm_plugin ibpm_plugin = {
	IBPM_PLUGIN_HEADER,
	.events = IBPM_ALL_EVENTS,
	.open = exporter_open,
	.start = exporter_start,
	.snapshot = exporter_snapshot,
	.event = exporter_event,
	.flush = exporter_flush,
	.close = exporter_close,
	.flags = IBPM_PLUGIN_FACES_NETWORK | IBPM_PLUGIN_WANTS_TOPOLOGY,
	.tables = (const char *const[]){ IBPM_SM_STATE_TABLE, IBPM_INCIDENTS_TABLE,
					 IBPM_DIAGNOSTICS_TABLE, NULL },
	.table = exporter_table,
};
