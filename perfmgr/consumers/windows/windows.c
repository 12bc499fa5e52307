/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/protocol.h"
#include "common/snapshot/selection.h"
#include "common/util/units.h"
#include "perfmgr/consumers/windows/announce.h"
#include "perfmgr/consumers/windows/earlier.h"
#include "perfmgr/consumers/windows/storage.h"
#include "perfmgr/consumers/windows/windows.h"
#include "perfmgr/control/requests.h"

/*
 * The rate limit for ordinary users. Starting a window costs 1 s, or 1 s for each 2,000 ports if
 * that is more. A user who owes 40 s must wait, and the debt falls by 1 s each second. For small
 * windows, that allows a burst of 40 starts and then one a second.
 */
#define WINDOW_COST_NS IBPM_SECOND
#define PORT_COST_NS (IBPM_SECOND / 2000)
#define CREDIT_NS (40 * IBPM_SECOND)
/* All ordinary users together get the rate of this many. */
#define USERS_AT_FULL_RATE 4
#define TRACKED_USERS 256
/* Of an ordinary user's earlier totals: 2,048 ports with their peers, at both edges. */
#define MOST_UPLOADED 8192
#define JOB_PREFIX "job-" /* as in etc/slurm/ibpm-functions */

struct windows {
	const struct ibpm_host *services;
	struct ibpm_requests *requests;
	const struct ibpm_snapshot *snapshot;
	int64_t life_ns, opened_ns, next_search_ns;
	int64_t trusted_uid;
	int64_t all_paid_until_ns;
	struct account {
		uint32_t uid;
		int64_t paid_until_ns;
	} accounts[TRACKED_USERS];
	struct ibpm_uploads uploads;
	struct ibpm_window_storage storage;
};

struct command {
	uint32_t uid;
	bool privileged;
	pid_t pid;
	bool is_tied; /* to that process */
	bool is_temporary;
	const struct ibpm_upload *earlier; /* for a window of the past, with the next two */
	int64_t started_ns, stopped_ns;
	const char *name;
	struct ibpm_stored_window *known;
	int node_count;
	const char *const *nodes;
	struct ibpm_error error;
};

/* Charges for both edges at the start, so that a window can always be stopped. */
static int charge(struct windows *windows, struct command *command, uint32_t ports)
{
	int64_t now = ibpm_mono_ns(), cost_ns = IBPM_MAX(WINDOW_COST_NS, ports * PORT_COST_NS),
		owed_ns;
	struct account *account = windows->accounts;

	for (struct account *other = account;
	     other < windows->accounts + TRACKED_USERS && account->uid != command->uid; other++)
		if (other->uid == command->uid || other->paid_until_ns < account->paid_until_ns)
			account = other;
	account->uid = command->uid;
	owed_ns = IBPM_MAX(account->paid_until_ns, windows->all_paid_until_ns) - now;
	if (owed_ns >= CREDIT_NS)
		return ibpm_fail(
			&command->error,
			"too many windows were started: the rate limit allows the next in %s",
			ibpm_format_duration(owed_ns - CREDIT_NS + IBPM_SECOND).text);
	account->paid_until_ns = IBPM_MAX(account->paid_until_ns, now) + cost_ns;
	windows->all_paid_until_ns =
		IBPM_MAX(windows->all_paid_until_ns, now) + cost_ns / USERS_AT_FULL_RATE;
	return 0;
}

static bool *choose(const struct ibpm_snapshot *snapshot, struct command *command)
{
	bool *chosen =
		ibpm_selection(snapshot, command->node_count, command->nodes, &command->error);

	if (chosen && !command->node_count)
		ibpm_window_choose_default(snapshot, chosen);
	return chosen;
}

static void announce(const struct windows *windows, const struct command *command,
		     const struct ibpm_window *window)
{
	struct ibpm_window running = *window;

	running.end = NULL;
	if (command->stopped_ns)
		ibpm_window_announce_edge(windows->services, command->name, &running);
	ibpm_window_announce_edge(windows->services, command->name, window);
}

static int store(struct windows *windows, struct command *command, struct ibpm_window *window)
{
	if (ibpm_window_storage_store(&windows->storage, command->name, window, &command->error) <
	    0)
		return -1;
	announce(windows, command, window);
	return 0;
}

/* An ordinary user cannot keep a name from the prolog by taking it first. */
static bool takes_name_over(const struct windows *windows, const struct command *command)
{
	uint32_t owner = command->known ? command->known->file.head.owner : command->uid;

	if (owner == command->uid || owner == 0 || owner == geteuid() ||
	    owner == windows->trusted_uid)
		return false;
	return command->uid == windows->trusted_uid ||
	       (command->privileged && strncmp(command->name, JOB_PREFIX, strlen(JOB_PREFIX)) == 0);
}

/* The window that has the name goes on under another, or becomes an earlier run. */
static int store_in_its_place(struct windows *windows, struct command *command,
			      struct ibpm_window *window)
{
	struct ibpm_window_storage *storage = &windows->storage;
	const struct ibpm_window_file before = command->known->file;
	bool takes_over = takes_name_over(windows, command);
	char aside[IBPM_WINDOW_NAME_SIZE] = "";

	if (takes_over)
		ibpm_window_storage_name_aside(storage, &before, aside);
	if (ibpm_window_storage_replace(storage, command->known, takes_over ? aside : NULL, window,
					&command->error) < 0)
		return -1;
	if (takes_over)
		ibpm_window_announce_loss(windows->services, &before, "renamed", aside);
	announce(windows, command, window);
	return 0;
}

/* Returns the stop of a window that lies wholly in the past, for free(). */
static struct ibpm_snapshot *move_into_past(struct ibpm_window *window, struct ibpm_snapshot *edge,
					    const struct command *command)
{
	const struct ibpm_upload *earlier = command->earlier;
	struct ibpm_snapshot *end = command->stopped_ns ? malloc(edge->size) : NULL;

	if (end) {
		memcpy(end, edge, edge->size);
		ibpm_edge_take_back(end, command->stopped_ns, true, earlier->ports, earlier->count);
	}
	ibpm_edge_take_back(edge, command->started_ns, false, earlier->ports, earlier->count);
	window->head.started_ns = command->started_ns;
	window->head.stopped_ns = command->stopped_ns;
	window->end = end;
	return end;
}

static int store_first_edge(struct windows *windows, struct command *command, const bool *chosen,
			    struct ibpm_snapshot *edge)
{
	uint8_t *asked_for = calloc((size_t)edge->port_count + 8, 1);
	struct ibpm_window window = { .head = { .started_ns = ibpm_wall_ns(),
						.owner = command->uid,
						.pid = command->is_tied ? command->pid : 0,
						.is_temporary = command->is_temporary },
				      asked_for,
				      edge,
				      NULL };
	struct ibpm_snapshot *end =
		command->earlier ? move_into_past(&window, edge, command) : NULL;
	int result;

	if (!asked_for || (command->stopped_ns && !end)) {
		free(asked_for);
		free(end);
		return ibpm_fail(&command->error, "out of memory");
	}
	for (uint32_t i = 0; i < edge->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(edge, i);
		uint32_t index = ibpm_snapshot_find(windows->snapshot, port->guid, port->number);

		asked_for[i] = index != IBPM_NO_PORT && chosen[index];
		window.head.ports += ibpm_window_measures(&window, i);
	}
	result = (command->known ? store_in_its_place : store)(windows, command, &window);
	free(asked_for);
	free(end);
	return result;
}

static bool is_ordinary(const struct windows *windows, const struct command *command)
{
	return !command->privileged && command->uid != windows->trusted_uid;
}

static int start(struct windows *windows, struct command *command)
{
	bool ordinary = is_ordinary(windows, command);
	bool takes_over = takes_name_over(windows, command);
	struct ibpm_snapshot *ports = NULL, *edge = NULL;
	bool *chosen;
	int result = -1;

	if (command->known && !command->known->file.head.stopped_ns && !takes_over)
		return ibpm_fail(&command->error, "window %s is already running", command->name);
	if (!windows->snapshot)
		return ibpm_fail(&command->error,
				 "there has been no sweep yet; `ibpm status` says why");
	chosen = choose(windows->snapshot, command);
	if (chosen && !(ports = ibpm_snapshot_with_peers(windows->snapshot, chosen)))
		ibpm_fail(&command->error, "out of memory");
	if (ports &&
	    ibpm_window_storage_check_room(&windows->storage, takes_over ? NULL : command->known,
					   command->uid, ordinary, ports->size,
					   &command->error) == 0 &&
	    (!ordinary || charge(windows, command, ports->port_count) == 0))
		edge = ibpm_requests_read_ports(windows->requests, ports, &command->error);
	if (edge)
		result = store_first_edge(windows, command, chosen, edge);
	free(edge);
	free(ports);
	free(chosen);
	return result;
}

static int stop(struct windows *windows, struct command *command)
{
	struct ibpm_snapshot *edge = NULL;
	struct ibpm_window window;
	int result = -1;
	char *data;

	if (command->known->file.head.stopped_ns)
		return ibpm_fail(&command->error, "window %s has already stopped", command->name);
	data = ibpm_window_load(windows->storage.folder, &command->known->file, &window,
				&command->error);
	if (data)
		edge = ibpm_requests_read_ports(windows->requests, window.start, &command->error);
	if (edge) {
		window.end = edge;
		window.head.stopped_ns = ibpm_wall_ns();
		result = store(windows, command, &window);
	}
	free(edge);
	free(data);
	return result;
}

/* A running window is shown up to the last sweep, so that a report sends no MAD. */
static int report(struct windows *windows, struct command *command)
{
	struct ibpm_snapshot *so_far = NULL;
	struct ibpm_window window;
	struct iovec parts[4];
	char *data = ibpm_window_load(windows->storage.folder, &command->known->file, &window,
				      &command->error);

	if (!data)
		return -1;
	if (!window.end && windows->snapshot) {
		bool *wanted = ibpm_snapshot_flags(windows->snapshot, window.start);

		window.end = so_far =
			wanted ? ibpm_snapshot_subset(windows->snapshot, wanted) : NULL;
		free(wanted);
	}
	ibpm_window_encode(&window, parts);
	for (int i = 0; i < 4; i++)
		windows->services->answer(windows->services, parts[i].iov_base, parts[i].iov_len);
	free(so_far);
	free(data);
	return 0;
}

static int remove_run(struct windows *windows, struct ibpm_stored_window *stored, const char *verb,
		      struct ibpm_error *error)
{
	const struct ibpm_window_file file = stored->file;

	if (ibpm_window_storage_remove(&windows->storage, stored, error) < 0)
		return -1;
	ibpm_window_announce_loss(windows->services, &file, verb, "while running");
	return 0;
}

/* With the earlier runs of its name, but for those of other owners. */
static int delete_window(struct windows *windows, struct command *command)
{
	uint32_t owner = command->known->file.head.owner;

	if (remove_run(windows, command->known, "deleted", &command->error) < 0)
		return -1;
	for (size_t i = windows->storage.count; i-- > 0;) {
		struct ibpm_stored_window *stored = &windows->storage.windows[i];

		if (stored->file.head.owner == owner &&
		    strcmp(stored->file.name, command->name) == 0 &&
		    ibpm_window_storage_remove(&windows->storage, stored, &command->error) < 0)
			return -1;
	}
	return 0;
}

static int64_t expiry(const struct windows *windows, const struct ibpm_window_head *head)
{
	int64_t last_edge_ns = IBPM_MAX(head->started_ns, head->stopped_ns);

	return last_edge_ns < INT64_MAX - windows->life_ns ? last_edge_ns + windows->life_ns : 0;
}

static void list(const struct windows *windows)
{
	const struct ibpm_window_storage *storage = &windows->storage;

	ibpm_answer(windows->services,
		    "[windows]\nname\t#owner\t#ports\t@started\t@stopped\t@expires\n");
	for (const struct ibpm_stored_window *at = storage->windows;
	     at < storage->windows + storage->count; at++)
		if (!at->file.is_earlier)
			ibpm_answer(windows->services,
				    "%s\t%u\t%u\t%" PRId64 "\t%.0" PRId64 "\t%" PRId64 "\n",
				    at->file.name, at->file.head.owner, at->file.head.ports,
				    at->file.head.started_ns, at->file.head.stopped_ns,
				    expiry(windows, &at->file.head));
}

static int run_command(struct windows *windows, const char *verb, struct command *command)
{
	static const struct {
		const char *verb;
		int (*action)(struct windows *windows, struct command *command);
	} actions[] = { { "start", start }, { "start-tied", start }, { "start-temporary", start },
			{ "stop", stop },   { "report", report },    { "delete", delete_window } };
	int (*action)(struct windows *, struct command *) = NULL;

	for (size_t i = 0; i < IBPM_COUNT(actions); i++)
		if (strcmp(verb, actions[i].verb) == 0)
			action = actions[i].action;
	if (!action || (action != start && command->node_count))
		return ibpm_fail(&command->error, IBPM_NO_SUCH_MARK_COMMAND);
	if (!ibpm_window_name_is_good(command->name))
		return ibpm_fail(&command->error, IBPM_WINDOW_NAME_RULE);
	if (!ibpm_window_storage_reserve(&windows->storage))
		return ibpm_fail(&command->error, "out of memory");
	command->known = ibpm_window_storage_find(&windows->storage, command->name);
	if (!command->known && action != start)
		return ibpm_fail(&command->error, "there is no window %s; see `ibpm mark list`",
				 command->name);
	if (command->known && action != report && !command->privileged &&
	    command->known->file.head.owner != command->uid &&
	    !(action == start && takes_name_over(windows, command)))
		return ibpm_fail(&command->error, "permission denied: window %s belongs to user %u",
				 command->name, command->known->file.head.owner);
	return action(windows, command);
}

static int run_earlier(struct windows *windows, struct command *command)
{
	size_t most = windows->snapshot ? 2 * (size_t)windows->snapshot->port_count : 0;

	return ibpm_uploads_add(&windows->uploads, command->uid, command->pid,
				is_ordinary(windows, command) ? IBPM_MIN(most, MOST_UPLOADED)
							      : most,
				command->node_count, command->nodes, &command->error);
}

static int run_start_earlier(struct windows *windows, struct command *command)
{
	struct ibpm_upload *upload;
	int result;

	if (command->node_count < 3)
		return ibpm_fail(&command->error, IBPM_NO_SUCH_MARK_COMMAND);
	command->started_ns = ibpm_parse_count(command->nodes[0]);
	command->stopped_ns = ibpm_parse_count(command->nodes[1]);
	if (command->started_ns <= 0 ||
	    IBPM_MAX(command->started_ns, command->stopped_ns) > ibpm_wall_ns() ||
	    (command->stopped_ns && command->stopped_ns < command->started_ns))
		return ibpm_fail(&command->error,
				 "those times are not in the past, or not in order");
	upload = ibpm_uploads_find(&windows->uploads, command->uid, command->pid,
				   ibpm_parse_count(command->nodes[2]), &command->error);
	if (!upload)
		return -1;
	command->earlier = upload;
	command->nodes += 3;
	command->node_count -= 3;
	result = run_command(windows, "start", command);
	ibpm_upload_release(upload);
	return result;
}

/* The words are the client's uid, whether it is privileged, its pid, and the verb with its own. */
static int windows_command(void *context, int count, const char *const *words)
{
	struct windows *windows = context;
	struct command command = {
		.uid = (uint32_t)ibpm_parse_count(words[0]),
		.privileged = *words[1] == '1',
		.pid = (pid_t)ibpm_parse_count(words[2]),
		.is_tied = strncmp(words[3], "start-t", strlen("start-t")) == 0,
		.is_temporary = strcmp(words[3], "start-temporary") == 0,
		.name = count > 4 ? words[4] : "",
		.node_count = IBPM_MAX(count - 5, 0),
		.nodes = words + IBPM_MIN(count, 5),
	};
	int result = 0;

	if (strcmp(words[3], "list") == 0)
		list(windows);
	else if (strcmp(words[3], "earlier") == 0)
		result = run_earlier(windows, &command);
	else if (strcmp(words[3], "start-earlier") == 0)
		result = run_start_earlier(windows, &command);
	else
		result = run_command(windows, words[3], &command);
	if (result < 0)
		ibpm_answer(windows->services, "%s", command.error.text);
	return result;
}

static void windows_snapshot(void *context, const struct ibpm_snapshot *snapshot)
{
	((struct windows *)context)->snapshot = snapshot;
}

/* Deleting cannot be undone, so a wall clock that is ahead is never enough for it. */
static bool has_expired(const struct windows *windows, const struct ibpm_stored_window *stored)
{
	int64_t now_ns = ibpm_mono_ns();

	if (now_ns - stored->edge_mono_ns < windows->life_ns)
		return false;
	return !stored->from_file ||
	       (expiry(windows, &stored->file.head) <= ibpm_wall_ns() &&
		now_ns - windows->opened_ns >= IBPM_MIN(windows->life_ns, IBPM_CLOCK_SETTLES_NS));
}

static bool is_orphan(const struct ibpm_window_head *head)
{
	return head->pid > 0 && (!head->stopped_ns || head->is_temporary) &&
	       getpgid(head->pid) < 0 && errno == ESRCH;
}

/* For an `ibpm run` that was killed, or that ended while the manager was away or paused. */
static void end_orphan(struct windows *windows, struct ibpm_stored_window *stored)
{
	char name[IBPM_WINDOW_NAME_SIZE];
	struct command command = { .name = name, .known = stored };

	memcpy(name, stored->file.name, sizeof(name));
	if (!stored->file.head.stopped_ns)
		stop(windows, &command);
	if (stored->file.head.is_temporary)
		remove_run(windows, stored, "deleted", &command.error);
}

static void tidy(void *context)
{
	struct windows *windows = context;
	bool seeks_orphans = windows->snapshot && ibpm_mono_ns() >= windows->next_search_ns;
	int64_t deadline_ns = ibpm_mono_ns() + IBPM_SECOND;
	struct ibpm_error error;

	for (size_t i = windows->storage.count; i-- > 0;) {
		struct ibpm_stored_window *stored = &windows->storage.windows[i];

		if (has_expired(windows, stored))
			remove_run(windows, stored, "expired", &error);
		else if (seeks_orphans && ibpm_mono_ns() < deadline_ns &&
			 is_orphan(&stored->file.head))
			end_orphan(windows, stored);
	}
	ibpm_uploads_expire(&windows->uploads, ibpm_mono_ns() - IBPM_MINUTE);
	if (seeks_orphans)
		windows->next_search_ns = ibpm_mono_ns() + IBPM_SECOND / 2;
}

static int64_t find_trusted_uid(const struct ibpm_host *services)
{
	const char *name = services->option(services, "windows.trusted_user");
	struct passwd user, *found = NULL;
	char strings[4096];

	if (!name || ibpm_parse_count(name) >= 0)
		return name ? ibpm_parse_count(name) : -1;
	if (getpwnam_r(name, &user, strings, sizeof(strings), &found) != 0 || !found)
		services->set_fault(services, "windows.trusted_user: there is no such user");
	return found ? (int64_t)found->pw_uid : -1;
}

static int windows_open(const struct ibpm_host *services, void **context)
{
	struct windows *windows = calloc(1, sizeof(*windows));

	if (!windows) {
		services->set_fault(services, "out of memory");
		return -1;
	}
	windows->services = services;
	windows->requests = *context;
	windows->life_ns = ibpm_parse_count(services->option(services, "windows.expire"));
	windows->opened_ns = ibpm_mono_ns();
	windows->trusted_uid = find_trusted_uid(services);
	ibpm_window_storage_open(&windows->storage, services);
	*context = windows;
	return 0;
}

static void windows_close(void *context)
{
	ibpm_uploads_expire(&((struct windows *)context)->uploads, IBPM_NEVER);
	free(((struct windows *)context)->storage.windows);
	free(context);
}

const struct ibpm_plugin ibpm_windows = {
	IBPM_PLUGIN_HEADER,	.events = IBPM_BIT(IBPM_EVENT_SWEEP),
	.open = windows_open,	.snapshot = windows_snapshot,
	.flush = tidy,		.command = windows_command,
	.close = windows_close, .flags = IBPM_PLUGIN_WANTS_TOPOLOGY,
};
