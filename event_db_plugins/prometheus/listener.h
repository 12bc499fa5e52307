/* SPDX-License-Identifier: BSD-2-Clause */
/* The listening socket. */
#ifndef IBPM_PROMETHEUS_LISTENER_H
#define IBPM_PROMETHEUS_LISTENER_H

/* `address` is IPV4:PORT or [IPV6]:PORT. Returns the descriptor, or -1 with errno. */
int ibpm_listen(const char *address);

#endif
