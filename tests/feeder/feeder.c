/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * feeder MODULE [KEY=VALUE...]: gives an event-db plugin made-up snapshots and events.
 *
 * It reads the commands in the table below from standard input, one a line, and answers each with
 * what the plugin reported and then `ok`. PORTS is an index from 0, or FIRST-LAST. Node N is
 * "nodeN" with GUID 0x1000 + N. Time starts at 1700000000 and passes only in sweeps.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "fabric.h"
#include "host.h"

static struct fabric fabric;
static char *rest_of_line;

static const char *word(void)
{
	const char *text = strsep(&rest_of_line, " ");

	if (!text)
		errx(2, "an argument is missing");
	return text;
}

static int64_t number(void)
{
	const char *text = word();
	char *end;
	int64_t value = strtoll(text, &end, 0);

	if (end == text || *end)
		errx(2, "not a number: %s", text);
	return value;
}

static int64_t number_or(int64_t otherwise)
{
	return rest_of_line ? number() : otherwise;
}

static uint32_t index_below(uint32_t limit)
{
	int64_t index = number();

	if (index < 0 || index >= limit)
		errx(2, "out of range: %lld", (long long)index);
	return (uint32_t)index;
}

static int64_t nanoseconds(void)
{
	return (int64_t)(strtod(word(), NULL) * 1e9);
}

static const char *counter_name(unsigned id)
{
	return ibpm_counter(id)->name;
}

static unsigned named(const char *(*name_of)(unsigned), unsigned count)
{
	const char *name = word();

	for (unsigned id = 0; id < count; id++)
		if (strcmp(name_of(id) ? name_of(id) : "unknown", name) == 0)
			return id;
	errx(2, "unknown name: %s", name);
}

static void set_total(struct fabric_port *record)
{
	unsigned id = named(counter_name, IBPM_COUNTER_COUNT);

	record->totals[id] = (uint64_t)number();
	record->port.valid |= IBPM_BIT(id);
}

static void add_to_total(struct fabric_port *record)
{
	unsigned id = named(counter_name, IBPM_COUNTER_COUNT);

	record->totals[id] += (uint64_t)number();
}

static void make_unknown(struct fabric_port *record)
{
	record->port.valid &= ~IBPM_BIT(named(counter_name, IBPM_COUNTER_COUNT));
}

static void make_stuck(struct fabric_port *record)
{
	record->port.lower_bound |= IBPM_BIT(named(counter_name, IBPM_COUNTER_COUNT));
	record->port.stuck_ns = -1; /* the next reading fills it in */
}

static void set_stale(struct fabric_port *record)
{
	record->port.stale = number() != 0;
}

static void set_busy(struct fabric_port *record)
{
	record->busy = (uint8_t)index_below(3);
}

static void set_delay(struct fabric_port *record)
{
	record->delay_ns = nanoseconds();
}

static void set_port_guid(struct fabric_port *record)
{
	record->port.port_guid = (uint64_t)number();
	fabric.now->topology++;
}

static void set_link(struct fabric_port *record)
{
	record->port.link.state = (uint8_t)named(ibpm_port_state_name, IBPM_PORT_ACTIVE + 1);
	record->port.link.width = (uint8_t)number();
	record->port.link.speed = (uint8_t)named(ibpm_speed_name, IBPM_SPEED_XDR + 1);
	record->port.link.bytes_per_s = (uint64_t)number();
	fabric.now->topology++;
}

static void resize(void)
{
	uint32_t ports = index_below(IBPM_NO_PORT);
	int64_t ports_per_node = number_or(1);

	if (ports_per_node < 1 || ports_per_node > 254)
		errx(2, "a node has 1 to 254 ports");
	fabric_resize(&fabric, ports, (uint32_t)ports_per_node);
}

static void adopt(void)
{
	fabric_adopt(&fabric, word());
}

static void move_cable(void)
{
	uint32_t one = index_below(fabric.now->port_count);
	uint32_t other = index_below(fabric.now->port_count);

	fabric_connect(&fabric, one, other);
	fabric_connect(&fabric, other, one);
	fabric.now->topology++;
}

static void rename_node(void)
{
	struct ibpm_node *node = fabric_node(&fabric, index_below(fabric.now->node_count));

	snprintf(node->name, sizeof(node->name), "%s", rest_of_line ? rest_of_line : "");
	fabric.now->topology++;
}

static void set_interval(void)
{
	fabric.now->interval_ns = nanoseconds();
	if (fabric.now->interval_ns <= 0)
		errx(2, "the interval must be positive");
}

static void step_wall_clock(void)
{
	fabric.now->time_ns += nanoseconds();
}

static void new_epoch(void)
{
	fabric.now->epoch++;
	fabric.now->sweep = 0;
}

static void reboot(void)
{
	fabric.series++;
	fabric.now->mono_ns = 0;
}

static double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void send_snapshot(void)
{
	struct ibpm_snapshot *snapshot = fabric_copy(&fabric);
	double start = seconds_on(CLOCK_MONOTONIC), cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID);
	double committed;

	host_snapshot(snapshot);
	committed = seconds_on(CLOCK_MONOTONIC);
	cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu;
	host_flush();
	printf("took %.6f %.6f %.6f\n", committed - start, cpu,
	       seconds_on(CLOCK_MONOTONIC) - committed);
}

static void sweep(void)
{
	for (int64_t count = number_or(1); count > 0; count--) {
		fabric_sweep(&fabric);
		send_snapshot();
	}
}

static void skip(void)
{
	fabric_sweep(&fabric);
}

static void send_event(void)
{
	struct ibpm_event event = { .size = sizeof(event), .time_ns = fabric.now->time_ns };
	int64_t index;

	event.type = (uint16_t)named(ibpm_event_type_name, IBPM_EVENT_TYPE_COUNT);
	event.severity = (uint16_t)named(ibpm_severity_name, IBPM_ERROR + 1);
	index = number();
	if (index >= 0 && index < fabric.now->port_count) {
		const struct ibpm_port *port = &fabric_port(&fabric, (uint32_t)index)->port;

		event.guid = port->guid;
		event.port = port->number;
		event.peer_guid = port->peer_guid;
		event.peer_port = port->peer_number;
	}
	snprintf(event.message, sizeof(event.message), "%s", rest_of_line ? rest_of_line : "");
	host_event(&event);
}

static void send_table(void)
{
	const char *path = word();
	FILE *file = fopen(path, "re");
	struct ibpm_state_table header, *table;

	if (!file || fread(&header, sizeof(header), 1, file) != 1 || fseek(file, 0, SEEK_SET) < 0)
		err(1, "%s", path);
	table = malloc(header.size);
	if (!table || fread(table, header.size, 1, file) != 1)
		errx(1, "cannot read %s", path);
	fclose(file);
	table->time_ns = fabric.now->time_ns;
	host_table(table);
	host_flush();
	free(table);
}

static const struct command {
	const char *name;
	void (*run)(void);
	void (*run_on_port)(struct fabric_port *record);
} commands[] = {
	{ "open", host_open, NULL },	    /* closes first, if need be */
	{ "close", host_close, NULL },	    /* also done at the end of input */
	{ "flush", host_flush, NULL },	    /* also done after each snapshot */
	{ "ports", resize, NULL },	    /* COUNT [PER_NODE] */
	{ "adopt", adopt, NULL },	    /* SNAPSHOT_FILE */
	{ "cable", move_cable, NULL },	    /* PORT PORT */
	{ "name", rename_node, NULL },	    /* NODE TEXT */
	{ "interval", set_interval, NULL }, /* SECONDS; 10 at first */
	{ "step", step_wall_clock, NULL },  /* SECONDS, either way */
	{ "epoch", new_epoch, NULL },	    /* totals may now fall */
	{ "reboot", reboot, NULL },	    /* a new monotonic clock in the same epoch */
	{ "sweep", sweep, NULL },	    /* [COUNT]; prints the real time that each took */
	{ "skip", skip, NULL },		    /* a sweep that the plugin is not given */
	{ "send", send_snapshot, NULL },    /* a snapshot without a new sweep */
	{ "event", send_event, NULL },	    /* TYPE SEVERITY PORT|-1 TEXT */
	{ "table", send_table, NULL },	    /* TABLE_FILE, as published now */
	{ "set", NULL, set_total },	    /* PORTS COUNTER TOTAL */
	{ "add", NULL, add_to_total },	    /* PORTS COUNTER INCREASE */
	{ "unknown", NULL, make_unknown },  /* PORTS COUNTER */
	{ "stuck", NULL, make_stuck },	    /* PORTS COUNTER; at the next reading */
	{ "stale", NULL, set_stale },	    /* PORTS 0|1 */
	{ "busy", NULL, set_busy },	 /* PORTS 0|1|2; random traffic, with 2 in mixed packets */
	{ "delay", NULL, set_delay },	 /* PORTS SECONDS; from a sweep's start to the reply */
	{ "guid", NULL, set_port_guid }, /* PORTS PORT_GUID */
	{ "link", NULL, set_link },	 /* PORTS STATE LANES SPEED BYTES_PER_S */
};

static void run_on_ports(const struct command *command)
{
	char *end;
	unsigned long first = strtoul(word(), &end, 10);
	unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
	const char *arguments = rest_of_line ? rest_of_line : "";

	if (*end || last >= fabric.now->port_count)
		errx(2, "%s: no such ports", command->name);
	for (unsigned long i = first; i <= last; i++) {
		char copy[256];

		snprintf(copy, sizeof(copy), "%s", arguments);
		rest_of_line = copy;
		command->run_on_port(fabric_port(&fabric, (uint32_t)i));
		rest_of_line = NULL;
	}
}

static void run_line(void)
{
	const char *name = word();

	for (size_t i = 0; i < sizeof(commands) / sizeof(commands[0]); i++) {
		if (strcmp(commands[i].name, name) != 0)
			continue;
		if (commands[i].run)
			commands[i].run();
		else
			run_on_ports(&commands[i]);
		return;
	}
	errx(2, "unknown command: %s", name);
}

int main(int argc, char **argv)
{
	static char line[1024];

	if (argc < 2)
		errx(2, "usage: feeder MODULE [KEY=VALUE...] <SCRIPT");
	host_load(argv[1], argv + 2);
	fabric_init(&fabric);
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		rest_of_line = line;
		if (line[0] && line[0] != '#')
			run_line();
		puts("ok");
		fflush(stdout);
	}
	host_close();
	free(fabric.now);
	return 0;
}
