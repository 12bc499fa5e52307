/* SPDX-License-Identifier: BSD-2-Clause */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/util/paths.h"
#include "common/util/units.h"
#include "perfmgr/util/plugin_loader.h"

/* Lazy binding would turn a missing symbol into the death of the process. */
#define BINDING (RTLD_NOW | RTLD_LOCAL)
#define MAX_PLUGIN_SIZE (1 << 30)

static int take_table(const char *path, const struct ibpm_plugin *found, struct ibpm_plugin *plugin,
		      struct ibpm_error *error)
{
	if (!found)
		return ibpm_fail(error, "%s has no symbol ibpm_plugin", path);
	if (found->version != IBPM_PLUGIN_VERSION)
		return ibpm_fail(error,
				 "%s has plugin interface version %u, and ibpm %s has version %u",
				 path, found->version, PACKAGE_VERSION, IBPM_PLUGIN_VERSION);
	if (found->size < offsetof(struct ibpm_plugin, read_commands) ||
	    found->size % sizeof(void *))
		return ibpm_fail(error, "%s gives %u as the size of its ibpm_plugin", path,
				 found->size);
	ibpm_record_copy(plugin, sizeof(*plugin), found, found->size);
	return 0;
}

uint64_t ibpm_plugin_file_id(const char *path)
{
	struct stat status = { 0 };
	bool exists = stat(path, &status) == 0;
	const int64_t marks[] = { (int64_t)status.st_ino, status.st_size, status.st_mtim.tv_sec,
				  status.st_mtim.tv_nsec };

	return exists ? ibpm_hash(0, marks, sizeof(marks)) : 0;
}

/* dlopen() maps what a library's headers promise, and reading past the file's end is a SIGBUS. */
static bool is_cut_short(int fd, off_t size)
{
	ElfW(Ehdr) head;

	if (pread(fd, &head, sizeof(head), 0) != sizeof(head) ||
	    memcmp(head.e_ident, ELFMAG, SELFMAG) != 0 || head.e_phentsize != sizeof(ElfW(Phdr)))
		return false; /* dlopen() says what it is */
	for (unsigned i = 0; i < head.e_phnum; i++) {
		ElfW(Phdr) part;

		if (pread(fd, &part, sizeof(part), (off_t)(head.e_phoff + i * sizeof(part))) !=
			    sizeof(part) ||
		    part.p_offset + part.p_filesz > (uint64_t)size)
			return true;
	}
	return head.e_shoff + (uint64_t)head.e_shnum * head.e_shentsize > (uint64_t)size;
}

/* Returns -1 if this system cannot. */
static int copy_to_memory(int file, off_t size, const char *path)
{
	const char *slash = strrchr(path, '/');
	int copy = memfd_create(slash ? slash + 1 : path, MFD_CLOEXEC);

	for (off_t done = 0; copy >= 0 && done < size;) {
		if (sendfile(copy, file, &done, (size_t)(size - done)) <= 0) {
			close(copy);
			return -1;
		}
	}
	return copy;
}

static int make_copy(struct ibpm_library *library, const char *path, struct ibpm_error *error)
{
	uint64_t id = ibpm_plugin_file_id(path);
	int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), result = 0;
	struct stat status;

	if (file < 0 || fstat(file, &status) < 0) {
		result = ibpm_fail_errno(error, "cannot open %s", path);
	} else if (!S_ISREG(status.st_mode) || status.st_size > MAX_PLUGIN_SIZE) {
		result = ibpm_fail(error, "%s is not a file of up to 1 GiB", path);
	} else {
		library->copy = copy_to_memory(file, status.st_size, path);
		if (is_cut_short(file, status.st_size) || ibpm_plugin_file_id(path) != id)
			result = ibpm_fail(error, "%s is cut short, or is still being written",
					   path);
	}
	ibpm_close(file);
	return result;
}

static void *open_copy(int copy, int flags)
{
	struct ibpm_short_text path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", copy);
	return copy >= 0 ? dlopen(path.text, flags) : NULL;
}

/*
 * A copy cannot find libraries through $ORIGIN, so the file itself brings them in first. If the
 * copy still fails, as a security policy may make it, the file is used as it is.
 */
static void open_with_original(struct ibpm_library *library, const char *path,
			       struct ibpm_error *error)
{
	void *original = dlopen(path, BINDING);

	if (!original) {
		ibpm_fail(error, "%s", dlerror());
		return;
	}
	library->handle = open_copy(library->copy, BINDING);
	if (library->handle) {
		dlclose(original);
		return;
	}
	library->handle = original;
	ibpm_fail(error, "this system does not load a private copy, so never write over %s", path);
}

int ibpm_plugin_load(struct ibpm_library *library, const char *path, struct ibpm_plugin *plugin,
		     struct ibpm_error *error)
{
	*library = (struct ibpm_library){ .copy = -1 };
	error->text[0] = '\0';
	if (make_copy(library, path, error) == 0 &&
	    !(library->handle = open_copy(library->copy, BINDING)))
		open_with_original(library, path, error);
	if (library->handle &&
	    take_table(path, dlsym(library->handle, "ibpm_plugin"), plugin, error) == 0)
		return 0;
	ibpm_plugin_unload(library);
	return -1;
}

void ibpm_plugin_unload(struct ibpm_library *library)
{
	void *remains;

	if (library->handle)
		dlclose(library->handle);
	/* Some libraries stay loaded. A later copy under their descriptor would be taken for them.
	 */
	remains = open_copy(library->copy, RTLD_LAZY | RTLD_NOLOAD);
	if (remains)
		dlclose(remains);
	else
		ibpm_close(library->copy);
	*library = (struct ibpm_library){ .copy = -1 };
}
