/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/util/files.h"
#include "perfmgr/persist/folder_lock.h"

int ibpm_folder_lock(const char *key, const char *folder, struct ibpm_error *error)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/%s.lock", folder, key);
	if (ibpm_make_folder(folder, error) < 0)
		return ibpm_fail_because(error, "%s=%s: cannot create it", key, folder);
	/* Private, or any user could take the lock first. */
	fd = ibpm_open(path, O_RDWR | O_CREAT | O_NOFOLLOW, 0600, error);
	if (fd < 0)
		return ibpm_fail_because(error, "%s=%s: cannot write there", key, folder);
	if (flock(fd, LOCK_EX | LOCK_NB) == 0)
		return fd;
	if (errno == EWOULDBLOCK)
		ibpm_fail(error, "%s=%s: in use by another manager; put %%g in the path", key,
			  folder);
	else
		ibpm_fail_errno(error, "%s=%s: cannot lock it", key, folder);
	close(fd);
	return -1;
}

bool ibpm_folder_lock_is_held(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_nlink > 0;
}
