/* SPDX-License-Identifier: BSD-2-Clause */
/* Checks that the manager can write to its folders, and that their disks have room. */
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "tools/commands/doctor/checks.h"

#define MIN_FREE_BYTES (1 << 20)

/* Finds the path itself, or else its nearest parent that stat() succeeds on. */
static bool find_existing(const char *path, char found[PATH_MAX], struct stat *status)
{
	snprintf(found, PATH_MAX, "%s", path);
	while (stat(found, status) < 0) {
		char *slash = strrchr(found, '/');

		if (!slash || strcmp(found, "/") == 0)
			return false;
		slash[slash == found] = '\0';
	}
	return true;
}

/* The user's groups are not known here, so any group-writable folder is assumed to be fine. */
static const char *why_unwritable(const char *path, const struct stat *status, uid_t user)
{
	struct statvfs disk;

	if (!S_ISDIR(status->st_mode))
		return "is not a folder";
	if (statvfs(path, &disk) == 0 && (disk.f_flag & ST_RDONLY))
		return "is on a read-only file system";
	if (user && !(status->st_mode & (status->st_uid == user ? S_IWUSR : S_IWGRP | S_IWOTH)))
		return "is closed to the manager's user";
	return NULL;
}

void ibpm_doctor_folder(struct ibpm_findings *findings, const char *key, const char *folder,
			uid_t user)
{
	char path[PATH_MAX];
	struct stat status;
	const char *fault =
		find_existing(folder, path, &status) ? why_unwritable(path, &status, user) : NULL;

	if (fault)
		ibpm_found(findings, "folders", IBPM_VERDICT_PROBLEM,
			   "make it a folder that the manager's user can write, or name another",
			   "%s=%s: %s %s", key, folder, path, fault);
}

void ibpm_doctor_disk(struct ibpm_findings *findings, const char *path)
{
	char existing[PATH_MAX];
	struct statvfs disk;
	struct stat status;

	if (!find_existing(path, existing, &status) || statvfs(existing, &disk) < 0)
		return;
	/* A file system without a limit reports a size of 0. */
	if ((disk.f_blocks && disk.f_bavail * disk.f_frsize < MIN_FREE_BYTES) ||
	    (disk.f_files && !disk.f_favail))
		ibpm_found(findings, "disk", IBPM_VERDICT_PROBLEM,
			   "free some space there; ibpm goes on by itself",
			   "the disk of %s is full: it has under 1 MiB or no inode left", path);
	else
		ibpm_found(findings, "disk", IBPM_VERDICT_OK, NULL, "there is room for %s", path);
}
