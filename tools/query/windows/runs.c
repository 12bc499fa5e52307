/* SPDX-License-Identifier: BSD-2-Clause */
/* perfmgr/consumers/windows/announce.h has the messages that are read here. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/query/windows/runs.h"

/* The first release gave an event the time after the file had been written. */
#define MOST_DELAY_NS IBPM_MINUTE

struct search {
	struct ibpm_db *db;
	struct ibpm_span span;
	bool has_folder;
	struct ibpm_runs files; /* newest first; has_file is cleared once an event takes one */
	struct ibpm_runs open;	/* whose start has been read, but no end */
	struct ibpm_runs *found;
};

/* Takes over the run's hosts. */
static void add(struct ibpm_db *db, struct ibpm_runs *runs, const struct ibpm_run *run)
{
	if (ibpm_grow(&runs->items, runs->count, sizeof(*run))) {
		runs->items[runs->count++] = *run;
		return;
	}
	free(run->hosts);
	ibpm_sql_fail(&db->sql, "out of memory");
}

static void add_file(void *context, __attribute__((unused)) const char *path,
		     const struct ibpm_window_file *file)
{
	struct search *search = context;

	if (file)
		add(search->db, &search->files,
		    &(struct ibpm_run){ .file = *file,
					.has_file = true,
					.state = file->head.stopped_ns ? IBPM_RUN_STOPPED
								       : IBPM_RUN_RUNNING,
					.host_count = -1 });
}

static int newest_first(const void *left, const void *right)
{
	const struct ibpm_window_head *a = &((const struct ibpm_run *)left)->file.head,
				      *b = &((const struct ibpm_run *)right)->file.head;

	return (a->started_ns < b->started_ns) - (a->started_ns > b->started_ns);
}

static void sort(struct ibpm_runs *runs)
{
	if (runs->count)
		qsort(runs->items, runs->count, sizeof(*runs->items), newest_first);
}

/* Keeps the run if it overlaps the span, and leaves out what came after. */
static void finish(struct search *search, struct ibpm_run run)
{
	struct ibpm_window_head *head = &run.file.head;
	int64_t first_ns = head->started_ns ? head->started_ns : head->stopped_ns;

	if (first_ns > search->span.until_ns ||
	    (run.state != IBPM_RUN_RUNNING &&
	     IBPM_MAX(first_ns, head->stopped_ns) <= search->span.since_ns)) {
		free(run.hosts);
		return;
	}
	if (head->stopped_ns > search->span.until_ns) {
		head->stopped_ns = 0;
		run.state = IBPM_RUN_RUNNING;
		run.summary = (struct ibpm_run_summary){ 0 };
	}
	add(search->db, search->found, &run);
}

/* Steps over `words` if the text begins with them. */
static bool skip(const char **text, const char *words)
{
	bool is_there = strncmp(*text, words, strlen(words)) == 0;

	*text += is_there ? strlen(words) : 0;
	return is_there;
}

/* Reads a number, and steps over it and the words that must follow. */
static bool read_number(const char **text, int64_t *number, const char *words)
{
	size_t digits = strspn(*text, "0123456789");

	*number = strtoll(*text, NULL, 10);
	*text += digits;
	return digits && skip(text, words);
}

static bool read_name(const char **text, char name[IBPM_WINDOW_NAME_SIZE])
{
	size_t length = strcspn(*text, " ");

	if (length >= IBPM_WINDOW_NAME_SIZE)
		return false;
	memcpy(name, *text, length);
	name[length] = '\0';
	*text += length;
	return true;
}

/* Reads up to the verb. */
static bool read_subject(const char **text, struct ibpm_window_file *file)
{
	int64_t owner, ports;

	if (!*text || !skip(text, "window ") || !read_name(text, file->name) ||
	    !skip(text, " of user ") || !read_number(text, &owner, " on ") ||
	    !read_number(text, &ports, " ports "))
		return false;
	file->head.owner = (uint32_t)owner;
	file->head.ports = (uint32_t)ports;
	return true;
}

static struct ibpm_run_summary read_summary(const char *text)
{
	struct ibpm_run_summary summary = { .is_incomplete = strstr(text, "(incomplete)") };

	text = strchrnul(text, ':');
	summary.is_known = skip(&text, ": ") &&
			   read_number(&text, &summary.xmit_bytes, " bytes sent, ") &&
			   read_number(&text, &summary.rcv_bytes, " received, ") &&
			   read_number(&text, &summary.errors, " errors, ") &&
			   read_number(&text, &summary.peer_errors, " at the peers");
	if (skip(&text, ", evenness "))
		summary.evenness = strtod(text, NULL);
	return summary;
}

/* Gives the run the file that its start's event belongs to, if that is still there. */
static void take_file(struct search *search, struct ibpm_run *run)
{
	const struct ibpm_window_head *head = &run->file.head;
	struct ibpm_run *files = search->files.items;
	size_t low = 0, high = search->files.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ibpm_window_run(&files[middle].file.head) > ibpm_window_run(head))
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low; i < search->files.count &&
			     files[i].file.head.started_ns > head->started_ns - MOST_DELAY_NS;
	     i++) {
		/* Its name may have been taken over since. */
		if (files[i].has_file && files[i].file.head.owner == head->owner &&
		    (strcmp(files[i].file.name, run->file.name) == 0 ||
		     ibpm_window_run(&files[i].file.head) == ibpm_window_run(head))) {
			run->file = files[i].file;
			run->state = files[i].state;
			run->has_file = true;
			files[i].has_file = false;
			return;
		}
	}
}

/* No event says when it ended. The first release had none for a deletion or an expiry. */
static void finish_without_end(struct search *search, struct ibpm_run run, bool was_replaced)
{
	take_file(search, &run);
	if (!run.has_file && (was_replaced || search->has_folder))
		run.state = IBPM_RUN_DELETED;
	else if (!run.has_file && run.host_count < 0)
		run.state = IBPM_RUN_UNKNOWN;
	finish(search, run);
}

static void read_start(struct search *search, struct ibpm_run run, const char *text)
{
	if (!skip(&text, ", with ") || !read_number(&text, &run.host_count, " host"))
		run.host_count = -1;
	text = strchrnul(text, ':');
	if (skip(&text, ": ") && !(run.hosts = strdup(text)))
		ibpm_sql_fail(&search->db->sql, "out of memory");
	add(search->db, &search->open, &run);
}

static void read_end(struct search *search, struct ibpm_run run, const char *text, int64_t time_ns)
{
	if (run.file.head.started_ns)
		take_file(search, &run);
	if (run.state == IBPM_RUN_RUNNING)
		run.file.head.stopped_ns = time_ns;
	run.state = skip(&text, "stopped")   ? IBPM_RUN_STOPPED
		    : skip(&text, "expired") ? IBPM_RUN_EXPIRED
					     : IBPM_RUN_DELETED;
	run.summary = read_summary(text);
	finish(search, run);
}

/* Takes the open run of that name out of the list. */
static bool take_open(struct search *search, const char *name, struct ibpm_run *run)
{
	struct ibpm_runs *open = &search->open;

	for (size_t i = open->count; i-- > 0;) {
		if (strcmp(open->items[i].file.name, name) == 0) {
			*run = open->items[i];
			open->items[i] = open->items[--open->count];
			return true;
		}
	}
	return false;
}

/* For a run whose start's event has been pruned, or was before the database began. */
static void find_start(const struct search *search, struct ibpm_run *run, int64_t end_ns)
{
	for (size_t i = 0; i < search->files.count && !run->file.head.started_ns; i++) {
		const struct ibpm_run *file = &search->files.items[i];

		if (file->has_file && file->file.head.started_ns < end_ns &&
		    strcmp(file->file.name, run->file.name) == 0)
			run->file.head.started_ns = file->file.head.started_ns;
	}
}

static void read_event(struct search *search, const char *text, int64_t time_ns)
{
	struct ibpm_run run = { .host_count = -1 }, open;
	bool is_open;

	if (!read_subject(&text, &run.file))
		return;
	is_open = take_open(search, run.file.name, &open);
	if (skip(&text, "started")) {
		if (is_open)
			finish_without_end(search, open, true);
		run.file.head.started_ns = time_ns;
		read_start(search, run, text);
	} else if (skip(&text, "renamed ")) {
		if (is_open) {
			read_name(&text, open.file.name);
			add(search->db, &search->open, &open);
		}
	} else {
		if (!is_open)
			find_start(search, &run, time_ns);
		read_end(search, is_open ? open : run, text, time_ns);
	}
}

/* A run may have begun at any time before the span, so all events are read. */
static void read_events(struct search *search)
{
	sqlite3_stmt *row = ibpm_db_query(
		search->db, "SELECT message, time FROM event WHERE type = 'window' ORDER BY id",
		NULL);

	while (ibpm_db_next(search->db, row))
		read_event(search, ibpm_db_text(row, 0), ibpm_db_time_ns(row, 1));
	while (search->open.count)
		finish_without_end(search, search->open.items[--search->open.count], false);
}

int ibpm_query_runs(struct ibpm_db *db, const char *folder, struct ibpm_span span,
		    struct ibpm_runs *runs, struct ibpm_error *error)
{
	struct search search = { .db = db, .span = span, .found = runs };

	*runs = (struct ibpm_runs){ 0 };
	search.has_folder = ibpm_window_scan(folder, add_file, &search, error) == 0;
	if (!search.has_folder && errno != ENOENT)
		return -1;
	ibpm_db_begin(db);
	sort(&search.files);
	read_events(&search);
	for (size_t i = 0; i < search.files.count; i++)
		if (search.files.items[i].has_file)
			finish(&search, search.files.items[i]);
	sort(runs);
	ibpm_runs_release(&search.files);
	ibpm_runs_release(&search.open);
	return ibpm_db_end(db, error);
}

void ibpm_runs_release(struct ibpm_runs *runs)
{
	for (size_t i = 0; i < runs->count; i++)
		free(runs->items[i].hosts);
	free(runs->items);
	*runs = (struct ibpm_runs){ 0 };
}

const char *ibpm_run_state_name(enum ibpm_run_state state)
{
	static const char *const names[] = { "running", "stopped", "deleted", "expired",
					     "unknown" };

	return names[state];
}
