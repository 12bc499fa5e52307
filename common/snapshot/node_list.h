/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Splits NODE arguments into single names, each perhaps with a :PORT.
 *
 *   n[01-02],login     n01  n02  login
 *   leaf01:1,3-4       leaf01:1  leaf01:3  leaf01:4
 *   "n01 n02"          n01  n02, as do lines
 *   @rack1             the group's nodes
 *
 * A node's own name may hold any of those characters, so each piece is tried whole before it is
 * split further.
 */
#ifndef IBPM_SNAPSHOT_NODE_LIST_H
#define IBPM_SNAPSHOT_NODE_LIST_H

#include "common/util/base.h"

struct ibpm_node_taker {
	/* Takes the name and returns true, if it knows it. */
	bool (*take)(void *context, const char *name);
	/* Gets each name that it did not know, and that cannot be split. */
	void (*miss)(void *context, const char *name);
	void *context;
};

/* Stops as soon as `error`, which must be empty, has a text. The taker may give it one too. */
void ibpm_node_list_walk(int count, const char *const *arguments,
			 const struct ibpm_node_taker *taker, struct ibpm_error *error);

#endif
