/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Two files in state_dir outlast the manager: `cables` has the inventory, and `incidents` all the
 * rest. sharing.h says how they reach the next master.
 *
 * A line is a word and its fields, with tabs between them. Numbers are hexadecimal. A later version
 * may add fields at a line's end, and lines with new words. One function serves to write and to
 * read each kind of line, so that the two cannot drift apart.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/analysis/congestion.h"
#include "common/util/files.h"
#include "common/util/text.h"
#include "perfmgr/consumers/incidents/internal.h"

#define FORMAT_VERSION 1

/* One line, which is written if there is an `out`, and otherwise read. */
struct line {
	FILE *out;
	char *rest;
	bool is_bad;
};

static void write_number(FILE *out, uint64_t value)
{
	char text[20], *start = text + sizeof(text);

	/* printf would take most of the time of saving a large fabric. */
	do
		*--start = "0123456789abcdef"[value & 15];
	while (value >>= 4);
	*--start = '\t';
	fwrite_unlocked(start, 1, (size_t)(text + sizeof(text) - start), out);
}

static uint64_t number(struct line *line, uint64_t value, uint64_t most)
{
	const char *field;
	char *end;

	if (line->out) {
		write_number(line->out, value);
		return value;
	}
	field = strsep(&line->rest, "\t");
	value = field ? strtoull(field, &end, 16) : 0;
	line->is_bad |= !field || end == field || *end || value > most;
	return line->is_bad ? 0 : value;
}

#define NUMBER(line, field, most) \
	((field) = (__typeof__(field))number(line, (uint64_t)(field), most))
#define GUID(line, field) NUMBER(line, field, UINT64_MAX)
#define TIME(line, field) NUMBER(line, field, INT64_MAX)
#define BYTE(line, field) NUMBER(line, field, UINT8_MAX)
#define FLAG(line, field) NUMBER(line, field, 1)

/* Texts have no control characters, and so no tabs. */
static const char *any_text(struct line *line, const char *value)
{
	char *field;

	if (line->out) {
		fprintf(line->out, "\t%s", value ? value : "");
		return value;
	}
	field = strsep(&line->rest, "\t");
	line->is_bad |= !field;
	if (field)
		ibpm_text_clean(field, strlen(field) + 1, field, strlen(field));
	return field ? field : "";
}

static void text(struct line *line, char *value, size_t size)
{
	const char *field = any_text(line, value);

	if (!line->out)
		ibpm_text_clean(value, size, field, strlen(field));
}

#define TEXT(line, field) text(line, field, sizeof(field))

static void port_id_fields(struct line *line, struct ibpm_port_id *port)
{
	GUID(line, port->guid);
	BYTE(line, port->number);
}

static void node_fields(struct line *line, struct ibpm_node *node)
{
	GUID(line, node->guid);
	NUMBER(line, node->type, IBPM_NODE_AGGREGATION);
	TEXT(line, node->name);
}

static void port_fields(struct line *line, struct ibpm_known_port *port)
{
	GUID(line, port->guid);
	BYTE(line, port->number);
	GUID(line, port->peer_guid);
	BYTE(line, port->peer_number);
	NUMBER(line, port->bytes_per_s, INT64_MAX);
	BYTE(line, port->speed);
	NUMBER(line, port->forgotten, IBPM_FORGOTTEN_UNREAD);
}

static void header_fields(struct line *line, struct tracker *tracker)
{
	TIME(line, tracker->saved_ns);
	NUMBER(line, tracker->last_id, INT64_MAX);
	GUID(line, tracker->master_guid);
	GUID(line, tracker->baseline_hash);
}

/* Returns the hosts. */
static const char *incident_fields(struct line *line, struct incident *incident)
{
	struct ibpm_incident_row *row = &incident->row;

	NUMBER(line, row->id, INT64_MAX);
	NUMBER(line, row->kind, IBPM_INCIDENT_KIND_COUNT - 1);
	NUMBER(line, row->severity, IBPM_ERROR);
	NUMBER(line, row->state, IBPM_INCIDENT_CLOSED);
	BYTE(line, row->flags);
	TIME(line, row->opened_ns);
	TIME(line, row->closed_ns);
	TIME(line, row->announced_ns);
	NUMBER(line, incident->announced_state, IBPM_INCIDENT_CLOSED);
	FLAG(line, incident->acknowledged);
	FLAG(line, incident->has_news);
	GUID(line, row->guid);
	BYTE(line, row->port);
	GUID(line, row->peer_guid);
	BYTE(line, row->peer_port);
	NUMBER(line, row->links, UINT32_MAX);
	NUMBER(line, incident->most_links, UINT32_MAX);
	NUMBER(line, row->host_count, UINT32_MAX);
	TEXT(line, incident->node_name);
	TEXT(line, incident->peer_name);
	TEXT(line, incident->message);
	TEXT(line, incident->summary);
	TEXT(line, incident->note);
	TEXT(line, incident->maintenance_note);
	return any_text(line, incident->hosts);
}

static void member_fields(struct line *line, struct member *member)
{
	port_id_fields(line, &member->port);
	port_id_fields(line, &member->peer);
	NUMBER(line, member->evidence, UINT32_MAX);
	FLAG(line, member->active);
	BYTE(line, member->cause);
}

static void window_fields(struct line *line, struct ibpm_maintenance_window *window)
{
	TIME(line, window->from_ns);
	TIME(line, window->until_ns);
	TEXT(line, window->note);
}

/* The fractions of seconds and of limits are dropped, since only messages use them. */
static void alert_fields(struct line *line, struct ibpm_watched *watched)
{
	GUID(line, watched->guid);
	BYTE(line, watched->number);
	NUMBER(line, watched->counter, IBPM_COUNTER_COUNT - 1);
	FLAG(line, watched->raised);
	FLAG(line, watched->announced);
	FLAG(line, watched->while_down);
	BYTE(line, watched->times_over);
	TIME(line, watched->raised_time_ns);
	NUMBER(line, watched->seconds, UINT32_MAX);
	NUMBER(line, watched->count, INT64_MAX);
	NUMBER(line, watched->limit, INT64_MAX);
	GUID(line, watched->root.guid);
	BYTE(line, watched->root.number);
	NUMBER(line, watched->root.victims, UINT32_MAX);
	NUMBER(line, watched->root.cause, IBPM_CYCLE);
	for (unsigned i = 0; i < IBPM_WATCH_SLOTS; i++)
		NUMBER(line, watched->rises[i], INT64_MAX);
}

/* Ends the line before, and starts the next. */
static struct line *begin(struct line *line, const char *word)
{
	putc_unlocked('\n', line->out);
	fputs_unlocked(word, line->out);
	return line;
}

static void write_cables(FILE *out, const void *context)
{
	const struct ibpm_inventory *inventory = context;
	struct line line = { .out = out };

	fprintf(out, "ibpm " IBPM_CABLES_FILE " %d", FORMAT_VERSION);
	for (uint32_t i = 0; i < inventory->node_count; i++)
		node_fields(begin(&line, "node"), &inventory->nodes[i].node);
	for (uint32_t i = 0; i < inventory->port_count; i++)
		port_fields(begin(&line, "port"), &inventory->ports[i]);
	fputs("\nend\n", out);
}

/* Other rises matter for minutes at most, and in a storm there are tens of thousands. */
static void write_alerts(struct line *line, const struct ibpm_watch *watch)
{
	for (size_t i = 0; i < watch->count; i++) {
		struct ibpm_watched copy = watch->entries[i];

		if (!copy.raised && copy.counter != IBPM_LINK_DOWNED)
			continue;
		ibpm_watched_rises(&watch->entries[i], copy.rises);
		alert_fields(begin(line, "alert"), &copy);
	}
}

static void write_incidents(FILE *out, const void *context)
{
	struct tracker *tracker = (struct tracker *)context;
	struct line line = { .out = out };

	fprintf(out, "ibpm " IBPM_INCIDENTS_FILE " %d", FORMAT_VERSION);
	header_fields(begin(&line, "saved"), tracker);
	FOR_EACH_INCIDENT(incident, tracker) {
		incident_fields(begin(&line, "incident"), incident);
		FOR_EACH_MEMBER(member, incident)
			member_fields(begin(&line, "member"), member);
	}
	for (size_t i = 0; i < tracker->maintenance.count; i++) {
		struct ibpm_maintenance_window *window = &tracker->maintenance.windows[i];

		window_fields(begin(&line, "maintenance"), window);
		for (size_t at = 0; at < window->port_count; at++)
			port_id_fields(begin(&line, "covers"), &window->ports[at]);
	}
	write_alerts(&line, &tracker->alerts.watch);
	fputs("\nend\n", out);
}

struct reader {
	struct tracker *tracker;
	struct line line;
	/* What the next `member` and `covers` lines belong to, unless that line was bad. */
	struct incident *incident;
	bool has_window;
};

static bool read_node(struct reader *reader)
{
	struct ibpm_node node = { 0 };
	struct ibpm_known_node *known;

	node_fields(&reader->line, &node);
	known = reader->line.is_bad ? NULL : ibpm_inventory_add_node(&reader->tracker->inventory);
	if (known)
		known->node = node;
	return known;
}

static bool read_port(struct reader *reader)
{
	struct ibpm_known_port port = { 0 }, *known;

	port_fields(&reader->line, &port);
	known = reader->line.is_bad ? NULL : ibpm_inventory_add_port(&reader->tracker->inventory);
	if (known)
		*known = port;
	return known;
}

static bool read_header(struct reader *reader)
{
	header_fields(&reader->line, reader->tracker);
	return !reader->line.is_bad;
}

static bool read_incident(struct reader *reader)
{
	struct tracker *tracker = reader->tracker;
	struct incident saved = { 0 };
	const char *hosts = incident_fields(&reader->line, &saved);
	uint64_t last_id = tracker->count ? tracker->incidents[tracker->count - 1]->row.id : 0;

	reader->incident = NULL;
	if (reader->line.is_bad || !saved.row.kind || !saved.row.state || saved.row.id <= last_id)
		return false;
	reader->incident = ibpm_incident_add(tracker);
	if (!reader->incident)
		return false;
	saved.hosts = strdup(hosts);
	saved.grew_ns = saved.first_grew_ns = tracker->mono_ns;
	*reader->incident = saved;
	tracker->last_id = IBPM_MAX(tracker->last_id, saved.row.id);
	return true;
}

static bool read_member(struct reader *reader)
{
	struct incident *incident = reader->incident;
	struct member saved = { 0 }, *member;

	member_fields(&reader->line, &saved);
	if (reader->line.is_bad || !incident ||
	    (incident->row.kind != IBPM_INCIDENT_LINK_DEGRADED &&
	     saved.evidence >> IBPM_COUNTER_COUNT) ||
	    (incident->member_count &&
	     ibpm_port_id_order(&incident->members[incident->member_count - 1], &saved) >= 0))
		return false;
	member = ibpm_member_add(incident);
	if (member)
		*member = saved;
	incident->sorted_count = incident->member_count;
	return member;
}

static bool read_window(struct reader *reader)
{
	struct ibpm_maintenance_window window = { 0 };
	struct ibpm_error ignored;

	window_fields(&reader->line, &window);
	reader->has_window = !reader->line.is_bad &&
			     ibpm_maintenance_add(&reader->tracker->maintenance, window.from_ns,
						  window.until_ns, window.note, &ignored) == 0;
	return reader->has_window;
}

static bool read_covered_port(struct reader *reader)
{
	struct ibpm_port_id port = { 0 };
	struct ibpm_error ignored;

	port_id_fields(&reader->line, &port);
	return !reader->line.is_bad && reader->has_window &&
	       ibpm_maintenance_add_port(&reader->tracker->maintenance, port, &ignored) == 0;
}

static bool read_alert(struct reader *reader)
{
	struct tracker *tracker = reader->tracker;
	struct ibpm_watched saved = { 0 };

	alert_fields(&reader->line, &saved);
	return !reader->line.is_bad &&
	       ibpm_watch_restore(&tracker->alerts.watch, &saved, tracker->snapshot->mono_ns,
				  tracker->wall_ns - tracker->saved_ns) == 0;
}

static bool read_line(struct reader *reader, char *line)
{
	static const struct {
		const char *word;
		bool (*read)(struct reader *reader);
	} kinds[] = {
		{ "port", read_port },		 { "node", read_node },
		{ "member", read_member },	 { "saved", read_header },
		{ "incident", read_incident },	 { "maintenance", read_window },
		{ "covers", read_covered_port }, { "alert", read_alert },
	};
	const char *word = strsep(&line, "\t");

	reader->line = (struct line){ .rest = line };
	for (size_t i = 0; i < IBPM_COUNT(kinds); i++)
		if (strcmp(word, kinds[i].word) == 0)
			return kinds[i].read(reader);
	return true;
}

/* Takes every good line. A file with a bad one is kept aside, since the next save replaces it. */
static int read_file(struct tracker *tracker, const char *folder, const char *name,
		     struct ibpm_error *error)
{
	struct reader reader = { .tracker = tracker };
	char path[PATH_MAX], first[32], *all, *rest;
	unsigned line_number = 1, bad_line = 0;
	struct ibpm_error cause;
	bool is_whole = false;
	size_t size;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	snprintf(first, sizeof(first), "ibpm %s %d", name, FORMAT_VERSION);
	rest = all = ibpm_file_read(path, IBPM_MOST_SAVED_BYTES, &size, &cause);
	if (!all && errno == ENOENT)
		return 0;
	if (!all) {
		*error = cause;
		return ibpm_file_keep_aside(path, error);
	}
	if (strcmp(strsep(&rest, "\n"), first) != 0)
		rest = NULL;
	for (char *line; !is_whole && (line = strsep(&rest, "\n"));) {
		line_number++;
		is_whole = strcmp(line, "end") == 0;
		if (!is_whole && !read_line(&reader, line) && !bad_line)
			bad_line = line_number;
	}
	free(all);
	if (is_whole && !bad_line)
		return 0;
	ibpm_fail(error, "%s:%u is damaged", path, bad_line ? bad_line : line_number);
	return ibpm_file_keep_aside(path, error);
}

int64_t ibpm_saved_at(const char *folder, struct ibpm_error *error)
{
	char path[PATH_MAX], start[128] = "";
	const char *header;
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "%s/" IBPM_INCIDENTS_FILE, folder);
	fd = ibpm_open(path, O_RDONLY | O_NONBLOCK, 0, error);
	if (fd < 0)
		return errno == ENOENT ? 0 : ibpm_fail_because(error, "cannot read %s", path);
	length = read(fd, start, sizeof(start) - 1);
	if (length < 0)
		ibpm_fail_errno(error, "cannot read %s", path);
	ibpm_close(fd);
	header = strstr(start, "\nsaved\t");
	if (!header)
		return length < 0 ? -1 : 0;
	return IBPM_MAX(strtoll(header + strlen("\nsaved\t"), NULL, 16), 0);
}

int ibpm_tracker_load(struct tracker *tracker, const char *folder, struct ibpm_error *error)
{
	return read_file(tracker, folder, IBPM_CABLES_FILE, error) |
	       read_file(tracker, folder, IBPM_INCIDENTS_FILE, error);
}

static uint64_t hash_of_cables(const struct ibpm_inventory *inventory)
{
	uint64_t hash = 1;

	for (uint32_t i = 0; i < inventory->node_count; i++)
		hash = ibpm_hash(hash, inventory->nodes[i].node.name,
				 strlen(inventory->nodes[i].node.name));
	for (uint32_t i = 0; i < inventory->port_count; i++) {
		const struct ibpm_known_port *port = &inventory->ports[i];
		const uint64_t fields[] = { port->guid, port->peer_guid, port->bytes_per_s,
					    port->number << 16 | port->peer_number << 8 |
						    port->forgotten };

		hash = ibpm_hash(hash, fields, sizeof(fields));
	}
	return hash;
}

int ibpm_tracker_save(struct tracker *tracker, struct ibpm_error *error)
{
	const char *folder = tracker->services->option(tracker->services, "state_dir");
	uint64_t cables = hash_of_cables(&tracker->inventory);
	char path[PATH_MAX];

	/* It must rise even if this host's clock is behind the last master's. */
	tracker->saved_ns = IBPM_MAX(tracker->wall_ns, tracker->saved_ns + 1);
	snprintf(path, sizeof(path), "%s/" IBPM_CABLES_FILE, folder);
	if ((tracker->saved_cables != cables || access(path, F_OK) < 0) &&
	    ibpm_file_print(path, write_cables, &tracker->inventory, error) < 0)
		return -1;
	tracker->saved_cables = cables;
	snprintf(path, sizeof(path), "%s/" IBPM_INCIDENTS_FILE, folder);
	return ibpm_file_print(path, write_incidents, tracker, error);
}
