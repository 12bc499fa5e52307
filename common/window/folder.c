/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/util/files.h"
#include "common/window/folder.h"

#define NEWEST_ENDING ".window"
#define EARLIER_ENDING ".run"

void ibpm_window_path(const char *folder, const struct ibpm_window_file *file, char path[PATH_MAX])
{
	if (file->is_earlier)
		snprintf(path, PATH_MAX, "%s/%s.%" PRId64 EARLIER_ENDING, folder, file->name,
			 ibpm_window_run(&file->head));
	else
		snprintf(path, PATH_MAX, "%s/%s" NEWEST_ENDING, folder, file->name);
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

/* `entry` is the file's name without its ending. */
static bool identify(const char *folder, const char *path, char *entry,
		     struct ibpm_window_file *file)
{
	char *run = file->is_earlier ? strrchr(entry, '.') : NULL;
	char proper[PATH_MAX];

	if (run)
		*run = '\0';
	if (!ibpm_window_name_is_good(entry) || !read_head(path, &file->head))
		return false;
	memcpy(file->name, entry, strlen(entry) + 1);
	ibpm_window_path(folder, file, proper);
	return strcmp(path, proper) == 0 && (!file->is_earlier || file->head.stopped_ns);
}

int ibpm_window_scan(const char *folder,
		     void (*each)(void *context, const char *path,
				  const struct ibpm_window_file *file),
		     void *context, struct ibpm_error *error)
{
	DIR *entries = ibpm_open_folder(folder, error);
	const struct dirent *entry;

	if (!entries)
		return ibpm_fail_because(error, "cannot read %s", folder);
	/* cppcheck-suppress readdirCalled */
	while ((entry = readdir(entries))) {
		const char *ending = strrchr(entry->d_name, '.');
		struct ibpm_window_file file = {
			.is_earlier = ending && strcmp(ending, EARLIER_ENDING) == 0
		};
		char stem[NAME_MAX + 1], path[PATH_MAX];

		if (!file.is_earlier && (!ending || strcmp(ending, NEWEST_ENDING) != 0))
			continue;
		snprintf(stem, sizeof(stem), "%.*s", (int)(ending - entry->d_name), entry->d_name);
		snprintf(path, sizeof(path), "%s/%s", folder, entry->d_name);
		each(context, path, identify(folder, path, stem, &file) ? &file : NULL);
	}
	closedir(entries);
	return 0;
}

char *ibpm_window_load(const char *folder, const struct ibpm_window_file *file,
		       struct ibpm_window *window, struct ibpm_error *error)
{
	char path[PATH_MAX], *data;
	size_t size;

	ibpm_window_path(folder, file, path);
	data = ibpm_file_read(path, IBPM_MAX_WINDOW_SIZE, &size, error);
	if (!data || ibpm_window_decode(window, data, size, error) == 0)
		return data;
	free(data);
	ibpm_fail(error, "cannot use %s: %s", path, error->text);
	errno = EBADMSG;
	return NULL;
}
