/* SPDX-License-Identifier: BSD-2-Clause */
/* Replaces a few methods of the default VFS, and of the files that it opens. */
#include "common/util/paths.h"
#include "event_db_plugins/sqlite/file/vfs.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>

#define VFS_OF(pointer, member) \
	((struct ibpm_sql_vfs *)(void *)((char *)(pointer)-offsetof(struct ibpm_sql_vfs, member)))

/* Newer versions report EIO as a malformed database, which would have a sound file set aside. */
static int read_file(sqlite3_file *file, void *data, int size, sqlite3_int64 offset)
{
	const struct ibpm_sql_methods *methods = (const struct ibpm_sql_methods *)file->pMethods;
	int result = methods->real->xRead(file, data, size, offset);
	bool failed = (result & 0xff) == SQLITE_IOERR && result != SQLITE_IOERR_SHORT_READ;

	return failed ? SQLITE_IOERR_READ : result;
}

/* Enforces the WAL's limit. SQLite has none, and a transaction's size is not known in advance. */
static int write_wal(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
	struct ibpm_sql_vfs *vfs = VFS_OF(file->pMethods, wal.ours);

	if (offset + size > vfs->wal_limit) {
		vfs->hit_limit = true;
		return SQLITE_FULL;
	}
	return vfs->wal.real->xWrite(file, data, size, offset);
}

static void take_over(sqlite3_file *file, struct ibpm_sql_methods *methods)
{
	methods->real = file->pMethods;
	methods->ours = *file->pMethods;
	methods->ours.xRead = read_file;
	file->pMethods = &methods->ours;
}

static int open_file(sqlite3_vfs *ours, const char *name, sqlite3_file *file, int flags,
		     int *flags_out)
{
	struct ibpm_sql_vfs *vfs = VFS_OF(ours, ours);
	int result = vfs->real->xOpen(vfs->real, name, file, flags, flags_out);

	if (result != SQLITE_OK)
		return result;
	if (flags & SQLITE_OPEN_MAIN_DB) {
		take_over(file, &vfs->main);
	} else if (flags & SQLITE_OPEN_WAL) {
		take_over(file, &vfs->wal);
		vfs->wal.ours.xWrite = write_wal;
	}
	return SQLITE_OK;
}

/* The plugin has resolved the path already. SQLite would follow a link that was put there since. */
static int keep_path(__attribute__((unused)) sqlite3_vfs *ours, const char *path, int size,
		     char *out)
{
	return snprintf(out, (size_t)size, "%s", path) < size ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int guarded_open(const char *path, int flags, int mode)
{
	struct ibpm_error ignored;

	return ibpm_open(path, flags | O_NOFOLLOW, (mode_t)mode, &ignored);
}

static int guarded_unlink(const char *path)
{
	struct ibpm_error ignored;

	return ibpm_unlink(path, &ignored);
}

/*
 * No method of a VFS sees the -shm file being opened, so the system calls are replaced. SQLite has
 * one table of them for the whole process, which is normally the plugin's own child.
 */
static void guard_system_calls(sqlite3_vfs *real, bool guard)
{
	static atomic_int users;

	if (guard ? users++ : --users)
		return;
	real->xSetSystemCall(real, "open", guard ? (sqlite3_syscall_ptr)guarded_open : NULL);
	real->xSetSystemCall(real, "unlink", guard ? (sqlite3_syscall_ptr)guarded_unlink : NULL);
}

int ibpm_sql_vfs_register(struct ibpm_sql_vfs *vfs)
{
	vfs->real = sqlite3_vfs_find(NULL);
	if (!vfs->real)
		return -1;
	snprintf(vfs->name, sizeof(vfs->name), "ibpm-%p", (void *)vfs);
	vfs->ours = *vfs->real;
	vfs->ours.zName = vfs->name;
	vfs->ours.xOpen = open_file;
	vfs->ours.xFullPathname = keep_path;
	if (sqlite3_vfs_register(&vfs->ours, 0) != SQLITE_OK)
		return -1;
	guard_system_calls(vfs->real, true);
	return 0;
}

void ibpm_sql_vfs_unregister(struct ibpm_sql_vfs *vfs)
{
	guard_system_calls(vfs->real, false);
	sqlite3_vfs_unregister(&vfs->ours);
}
