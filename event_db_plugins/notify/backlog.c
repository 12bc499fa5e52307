/* SPDX-License-Identifier: BSD-2-Clause */
/* The file is one line with the stamp last delivered, and then a JSON object. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backlog.h"
#include "common/util/files.h"
#include "common/util/units.h"

#define FIRST_LINE_SIZE 21
#define MOST_FILE_SIZE ((size_t)64 << 20)

static json_t *text_or_null(const char *text)
{
	return *text ? json_string(text) : json_null();
}

static json_t *guid_or_null(uint64_t guid)
{
	return guid ? json_sprintf(IBPM_GUID, guid) : json_null();
}

static json_t *port_or_null(unsigned port)
{
	return port ? json_integer(port) : json_null();
}

static json_t *time_or_null(int64_t time_ns)
{
	const int64_t microseconds = time_ns / 1000;

	return time_ns ? json_real((double)microseconds / 1e6) : json_null();
}

/* The fields of `ibpm incidents --format json`, and then two more. */
static json_t *describe(const struct ibpm_incident *incident)
{
	const struct ibpm_incident_row *row = &incident->row;

	return json_pack(
		"{s:I, s:s, s:s, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:I, s:s, s:s, s:o, s:o, s:o, s:I,"
		" s:b, s:b, s:b, s:o, s:o, s:s, s:o}",
		"id", (json_int_t)row->id, "kind", ibpm_incident_kind_name(row->kind), "severity",
		ibpm_incident_severity_name(row->severity), "state",
		ibpm_incident_state_name(row->state), "opened", time_or_null(row->opened_ns),
		"closed", time_or_null(row->closed_ns), "guid", guid_or_null(row->guid), "port",
		port_or_null(row->port), "node_name", text_or_null(incident->node_name),
		"peer_name", text_or_null(incident->peer_name), "links", (json_int_t)row->links,
		"hosts", incident->hosts, "message", incident->message, "note",
		text_or_null(incident->note), "peer_guid", guid_or_null(row->peer_guid),
		"peer_port", port_or_null(row->peer_port), "host_count",
		(json_int_t)row->host_count, "muted", row->flags & IBPM_INCIDENT_MUTED,
		"maintenance", row->flags & IBPM_INCIDENT_IN_MAINTENANCE, "problem",
		row->flags & IBPM_INCIDENT_IS_PROBLEM, "label", text_or_null(incident->label),
		"peer_label", text_or_null(incident->peer_label), "fabric", incident->fabric,
		"time", time_or_null(row->announced_ns));
}

static json_int_t id_of(const struct notice *notice)
{
	return json_integer_value(json_object_get(notice->incident, "id"));
}

static struct ibpm_short_text id_text(uint64_t id)
{
	struct ibpm_short_text text;

	snprintf(text.text, sizeof(text.text), "%" PRIu64, id);
	return text;
}

static unsigned severity_of(const struct notice *notice)
{
	const char *name = json_string_value(json_object_get(notice->incident, "severity"));
	unsigned severity = IBPM_ERROR;

	while (severity && name && strcmp(name, ibpm_incident_severity_name(severity)) != 0)
		severity--;
	return severity;
}

static int read_contents(struct backlog *backlog)
{
	json_t *all = lseek(backlog->fd, FIRST_LINE_SIZE, SEEK_SET) < 0
			      ? NULL
			      : json_loadfd(backlog->fd, JSON_DISABLE_EOF_CHECK, NULL);
	json_t *entry, *seen = json_object_get(all, "seen");
	size_t index;

	backlog->seen = json_is_object(seen) ? json_incref(seen) : NULL;
	json_array_foreach(json_object_get(all, "waiting"), index, entry) {
		struct notice notice = { 0 };
		json_int_t stamp;

		if (backlog->count == BACKLOG_SIZE ||
		    json_unpack(entry, "[I, O]", &stamp, &notice.incident) < 0)
			continue;
		notice.stamp = stamp;
		backlog->notices[backlog->count++] = notice;
	}
	json_decref(all);
	return backlog->seen ? 0 : -1;
}

int backlog_open(struct backlog *backlog, const char *state_dir, struct ibpm_error *error)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/" IBPM_NOTIFICATIONS_FILE, state_dir);
	snprintf(backlog->inherited, sizeof(backlog->inherited),
		 "%s/" IBPM_SHARED_COPY "/" IBPM_NOTIFICATIONS_FILE, state_dir);
	backlog->opened_ns = ibpm_wall_ns();
	backlog->fd = ibpm_open(path, O_RDWR | O_CREAT | O_NOFOLLOW, 0600, error);
	if (backlog->fd < 0)
		return ibpm_fail_because(error, "a restart will notify again: cannot open %s",
					 path);
	if (lseek(backlog->fd, 0, SEEK_END) == 0)
		backlog_note_delivered(backlog->fd, 0);
	if (lseek(backlog->fd, 0, SEEK_END) > FIRST_LINE_SIZE && read_contents(backlog) < 0)
		return ibpm_fail(error, "%s is damaged, so open incidents are notified again",
				 path);
	return 0;
}

int backlog_save(const struct backlog *backlog, struct ibpm_error *error)
{
	json_t *waiting = json_array(), *all;
	int result = 0;
	ssize_t length;
	char *text;

	for (size_t i = 0; i < backlog->count; i++)
		result |= json_array_append_new(
			waiting, json_pack("[I, O]", (json_int_t)backlog->notices[i].stamp,
					   backlog->notices[i].incident));
	all = json_pack("{s:O, s:o}", "seen", backlog->seen, "waiting", waiting);
	text = result == 0 ? json_dumps(all, JSON_COMPACT) : NULL;
	json_decref(all);
	length = text ? (ssize_t)strlen(text) : -1;
	if (!text || pwrite(backlog->fd, text, (size_t)length, FIRST_LINE_SIZE) != length ||
	    ftruncate(backlog->fd, FIRST_LINE_SIZE + length) < 0)
		result = ibpm_fail_errno(
			error,
			"a restart may notify again: cannot write the file " IBPM_NOTIFICATIONS_FILE
			" in state_dir");
	free(text);
	return result;
}

void backlog_close(struct backlog *backlog)
{
	while (backlog->count)
		backlog_remove(backlog, &backlog->notices[backlog->count - 1]);
	json_decref(backlog->seen);
	ibpm_close(backlog->fd);
}

/* The stamps that the last master has passed on, by id, or NULL. What still waited is not there. */
static json_t *read_inherited(const struct backlog *backlog)
{
	struct ibpm_error ignored;
	size_t size, index;
	char *text = ibpm_file_read(backlog->inherited, MOST_FILE_SIZE, &size, &ignored);
	json_t *all = text && size > FIRST_LINE_SIZE
			      ? json_loads(text + FIRST_LINE_SIZE, JSON_DISABLE_EOF_CHECK, NULL)
			      : NULL;
	json_t *entry, *seen = json_incref(json_object_get(all, "seen"));

	json_array_foreach(json_object_get(all, "waiting"), index, entry) {
		const struct notice notice = { .incident = json_array_get(entry, 1) };

		json_object_del(seen, id_text((uint64_t)id_of(&notice)).text);
	}
	json_decref(all);
	free(text);
	return seen;
}

/* Whoever has just turned notifications on needs none of what is over. */
static bool is_wanted(const struct backlog *backlog, const json_t *inherited,
		      const struct ibpm_incident_row *row)
{
	return backlog->seen || inherited || row->state == IBPM_INCIDENT_OPEN ||
	       row->announced_ns > backlog->opened_ns;
}

static bool has_stamp(const json_t *stamps, const struct ibpm_incident_row *row)
{
	return json_integer_value(json_object_get(stamps, id_text(row->id).text)) ==
	       row->announced_ns;
}

int backlog_compare(struct backlog *backlog, const struct ibpm_state_table *table,
		    void (*take)(void *context, const struct ibpm_incident *incident),
		    void *context)
{
	json_t *seen = json_object(), *inherited = read_inherited(backlog);
	struct ibpm_incident incident;
	const struct ibpm_incident_row *row = &incident.row;
	int result = seen ? 0 : -1;

	for (uint32_t i = 0; seen && ibpm_incident_read(table, i, &incident); i++) {
		if (!row->announced_ns)
			continue;
		result |= json_object_set_new(seen, id_text(row->id).text,
					      json_integer(row->announced_ns));
		if (!has_stamp(backlog->seen, row) && !has_stamp(inherited, row) &&
		    is_wanted(backlog, inherited, row))
			take(context, &incident);
	}
	json_decref(inherited);
	if (seen) {
		json_decref(backlog->seen);
		backlog->seen = seen;
	}
	return result;
}

int backlog_add(struct backlog *backlog, const struct ibpm_incident *incident)
{
	struct notice notice = { .stamp = incident->row.announced_ns,
				 .incident = describe(incident) };
	struct notice *least = backlog->notices;

	if (!notice.incident)
		return -1;
	if (backlog->count == BACKLOG_SIZE) {
		for (size_t i = 1; i < backlog->count; i++)
			if (severity_of(&backlog->notices[i]) < severity_of(least))
				least = &backlog->notices[i];
		backlog->dropped++;
		if (severity_of(&notice) < severity_of(least)) {
			json_decref(notice.incident);
			return 0;
		}
		backlog_remove(backlog, least);
	}
	backlog->notices[backlog->count++] = notice;
	return 0;
}

static bool is_first_of_its_incident(const struct backlog *backlog, const struct notice *notice)
{
	for (const struct notice *earlier = backlog->notices; earlier < notice; earlier++)
		if (id_of(earlier) == id_of(notice))
			return false;
	return true;
}

struct notice *backlog_next(struct backlog *backlog, int64_t mono_ns)
{
	struct notice *next = NULL;

	for (struct notice *notice = backlog->notices; notice < backlog->notices + backlog->count;
	     notice++)
		if (notice->due_ns <= mono_ns &&
		    (!next || severity_of(notice) > severity_of(next)) &&
		    is_first_of_its_incident(backlog, notice))
			next = notice;
	return next;
}

struct notice *backlog_find(struct backlog *backlog, int64_t stamp)
{
	for (size_t i = 0; i < backlog->count; i++)
		if (backlog->notices[i].stamp == stamp)
			return &backlog->notices[i];
	return NULL;
}

void backlog_remove(struct backlog *backlog, struct notice *notice)
{
	json_decref(notice->incident);
	memmove(notice, notice + 1,
		(size_t)(backlog->notices + --backlog->count - notice) * sizeof(*notice));
}

void backlog_lock_for_run(int fd)
{
	fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK });
}

void backlog_note_delivered(int fd, int64_t stamp)
{
	char line[FIRST_LINE_SIZE + 1];

	snprintf(line, sizeof(line), "%020" PRId64 "\n", stamp);
	/* If this fails, so does the plugin's own save, which reports it. */
	if (pwrite(fd, line, FIRST_LINE_SIZE, 0) < 0)
		return;
}

bool backlog_take_over(struct backlog *backlog)
{
	struct flock lock = { .l_type = F_WRLCK };
	char line[FIRST_LINE_SIZE + 1] = "";
	struct notice *delivered = NULL;

	if (fcntl(backlog->fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK)
		return false;
	if (pread(backlog->fd, line, FIRST_LINE_SIZE, 0) > 0)
		delivered = backlog_find(backlog, strtoll(line, NULL, 10));
	if (delivered)
		backlog_remove(backlog, delivered);
	return true;
}
