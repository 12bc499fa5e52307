/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "listener.h"

/* Accepts only numeric addresses, since a name server that hangs would block a plugin callback. */
static struct addrinfo *parse(const char *address)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
					.ai_socktype = SOCK_STREAM };
	const char *colon = strrchr(address, ':');
	int brackets = address[0] == '[';
	struct addrinfo *found;
	char ip[NI_MAXHOST];

	if (!colon || colon - address <= 2 * brackets)
		return NULL;
	snprintf(ip, sizeof(ip), "%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
	return getaddrinfo(ip, colon + 1, &hints, &found) == 0 ? found : NULL;
}

int ibpm_listen(const char *address)
{
	struct addrinfo *found = parse(address);
	const int on = 1;
	int fd, cause = 0;

	if (!found) {
		errno = EINVAL;
		return -1;
	}
	fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	/* A restarted plugin must not wait for the previous one's connections to expire. */
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
	    bind(fd, found->ai_addr, found->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
		cause = errno;
	freeaddrinfo(found);
	if (!cause)
		return fd;
	if (fd >= 0)
		close(fd);
	errno = cause;
	return -1;
}
