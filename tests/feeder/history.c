/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * history MODULE STATE_DIR SNAPSHOT WALL_NS MONO_NS: makes up the past of a running manager, from
 * those times on, in that manager's epoch. The SQLite plugin MODULE stores it.
 *
 * It reads the commands in the table below from standard input, one a line with tabs between the
 * words, and answers each with `ok`.
 *
 * The machine may have booted since the first of those times, so that MONO_NS is below 0. Only the
 * database can take that. Everything else gets a monotonic clock that is CLOCK_LEAD_NS ahead.
 */
#include <err.h>
#include <limits.h>
#include <stdlib.h>

#include <ibpm/sections.h>

#include "common/snapshot/check.h"
#include "common/util/files.h"
#include "consumers.h"
#include "host.h"
#include "perfmgr/store/changes.h"
#include "sim/hardware.h"

#define CLOCK_LEAD_NS (366 * IBPM_DAY)
/* Longer than an incident takes to settle. */
#define SETTLE_NS (4 * IBPM_SECOND)

static struct ibpm_snapshot *now;
static uint64_t *lane_rates; /* by port, in bytes a second */
static struct hardware hardware;
static int64_t wall_ns, mono_ns;

static void *read_whole(const char *path, size_t *size)
{
	struct ibpm_error error;
	void *data = ibpm_file_read(path, INT_MAX, size, &error);

	if (!data)
		errx(1, "%s: %s", path, error.text);
	return data;
}

static struct ibpm_port *port_at(struct ibpm_snapshot *snapshot, uint32_t index)
{
	return (struct ibpm_port *)ibpm_snapshot_port(snapshot, index);
}

static void *section_of(enum ibpm_section_id id)
{
	struct ibpm_section section;

	if (!ibpm_section_find(now, id, &section))
		errx(1, "the snapshot lacks section %d", id);
	return (char *)now + section.offset;
}

static struct ibpm_snapshot *copy_of_now(void)
{
	void *copy = malloc(now->size);

	if (!copy)
		err(1, "malloc");
	return memcpy(copy, now, now->size);
}

/* `never_ns` is no later than any reading. */
static struct ibpm_snapshot *onto_real_clock(struct ibpm_snapshot *snapshot, int64_t never_ns)
{
	snapshot->mono_ns -= CLOCK_LEAD_NS;
	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		struct ibpm_port *port = port_at(snapshot, i);

		port->mono_ns = IBPM_MAX(port->mono_ns - CLOCK_LEAD_NS, never_ns);
		port->earlier.mono_ns = 0;
		port->stuck_ns = never_ns;
	}
	return snapshot;
}

static void publish(void)
{
	host_snapshot(onto_real_clock(copy_of_now(), INT64_MIN));
	consumers_snapshot(copy_of_now());
	host_flush();
}

static const struct hardware_port *hardware_of(const struct ibpm_port *port)
{
	const struct hardware_port *found = hardware_find(&hardware, port->guid, port->number);

	if (!found)
		errx(1, "the snapshot is of another fabric");
	return found;
}

/* A switch answers for its ports that are down too. */
static bool answers(const struct ibpm_snapshot *snapshot, const struct ibpm_port *port)
{
	const struct ibpm_node *node = ibpm_snapshot_node(snapshot, port->node);

	return node->type == IBPM_NODE_SWITCH ? node->present
					      : port->link.state == IBPM_PORT_ACTIVE;
}

static struct ibpm_snapshot *read_ports(struct ibpm_snapshot *snapshot)
{
	snapshot->time_ns = wall_ns;
	snapshot->mono_ns = mono_ns;
	snapshot->ports_linked = 0;
	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		struct ibpm_port *port = port_at(snapshot, i);

		port->stale = !answers(snapshot, port);
		if (port->stale)
			continue;
		port->earlier = ibpm_port_sample(snapshot, port);
		hardware_totals(&hardware, hardware_of(port), 0,
				(uint64_t *)ibpm_port_totals(snapshot, port));
		port->time_ns = wall_ns;
		port->mono_ns = mono_ns;
		snapshot->ports_linked += port->link.state == IBPM_PORT_ACTIVE;
	}
	return snapshot;
}

/* Returns true if that changed it. */
static bool set_link(uint32_t index)
{
	struct ibpm_port *port = port_at(now, index);
	const struct hardware_port *wanted = hardware_of(port);
	uint8_t width = wanted->is_up ? wanted->width : 0;
	uint8_t *unread = section_of(IBPM_SECTION_UNREAD);

	if (port->link.width == width)
		return false;
	port->link.state = wanted->is_up ? IBPM_PORT_ACTIVE : IBPM_PORT_DOWN;
	port->link.width = width;
	port->link.speed = wanted->is_up ? wanted->speed : 0;
	port->link.bytes_per_s = lane_rates[index] * width;
	unread[index] = wanted->is_up ? IBPM_UNREAD_NEW : IBPM_UNREAD_DOWN;
	return true;
}

static bool set_links(void)
{
	bool has_changed = false;

	for (uint32_t i = 0; i < now->node_count; i++) {
		struct ibpm_node *node = (struct ibpm_node *)ibpm_snapshot_node(now, i);

		node->present = 0;
		for (uint32_t at = node->first_port; at < node->first_port + node->port_count;
		     at++) {
			has_changed |= set_link(at);
			node->present |= port_at(now, at)->link.state == IBPM_PORT_ACTIVE;
		}
	}
	return has_changed;
}

static void post(void *context, const struct ibpm_event *event)
{
	(void)context;
	host_event(event);
}

static void load_hardware(char *path)
{
	struct ibpm_snapshot *before = copy_of_now();
	FILE *file = fopen(path, "re");

	if (!file)
		err(1, "%s", path);
	hardware_load(&hardware, file);
	fclose(file);
	if (set_links()) {
		now->topology++;
		((struct ibpm_times *)section_of(IBPM_SECTION_TIMES))->topology_ns = wall_ns;
		ibpm_post_changes(before, now, &(struct ibpm_event_sink){ post, NULL });
		publish();
	}
	free(before);
}

static void advance(int64_t ns)
{
	wall_ns += ns;
	mono_ns += ns;
	consumers_set_clocks(wall_ns, mono_ns);
	hardware_advance(&hardware, (double)ns / 1e9);
}

static void pass(char *nanoseconds)
{
	int64_t ns = strtoll(nanoseconds, NULL, 10), first_ns = IBPM_MIN(ns, SETTLE_NS);

	advance(first_ns);
	consumers_flush();
	advance(ns - first_ns);
}

static void sweep(char *interval_ns)
{
	now->interval_ns = strtoll(interval_ns, NULL, 10);
	now->sweep++;
	read_ports(now);
	publish();
}

static void send_table(char *path)
{
	size_t size;
	struct ibpm_state_table *table = read_whole(path, &size);

	table->time_ns = wall_ns;
	host_table(table);
	host_flush();
	free(table);
}

static void mark_with(char *words, struct ibpm_snapshot *reading)
{
	consumers_tell_windows(words, reading);
	free(reading);
}

static void mark(char *words)
{
	mark_with(words, read_ports(copy_of_now()));
}

static void mark_since_boot(char *words)
{
	mark_with(words, onto_real_clock(read_ports(copy_of_now()), 0));
}

static void save_counts(char *path)
{
	struct iovec counts = { hardware.counts,
				hardware.head.port_count * sizeof(*hardware.counts) };
	struct ibpm_error error;

	if (ibpm_file_replace(path, "new", &counts, 1, false, &error) < 0)
		errx(1, "%s", error.text);
}

static const struct {
	const char *name;
	void (*run)(char *arguments);
} commands[] = {
	{ "hardware", load_hardware },		   /* FILE; links and rates from now on */
	{ "pass", pass },			   /* NANOSECONDS */
	{ "sweep", sweep },			   /* INTERVAL_NS */
	{ "table", send_table },		   /* TABLE_FILE, as published now */
	{ "incidents", consumers_tell_incidents }, /* ack NOTE KIND 0, and so on */
	{ "mark", mark },			   /* start|stop NAME [NODE...] */
	{ "mark-since-boot", mark_since_boot },	   /* the same, for the real manager to stop */
	{ "counts", save_counts },		   /* FILE; as the hardware's file has them */
};

static void run_line(char *line)
{
	const char *name = strsep(&line, "\t");

	for (size_t i = 0; line && i < IBPM_COUNT(commands); i++)
		if (strcmp(commands[i].name, name) == 0) {
			commands[i].run(line);
			return;
		}
	errx(2, "unknown command, or no argument: %s", name);
}

/* All its ports must be up. */
static void adopt(const char *path)
{
	struct ibpm_error error;
	size_t size;

	now = read_whole(path, &size);
	if (ibpm_snapshot_check(now, size, &error) < 0)
		errx(1, "%s: %s", path, error.text);
	lane_rates = calloc((size_t)now->port_count + 1, sizeof(*lane_rates));
	if (!lane_rates)
		err(1, "calloc");
	for (uint32_t i = 0; i < now->port_count; i++) {
		struct ibpm_port *port = port_at(now, i);

		if (port->stale || !port->link.width)
			errx(1, "port %u of %s was not read", port->number,
			     ibpm_port_name(now, port));
		lane_rates[i] = port->link.bytes_per_s / port->link.width;
		port->mono_ns = 0;
	}
	*(struct ibpm_times *)section_of(IBPM_SECTION_TIMES) = (struct ibpm_times){ 0, wall_ns };
}

int main(int argc, char **argv)
{
	char *options[3] = { NULL }, *line = NULL;
	size_t room = 0;

	if (argc != 6)
		errx(2, "usage: history MODULE STATE_DIR SNAPSHOT WALL_NS MONO_NS <SCRIPT");
	if (asprintf(&options[0], "sqlite.path=%s/ibpm.db", argv[2]) < 0 ||
	    asprintf(&options[1], "state_dir=%s", argv[2]) < 0)
		err(1, "asprintf");
	wall_ns = strtoll(argv[4], NULL, 10);
	mono_ns = strtoll(argv[5], NULL, 10) + CLOCK_LEAD_NS;
	consumers_set_clocks(wall_ns, mono_ns);
	adopt(argv[3]);
	host_load(argv[1], options);
	host_open();
	consumers_open(argv[2]);
	while (getline(&line, &room, stdin) > 0) {
		line[strcspn(line, "\n")] = '\0';
		run_line(line);
		puts("ok");
		fflush(stdout);
	}
	consumers_close();
	host_flush();
	host_close();
	hardware_release(&hardware);
	free(line);
	free(lane_rates);
	free(now);
	free(options[0]);
	free(options[1]);
	return 0;
}
