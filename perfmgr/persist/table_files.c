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
	struct ibpm_state_table *table; /* a copy, to write again if the file is lost */
	bool written;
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

	while (*link && strcmp((*link)->table->name, table->name) != 0)
		link = &(*link)->next;
	if (copy && !*link)
		*link = calloc(1, sizeof(**link));
	files->out_of_memory = !copy || !*link;
	if (files->out_of_memory) {
		free(copy);
		return;
	}
	free((*link)->table);
	(*link)->table = memcpy(copy, table, table->size);
	(*link)->written = false;
}

static void write_files(void *context)
{
	const struct files *files = context;
	const struct ibpm_host *services = files->services;
	struct ibpm_error error = { "out of memory" };
	bool failed = files->out_of_memory;

	for (struct file *file = files->first; file; file = file->next) {
		const struct iovec contents = { file->table, file->table->size };
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s/%s" IBPM_TABLE_FILE_ENDING,
			 services->option(services, "run_dir"), file->table->name);
		if (!file->written || access(path, F_OK) < 0)
			file->written =
				ibpm_file_replace(path, "new", &contents, 1, false, &error) == 0;
		failed |= !file->written;
	}
	services->set_fault(services, failed ? error.text : NULL);
}

static void close_files(void *context)
{
	struct files *files = context;

	remove_all(files->services->option(files->services, "run_dir"));
	for (struct file *file = files->first, *next; file; file = next) {
		next = file->next;
		free(file->table);
		free(file);
	}
	free(files);
}

const struct ibpm_plugin ibpm_table_files = {
	IBPM_PLUGIN_HEADER,   .tables = (const char *const[]){ "*", NULL },
	.open = open_files,   .table = take_table,
	.flush = write_files, .close = close_files,
};
