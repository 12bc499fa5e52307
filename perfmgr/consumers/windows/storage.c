/* SPDX-License-Identifier: BSD-2-Clause */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/protocol.h"
#include "common/util/files.h"
#include "perfmgr/consumers/windows/storage.h"

#define MAX_EDGE_SIZE (IBPM_MAX_ANSWER / 2 - (1 << 20)) /* both edges go into one answer */
#define MAX_SIZE (UINT64_C(2) << 30)
#define MAX_WINDOWS_PER_USER 32
#define MAX_SIZE_PER_USER (UINT64_C(128) << 20)

static void path_of(const struct ibpm_window_storage *storage, const char *name,
		    char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/%s" IBPM_WINDOW_ENDING, storage->folder, name);
}

struct ibpm_stored_window *ibpm_window_storage_find(struct ibpm_window_storage *storage,
						    const char *name)
{
	for (size_t i = 0; i < storage->count; i++)
		if (strcmp(storage->windows[i].name, name) == 0)
			return &storage->windows[i];
	return NULL;
}

static void note(struct ibpm_window_storage *storage, const char *name,
		 const struct ibpm_window_head *head, bool from_file)
{
	int64_t edge_ns = IBPM_MAX(IBPM_MAX(head->started_ns, head->stopped_ns), 0);
	struct ibpm_stored_window *stored = ibpm_window_storage_find(storage, name);

	if (!stored && storage->count == IBPM_MAX_WINDOWS)
		return;
	if (!stored)
		stored = &storage->windows[storage->count++];
	snprintf(stored->name, sizeof(stored->name), "%s", name);
	stored->head = *head;
	stored->edge_mono_ns =
		ibpm_mono_ns() - (from_file ? IBPM_MAX(ibpm_wall_ns() - edge_ns, 0) : 0);
	stored->from_file = from_file;
}

static bool read_head(const char *path, struct ibpm_window_head *head)
{
	struct ibpm_error ignored;
	int fd = ibpm_open(path, O_RDONLY, 0, &ignored);
	ssize_t got = fd >= 0 ? read(fd, head, sizeof(*head)) : -1;

	ibpm_close(fd);
	if (got < (ssize_t)IBPM_WINDOW_HEAD_SIZE_1)
		return false;
	if (got < (ssize_t)sizeof(*head) || head->head_size < sizeof(*head))
		head->pid = 0;
	return memcmp(head->magic, IBPM_WINDOW_MAGIC, sizeof(head->magic)) == 0 &&
	       head->version == IBPM_WINDOW_VERSION;
}

static DIR *open_folder(const char *path, const struct ibpm_host *services)
{
	struct ibpm_error error;
	DIR *folder = ibpm_open_folder(path, &error);

	if (!folder && errno != ENOENT) {
		ibpm_fail_because(&error, "cannot read %s", path);
		services->log(services, IBPM_ERROR, error.text);
	}
	return folder;
}

void ibpm_window_storage_open(struct ibpm_window_storage *storage, const struct ibpm_host *services)
{
	const struct dirent *entry;
	DIR *folder;

	snprintf(storage->folder, sizeof(storage->folder), "%s/windows",
		 services->option(services, "state_dir"));
	folder = open_folder(storage->folder, services);
	/* cppcheck-suppress readdirCalled */
	while (folder && (entry = readdir(folder))) {
		const char *ending = strrchr(entry->d_name, '.');
		char name[NAME_MAX + 1], path[PATH_MAX];
		struct ibpm_window_head head;
		struct ibpm_error error;

		if (!ending || strcmp(ending, IBPM_WINDOW_ENDING) != 0)
			continue;
		snprintf(name, sizeof(name), "%.*s", (int)(ending - entry->d_name), entry->d_name);
		path_of(storage, name, path);
		if (ibpm_window_name_is_good(name) && read_head(path, &head)) {
			note(storage, name, &head, true);
		} else {
			ibpm_fail(&error,
				  "%s is damaged or from a later version, and is passed over",
				  path);
			services->log(services, IBPM_ERROR, error.text);
		}
	}
	if (folder)
		closedir(folder);
}

char *ibpm_window_storage_load(const struct ibpm_window_storage *storage, const char *name,
			       struct ibpm_window *window, struct ibpm_error *error)
{
	char path[PATH_MAX], *data;
	size_t size;

	path_of(storage, name, path);
	data = ibpm_file_read(path, IBPM_MAX_ANSWER, &size, error);
	if (!data || ibpm_window_decode(window, data, size, error) == 0)
		return data;
	ibpm_fail(error, "cannot use %s: %s", path, error->text);
	free(data);
	return NULL;
}

int ibpm_window_storage_store(struct ibpm_window_storage *storage, const char *name,
			      struct ibpm_window *window, struct ibpm_error *error)
{
	struct iovec parts[4];
	char path[PATH_MAX];

	path_of(storage, name, path);
	ibpm_window_encode(window, parts);
	if (ibpm_make_folder(storage->folder, error) < 0)
		return ibpm_fail_because(error, "cannot create %s", storage->folder);
	if (ibpm_file_replace(path, "new", parts, 4, true, error) < 0)
		return -1;
	note(storage, name, &window->head, false);
	return 0;
}

int ibpm_window_storage_remove(struct ibpm_window_storage *storage,
			       struct ibpm_stored_window *stored, struct ibpm_error *error)
{
	char path[PATH_MAX];

	path_of(storage, stored->name, path);
	if (ibpm_unlink(path, error) < 0 && errno != ENOENT)
		return ibpm_fail_because(error, "cannot remove %s", path);
	*stored = storage->windows[--storage->count];
	return 0;
}

int ibpm_window_storage_copy_aside(struct ibpm_window_storage *storage,
				   const struct ibpm_stored_window *stored,
				   struct ibpm_error *error)
{
	char name[IBPM_WINDOW_NAME_SIZE];
	struct ibpm_window window;
	char *data = ibpm_window_storage_load(storage, stored->name, &window, error);
	int result;

	/* A damaged one has nothing to keep. */
	if (!data)
		return 0;
	snprintf(name, sizeof(name), "%.40s@%u", stored->name, stored->head.owner);
	for (unsigned number = 2; ibpm_window_storage_find(storage, name); number++)
		snprintf(name, sizeof(name), "%.40s@%u.%u", stored->name, stored->head.owner,
			 number);
	result = ibpm_window_storage_store(storage, name, &window, error);
	free(data);
	return result;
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
		uint64_t final_size = at->head.size * (at->head.stopped_ns ? 1 : 2);

		if (at == replaced)
			continue;
		count++;
		size += final_size;
		own_count += at->head.owner == owner;
		own_size += at->head.owner == owner ? final_size : 0;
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
