/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <string.h>

#include "common/protocol.h"
#include "common/util/files.h"
#include "perfmgr/consumers/windows/storage.h"

/* NOLINTNEXTLINE(misc-redundant-expression): they are equal today */
_Static_assert(IBPM_MAX_WINDOW_SIZE <= IBPM_MAX_ANSWER, "both edges go into one answer");

#define MAX_EDGE_SIZE (IBPM_MAX_WINDOW_SIZE / 2 - (1 << 20))
#define MAX_SIZE (UINT64_C(2) << 30)
#define MAX_WINDOWS_PER_USER 32
#define MAX_SIZE_PER_USER (UINT64_C(128) << 20)
#define MAX_EARLIER_SIZE (UINT64_C(512) << 20)

struct ibpm_stored_window *ibpm_window_storage_find(struct ibpm_window_storage *storage,
						    const char *name)
{
	for (size_t i = 0; i < storage->count; i++)
		if (!storage->windows[i].file.is_earlier &&
		    strcmp(storage->windows[i].file.name, name) == 0)
			return &storage->windows[i];
	return NULL;
}

bool ibpm_window_storage_reserve(struct ibpm_window_storage *storage)
{
	return ibpm_grow(&storage->windows, storage->count, sizeof(*storage->windows));
}

static void note(struct ibpm_window_storage *storage, const struct ibpm_window_file *file,
		 bool from_file)
{
	int64_t edge_ns = IBPM_MAX(IBPM_MAX(file->head.started_ns, file->head.stopped_ns), 0);
	struct ibpm_stored_window *stored =
		from_file ? NULL : ibpm_window_storage_find(storage, file->name);

	/* One more, for the earlier run that is added before the oldest goes. */
	if (!stored && storage->count > IBPM_MAX_WINDOWS + IBPM_MAX_EARLIER_RUNS)
		return;
	if (!stored)
		stored = &storage->windows[storage->count++];
	stored->file = *file;
	stored->edge_mono_ns =
		ibpm_mono_ns() - (from_file ? IBPM_MAX(ibpm_wall_ns() - edge_ns, 0) : 0);
	stored->from_file = from_file;
}

static void note_file(void *context, const char *path, const struct ibpm_window_file *file)
{
	struct ibpm_window_storage *storage = context;
	struct ibpm_error error;

	if (file && ibpm_window_storage_reserve(storage)) {
		note(storage, file, true);
		return;
	}
	ibpm_fail(&error, "%s is %s, and is passed over", path,
		  file ? "too much for the memory" : "damaged or from a later version");
	storage->services->log(storage->services, IBPM_ERROR, error.text);
}

void ibpm_window_storage_open(struct ibpm_window_storage *storage, const struct ibpm_host *services)
{
	struct ibpm_error error;

	storage->services = services;
	snprintf(storage->folder, sizeof(storage->folder), "%s/windows",
		 services->option(services, "state_dir"));
	if (ibpm_window_scan(storage->folder, note_file, storage, &error) < 0 && errno != ENOENT)
		services->log(services, IBPM_ERROR, error.text);
}

int ibpm_window_storage_store(struct ibpm_window_storage *storage, const char *name,
			      struct ibpm_window *window, struct ibpm_error *error)
{
	struct ibpm_window_file file = { 0 };
	struct iovec parts[4];
	char path[PATH_MAX];

	ibpm_window_encode(window, parts);
	snprintf(file.name, sizeof(file.name), "%s", name);
	file.head = window->head;
	ibpm_window_path(storage->folder, &file, path);
	if (ibpm_make_folder(storage->folder, error) < 0)
		return ibpm_fail_because(error, "cannot create %s", storage->folder);
	if (ibpm_file_replace(path, "new", parts, 4, true, error) < 0)
		return -1;
	note(storage, &file, false);
	return 0;
}

int ibpm_window_storage_remove(struct ibpm_window_storage *storage,
			       struct ibpm_stored_window *stored, struct ibpm_error *error)
{
	char path[PATH_MAX];

	ibpm_window_path(storage->folder, &stored->file, path);
	if (ibpm_unlink(path, error) < 0 && errno != ENOENT)
		return ibpm_fail_because(error, "cannot remove %s", path);
	*stored = storage->windows[--storage->count];
	return 0;
}

/* A small run counts for 512 kB, so that one limit holds both their size and their number. */
static uint64_t earlier_size(const struct ibpm_stored_window *stored)
{
	return stored->file.is_earlier
		       ? IBPM_MAX(stored->file.head.size, MAX_EARLIER_SIZE / IBPM_MAX_EARLIER_RUNS)
		       : 0;
}

/*
 * NULL while the earlier runs fit. Otherwise the oldest of the owner who has most, so that one
 * user's loop does not push out the runs of all others.
 */
static struct ibpm_stored_window *find_surplus(struct ibpm_window_storage *storage)
{
	struct ibpm_stored_window *end = storage->windows + storage->count, *chosen = NULL;
	uint64_t total = 0, most = 0;

	for (const struct ibpm_stored_window *at = storage->windows; at < end; at++)
		total += earlier_size(at);
	for (struct ibpm_stored_window *at = storage->windows; total > MAX_EARLIER_SIZE && at < end;
	     at++) {
		uint64_t own = 0;

		if (!at->file.is_earlier)
			continue;
		for (const struct ibpm_stored_window *other = storage->windows; other < end;
		     other++)
			own += other->file.head.owner == at->file.head.owner ? earlier_size(other)
									     : 0;
		if (!chosen || own > most ||
		    (own == most && at->edge_mono_ns < chosen->edge_mono_ns)) {
			chosen = at;
			most = own;
		}
	}
	return chosen;
}

static int move(const struct ibpm_window_storage *storage, struct ibpm_stored_window *stored,
		const struct ibpm_window_file *file, struct ibpm_error *error)
{
	char from[PATH_MAX], to[PATH_MAX];

	ibpm_window_path(storage->folder, &stored->file, from);
	ibpm_window_path(storage->folder, file, to);
	if (ibpm_rename(from, to, error) < 0 && errno != ENOENT)
		return ibpm_fail_because(error, "cannot rename %s", from);
	stored->file = *file;
	return 0;
}

int ibpm_window_storage_replace(struct ibpm_window_storage *storage,
				struct ibpm_stored_window *stored, const char *aside,
				struct ibpm_window *window, struct ibpm_error *error)
{
	const struct ibpm_window_file before = stored->file;
	struct ibpm_window_file after = before;
	struct ibpm_stored_window *surplus;
	struct ibpm_error ignored;

	after.is_earlier = !aside;
	if (aside)
		snprintf(after.name, sizeof(after.name), "%s", aside);
	if (move(storage, stored, &after, error) < 0)
		return -1;
	if (ibpm_window_storage_store(storage, before.name, window, error) < 0) {
		move(storage, stored, &before, &ignored);
		return -1;
	}
	while ((surplus = find_surplus(storage)) &&
	       ibpm_window_storage_remove(storage, surplus, &ignored) == 0)
		continue;
	return 0;
}

void ibpm_window_storage_name_aside(struct ibpm_window_storage *storage,
				    const struct ibpm_window_file *file,
				    char name[IBPM_WINDOW_NAME_SIZE])
{
	snprintf(name, IBPM_WINDOW_NAME_SIZE, "%.40s@%u", file->name, file->head.owner);
	for (unsigned number = 2; ibpm_window_storage_find(storage, name); number++)
		snprintf(name, IBPM_WINDOW_NAME_SIZE, "%.40s@%u.%u", file->name, file->head.owner,
			 number);
}

int ibpm_window_storage_check_room(const struct ibpm_window_storage *storage,
				   const struct ibpm_stored_window *replaced, uint32_t owner,
				   bool ordinary, uint64_t edge_size, struct ibpm_error *error)
{
	uint64_t size = 2 * edge_size, own_size = size, count = 1, own_count = 1;
	unsigned share = ordinary ? 2 : 1; /* the other half is kept for privileged users */

	if (edge_size > MAX_EDGE_SIZE)
		return ibpm_fail(error, "a window may have about 70,000 ports, with their peers");
	for (const struct ibpm_stored_window *at = storage->windows;
	     at < storage->windows + storage->count; at++) {
		uint64_t final_size = at->file.head.size * (at->file.head.stopped_ns ? 1 : 2);

		if (at == replaced || at->file.is_earlier)
			continue;
		count++;
		size += final_size;
		own_count += at->file.head.owner == owner;
		own_size += at->file.head.owner == owner ? final_size : 0;
	}
	if (ordinary && (own_count > MAX_WINDOWS_PER_USER || own_size > MAX_SIZE_PER_USER))
		return ibpm_fail(
			error,
			"a user may have 32 windows, of 128 MiB in all; `ibpm mark delete` makes room");
	if (count > IBPM_MAX_WINDOWS / share || size > MAX_SIZE / share)
		return ibpm_fail(
			error,
			"the manager keeps 4096 windows of 2 GiB in all, and takes ordinary users' up to half of that");
	return 0;
}
