/* SPDX-License-Identifier: BSD-2-Clause */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/snapshot/table.h"
#include "common/util/files.h"
#include "perfmgr/persist/table_files.h"

struct file {
	struct file *next;
	char name[IBPM_STATE_TABLE_NAME_SIZE];
	size_t size;
	void *unwritten; /* a copy of the table, until it is in the file */
	int fd; /* then this has it, even if the file is removed; routes are too large to keep twice
		 */
};

struct files {
	const struct ibpm_host *services;
	struct file *first;
	bool out_of_memory;
};

static bool is_table(int folder, const char *name)
{
	int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	bool is_ours = fd >= 0 && ibpm_file_has_magic(fd, IBPM_STATE_TABLE_MAGIC);

	ibpm_close(fd);
	return is_ours;
}

/* Removes all table files, since an outdated one would be mistaken for the present state. */
static void remove_all(const char *run_dir)
{
	struct ibpm_error ignored;
	DIR *folder = ibpm_open_folder(run_dir, &ignored);
	const struct dirent *entry;

	if (!folder)
		return;
	/* cppcheck-suppress readdirCalled */
	while ((entry = readdir(folder))) {
		const char *ending = strrchr(entry->d_name, '.');

		if (ending && strcmp(ending, IBPM_TABLE_FILE_ENDING) == 0 &&
		    is_table(dirfd(folder), entry->d_name))
			unlinkat(dirfd(folder), entry->d_name, 0);
	}
	closedir(folder);
}

static int open_files(const struct ibpm_host *services, void **context)
{
	struct files *files = calloc(1, sizeof(*files));

	if (!files) {
		services->set_fault(services, "out of memory");
		return -1;
	}
	files->services = services;
	remove_all(services->option(services, "run_dir"));
	*context = files;
	return 0;
}

static void take_table(void *context, const struct ibpm_state_table *table)
{
	struct files *files = context;
	struct ibpm_state_table *copy = malloc(table->size);
	struct file **link = &files->first;

	while (*link && strcmp((*link)->name, table->name) != 0)
		link = &(*link)->next;
	if (copy && !*link && (*link = calloc(1, sizeof(**link))))
		(*link)->fd = -1;
	files->out_of_memory = !copy || !*link;
	if (files->out_of_memory) {
		free(copy);
		return;
	}
	free((*link)->unwritten);
	memcpy((*link)->name, table->name, sizeof(table->name));
	(*link)->size = table->size;
	(*link)->unwritten = memcpy(copy, table, table->size);
}

static void read_back(struct file *file)
{
	file->unwritten = malloc(file->size);
	if (file->unwritten &&
	    pread(file->fd, file->unwritten, file->size, 0) != (ssize_t)file->size) {
		free(file->unwritten);
		file->unwritten = NULL;
	}
}

static int write_file(struct file *file, const char *path, struct ibpm_error *error)
{
	int fd;

	if (!file->unwritten && access(path, F_OK) == 0)
		return 0;
	if (!file->unwritten)
		read_back(file);
	if (!file->unwritten)
		return ibpm_fail(error, "cannot write %s again", path);
	if (ibpm_file_replace(path, "new", &(struct iovec){ file->unwritten, file->size }, 1, false,
			      error) < 0) {
		/* An outdated one would be mistaken for the present state. */
		ibpm_unlink(path, &(struct ibpm_error){ "" });
		return -1;
	}
	fd = ibpm_open(path, O_RDONLY, 0, error);
	if (fd < 0)
		return ibpm_fail_because(error, "cannot read %s", path);
	ibpm_close(file->fd);
	file->fd = fd;
	free(file->unwritten);
	file->unwritten = NULL;
	return 0;
}

static void write_files(void *context)
{
	const struct files *files = context;
	const struct ibpm_host *services = files->services;
	struct ibpm_error error = { "out of memory" };
	bool failed = files->out_of_memory;

	for (struct file *file = files->first; file; file = file->next) {
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s/%s" IBPM_TABLE_FILE_ENDING,
			 services->option(services, "run_dir"), file->name);
		failed |= write_file(file, path, &error) < 0;
	}
	services->set_fault(services, failed ? error.text : NULL);
}

static void close_files(void *context)
{
	struct files *files = context;

	remove_all(files->services->option(files->services, "run_dir"));
	for (struct file *file = files->first, *next; file; file = next) {
		next = file->next;
		ibpm_close(file->fd);
		free(file->unwritten);
		free(file);
	}
	free(files);
}

const struct ibpm_plugin ibpm_table_files = {
	IBPM_PLUGIN_HEADER,   .tables = (const char *const[]){ "*", NULL },
	.open = open_files,   .table = take_table,
	.flush = write_files, .close = close_files,
};
