/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/protocol.h"
#include "common/util/paths.h"

/* The socket's address by way of the open folder. It is short, however long the folder's path. */
static struct sockaddr_un address_in(int folder)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/" IBPM_SOCKET_FILE,
		 folder);
	return address;
}

/* Goes through a descriptor, since chmod() would follow a link put in the socket's place. */
static int open_to_all(int folder)
{
	int fd = openat(folder, IBPM_SOCKET_FILE, O_PATH | O_NOFOLLOW | O_CLOEXEC), result = -1;
	struct stat status;
	char path[32];

	if (fd < 0)
		return -1;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	errno = ENOTSOCK;
	if (fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) && status.st_nlink == 1)
		result = chmod(path, 0666);
	ibpm_close(fd);
	return result;
}

int ibpm_socket_bind(int fd, const char *run_dir, struct ibpm_error *error)
{
	int folder = ibpm_open(run_dir, O_PATH | O_DIRECTORY, 0, error), result = 0;
	const struct sockaddr_un address = address_in(folder);

	if (folder < 0)
		return -1;
	unlinkat(folder, IBPM_SOCKET_FILE, 0);
	if (bind(fd, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
	    open_to_all(folder) < 0)
		result = ibpm_fail(error, "%s", strerror(errno));
	ibpm_close(folder);
	return result;
}

int ibpm_socket_connect(int fd, const char *run_dir)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int length = snprintf(address.sun_path, sizeof(address.sun_path), "%s/" IBPM_SOCKET_FILE,
			      run_dir);
	int folder = -1, result;

	if ((size_t)length >= sizeof(address.sun_path)) {
		folder = open(run_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
		if (folder < 0)
			return -1;
		address = address_in(folder);
	}
	result = connect(fd, (const struct sockaddr *)&address, sizeof(address));
	ibpm_close(folder);
	return result;
}
