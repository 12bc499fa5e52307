/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The protocol between the manager and a child: frames, each a header and its bytes. An upgrade may
 * replace the child's program under a running manager, so kinds are only added, and both sides
 * ignore a kind that they do not know.
 */
#ifndef IBPM_FRAMES_H
#define IBPM_FRAMES_H

#include <stdint.h>

#define IBPM_FRAMES_VERSION 1
#define IBPM_CHILD_PROGRAM "ibpm-plugin-host"
#define IBPM_CHILD_FD 3
#define IBPM_MAX_CHILD_FRAME 65536

enum ibpm_frame_kind {
	/* To the child. All but the event, the snapshot and the table are answered with DONE. */
	IBPM_FRAME_LOAD = 1, /* number: IBPM_FRAMES_VERSION; strings: key, value, key, value... */
	IBPM_FRAME_OPEN,
	IBPM_FRAME_START,
	IBPM_FRAME_EVENT,
	IBPM_FRAME_SNAPSHOT,
	IBPM_FRAME_FLUSH,
	IBPM_FRAME_COMMAND, /* strings */
	IBPM_FRAME_CLOSE,
	IBPM_FRAME_TABLE,

	/* To the manager. */
	IBPM_FRAME_DONE = 64, /* number: the callback's result */
	IBPM_FRAME_PLUGIN,    /* number: 1 if it has commands; event mask, then read_commands */
	IBPM_FRAME_LOG,	      /* number: the severity */
	IBPM_FRAME_POST,
	IBPM_FRAME_FAULT, /* empty for none */
	IBPM_FRAME_DETAIL,
	IBPM_FRAME_ANSWER,
	/* Only for a plugin that is newer than the first release. */
	IBPM_FRAME_FEATURES,	/* number: its flags; strings: the tables that it wants */
	IBPM_FRAME_ACKNOWLEDGE, /* a sequence, in 8 bytes */
};

struct ibpm_frame {
	uint32_t kind;
	int32_t number;
	uint64_t length;
};

#endif
