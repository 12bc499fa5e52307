/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/protocol.h"

static int attach(int fd, const char *run_dir, bool listener)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const struct sockaddr *generic = (const struct sockaddr *)&address;
	int length = snprintf(address.sun_path, sizeof(address.sun_path), "%s/" IBPM_SOCKET_FILE,
			      run_dir);
	int folder = -1, result, saved;

	if ((size_t)length >= sizeof(address.sun_path)) {
		folder = open(run_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
		if (folder < 0)
			return -1;
		snprintf(address.sun_path, sizeof(address.sun_path),
			 "/proc/self/fd/%d/" IBPM_SOCKET_FILE, folder);
	}
	result = listener ? bind(fd, generic, sizeof(address))
			  : connect(fd, generic, sizeof(address));
	saved = errno;
	if (folder >= 0)
		close(folder);
	errno = saved;
	return result;
}

int ibpm_socket_bind(int fd, const char *run_dir)
{
	return attach(fd, run_dir, true);
}

int ibpm_socket_connect(int fd, const char *run_dir)
{
	return attach(fd, run_dir, false);
}
