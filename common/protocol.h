/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The control socket's protocol. One connection carries one request.
 *
 *   client:  "ibpm OLDEST NEWEST\n"  the protocol versions that it speaks
 *   manager: a reply whose text is the version chosen
 *   client:  words with tabs between them, and "\n"
 *   manager: a reply
 *
 * A reply is "KIND LENGTH\n" and LENGTH bytes. KIND is ok, error, or busy for "try again".
 */
#ifndef IBPM_PROTOCOL_H
#define IBPM_PROTOCOL_H

#include "common/util/base.h"

#define IBPM_PROTOCOL_VERSION 1
#define IBPM_SOCKET_FILE "control"
#define IBPM_MAX_REQUEST 16384
#define IBPM_MAX_WORDS 256
#define IBPM_MAX_ANSWER (64 << 20)
#define IBPM_NEEDS_PRIVILEGE "needs root, or the manager's user or group"
/* An error that starts with this is about what the user typed. */
#define IBPM_BAD_ARGUMENT "bad argument: "
/* An error that ends with this refuses a `reload` that `reload-yes` would make. */
#define IBPM_NEEDS_YES "`ibpm reload --yes` agrees to that"
/*
 * The manager cannot read a database that it is not writing. It then refuses a `reload` with this
 * ending, and leaves the new sqlite options in that file of run_dir, as JSON. The command measures
 * the loss, and sends `reload-lossless` if there is none.
 */
#define IBPM_NEEDS_MEASURING "`ibpm reload` can tell how much"
#define IBPM_LIMITS_FILE "new-limits"

/* Connecting and binding both work even if run_dir's path is too long for a socket address. */
int ibpm_socket_connect(int fd, const char *run_dir);
/* Replaces any old socket, and lets every user connect. `error` has only the cause. */
int ibpm_socket_bind(int fd, const char *run_dir, struct ibpm_error *error);

#endif
