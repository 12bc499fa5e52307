/* SPDX-License-Identifier: BSD-2-Clause */
/* The control socket: one thread that never blocks on a client. */
#ifndef IBPM_SERVER_H
#define IBPM_SERVER_H

#include "perfmgr/control/request.h"

struct ibpm_server;

struct ibpm_server *ibpm_server_start(const struct ibpm_handler *handler, struct ibpm_error *error);
void ibpm_server_stop(struct ibpm_server *server);

/* Moves the socket to `run_dir`; connected clients stay. The caller holds the folder's lock. */
int ibpm_server_listen(struct ibpm_server *server, const char *run_dir, struct ibpm_error *error);
/* Removes the socket file. Call it before giving up the folder's lock. */
void ibpm_server_unlink(const char *run_dir);

#endif
