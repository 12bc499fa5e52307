/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpmd's adapter callbacks, which the core calls mostly on the sweeper's thread. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/text.h"
#include "perfmgr/hosts/daemon/adapter.h"
#include "perfmgr/hosts/daemon/rails.h"

void ibpm_daemon_log(enum ibpm_severity severity, const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	ibpm_text_clean(text, sizeof(text), text, sizeof(text));
	fprintf(stderr, "ibpmd: %s%s\n",
		severity == IBPM_INFO	   ? ""
		: severity == IBPM_WARNING ? "warning: "
					   : "error: ",
		text);
}

void ibpm_daemon_set_idle(struct ibpm_daemon *daemon, const char *reason)
{
	pthread_mutex_lock(&daemon->lock);
	ibpm_fail(&daemon->idle, "%s", reason);
	pthread_mutex_unlock(&daemon->lock);
}

void ibpm_daemon_note_own_ports(struct ibpm_daemon *daemon, const struct ibpm_topology *topology)
{
	pthread_mutex_lock(&daemon->lock);
	daemon->own_port_count =
		daemon->local ? IBPM_MIN(topology->port_count, IBPM_MAX_LOCAL_PORTS) : 0;
	memcpy(daemon->own_ports, topology->ports,
	       daemon->own_port_count * sizeof(*topology->ports));
	pthread_mutex_unlock(&daemon->lock);
}

void ibpm_daemon_adopt(struct ibpm_daemon *daemon, struct ibpm_topology *topology)
{
	ibpm_daemon_note_own_ports(daemon, topology);
	ibpm_daemon_set_idle(daemon, "");
	ibpm_route_reader_offer(&daemon->routes, topology);
	ibpm_manager_offer_topology(daemon->manager, topology);
}

void ibpm_daemon_follow_options(struct ibpm_daemon *daemon, const json_t *options)
{
	const char *text = ibpm_option(options, "m_key");
	uint64_t m_key = text ? strtoull(text, NULL, 10) : 0;

	daemon->discover_interval_ns = ibpm_option_number(options, "discover_interval");
	daemon->max_smps = (unsigned)ibpm_option_number(options, "max_smps");
	daemon->reads_routes = ibpm_option_is(options, "routes", "on");
	/* The core takes the key from the next topology. */
	if (atomic_exchange(&daemon->m_key, m_key) != m_key)
		daemon->change_suspected = true;
}

struct ibpm_survey_request ibpm_daemon_survey_request(const struct ibpm_daemon *daemon)
{
	struct ibpm_survey_request request = { .local = daemon->local,
					       .number = daemon->choice.number,
					       .max_smps = daemon->max_smps,
					       .m_key = daemon->m_key };

	snprintf(request.device, sizeof(request.device), "%s", daemon->choice.device);
	return request;
}

static void write_log(__attribute__((unused)) void *context, enum ibpm_severity severity,
		      const char *text)
{
	ibpm_daemon_log(severity, "%s", text);
}

static int read_options(void *context, bool again, struct ibpm_option_source *source,
			struct ibpm_error *error)
{
	const struct ibpm_daemon *daemon = context;
	json_t *options = again ? ibpm_options_read(&daemon->options, error) : NULL;
	bool scope_differs = options && !error->text[0] &&
			     ibpm_option_is(options, "scope", "local") != daemon->local;

	json_decref(options);
	*source = daemon->options;
	return scope_differs ? ibpm_fail(error, "a change of scope needs a restart") : 0;
}

static const char *idle_reason(void *context)
{
	struct ibpm_daemon *daemon = context;

	pthread_mutex_lock(&daemon->lock);
	daemon->idle_copy = daemon->idle;
	pthread_mutex_unlock(&daemon->lock);
	return daemon->idle_copy.text[0] ? daemon->idle_copy.text : NULL;
}

static uint64_t find_own_port(void *context, uint16_t lid)
{
	struct ibpm_daemon *daemon = context;
	uint64_t guid = 0;

	pthread_mutex_lock(&daemon->lock);
	for (size_t i = 0; i < daemon->own_port_count; i++)
		if (daemon->own_ports[i].lid == lid)
			guid = daemon->own_ports[i].port_guid;
	pthread_mutex_unlock(&daemon->lock);
	return guid;
}

static struct ibpm_transport *open_transport(void *context, enum ibpm_mad_class class,
					     struct ibpm_error *error)
{
	struct ibpm_daemon *daemon = context;
	const struct ibpm_rail_source source = { find_own_port, daemon, ibpm_umad_open, class };

	return daemon->local ? ibpm_rails_open(&source, daemon->options.port_guid, error)
			     : ibpm_umad_open(daemon->options.port_guid, class, error);
}

static int use_smps(void *context, struct ibpm_smps *smps, struct ibpm_error *error)
{
	struct ibpm_daemon *daemon = context;

	if (ibpm_smps_open(smps, error) < 0)
		return -1;
	daemon->routes.smps = smps;
	free(daemon->lid_check);
	daemon->lid_check = ibpm_lid_check_create(smps);
	return daemon->lid_check ? 0 : ibpm_fail(error, "out of memory");
}

static enum ibpm_lid_owner check_lid(void *context, __attribute__((unused)) uint64_t generation,
				     uint64_t port_guid, uint16_t lid)
{
	return ibpm_lid_check(((struct ibpm_daemon *)context)->lid_check, port_guid, lid);
}

static void tick(void *context, struct ibpm_controls *controls)
{
	struct ibpm_daemon *daemon = context;

	ibpm_route_reader_tick(&daemon->routes, daemon->manager, daemon->reads_routes,
			       !controls->paused && !controls->is_reading && !idle_reason(daemon));
}

/*
 * Asks for an early discovery if a snapshot hints at a new topology: a port fell silent or answers
 * again, link_downed rose, or a port that is thought to be down has traffic.
 */
static void watch_snapshot(void *context, const struct ibpm_snapshot *snapshot)
{
	struct ibpm_daemon *daemon = context;
	uint64_t symptoms = 1;

	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, i);
		const uint64_t *totals = ibpm_port_totals(snapshot, port);
		const uint64_t signs[] = { i, ibpm_port_is_up(port) && port->stale,
					   totals[IBPM_LINK_DOWNED],
					   ibpm_port_is_up(port) ? 0 : totals[IBPM_RCV_PACKETS] };

		symptoms = ibpm_hash(symptoms, signs, sizeof(signs));
	}
	if (daemon->symptoms && symptoms != daemon->symptoms)
		daemon->change_suspected = true;
	daemon->symptoms = symptoms;
}

static size_t list_consumers(void *context, const json_t *options, struct ibpm_consumer_spec *specs)
{
	static const struct ibpm_plugin watch = { IBPM_PLUGIN_HEADER,
						  .events = IBPM_BIT(IBPM_EVENT_SWEEP),
						  .snapshot = watch_snapshot };
	struct ibpm_daemon *daemon = context;

	ibpm_daemon_follow_options(daemon, options);
	*specs = (struct ibpm_consumer_spec){
		.name = "discovery", .builtin = &watch, .context = daemon, .internal = true
	};
	return 1;
}

const struct ibpm_adapter_ops ibpm_daemon_ops = {
	.name = "ibpmd " PACKAGE_VERSION,
	.log = write_log,
	.read_options = read_options,
	.idle_reason = idle_reason,
	.open_transport = open_transport,
	.use_smps = use_smps,
	.check_lid = check_lid,
	.tick = tick,
	.list_consumers = list_consumers,
};
