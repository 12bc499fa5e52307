/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The runs of measuring windows, from their events and their files. Either may be missing: events
 * are pruned, files are deleted, and a copy of the database may have come without them.
 */
#ifndef IBPM_QUERY_WINDOWS_RUNS_H
#define IBPM_QUERY_WINDOWS_RUNS_H

#include <ibpm/events.h>

#include "common/window/folder.h"
#include "tools/query/database.h"

enum ibpm_run_state {
	IBPM_RUN_RUNNING,
	IBPM_RUN_STOPPED,
	IBPM_RUN_DELETED, /* this and the next: while it ran */
	IBPM_RUN_EXPIRED,
	IBPM_RUN_UNKNOWN,
};

/* From its stop's event. */
struct ibpm_run_summary {
	bool is_known, is_incomplete;
	int64_t xmit_bytes, rcv_bytes, errors, peer_errors;
	double evenness; /* 0 if it has none */
};

struct ibpm_run {
	/*
	 * Without a file, only the name, owner, ports and times are set. A time that is not known
	 * is 0, and stopped_ns is also that of a deletion or expiry.
	 */
	struct ibpm_window_file file;
	bool has_file;
	enum ibpm_run_state state;
	int64_t host_count; /* -1 if it is not known */
	char *hosts;	    /* a host list, or NULL */
	struct ibpm_run_summary summary;
};

struct ibpm_runs {
	struct ibpm_run *items;
	size_t count;
};

/*
 * The runs that overlap the span, newest first, as they were at its end. Release them after -1 too.
 */
int ibpm_query_runs(struct ibpm_db *db, const char *folder, struct ibpm_span span,
		    struct ibpm_runs *runs, struct ibpm_error *error);
void ibpm_runs_release(struct ibpm_runs *runs);

const char *ibpm_run_state_name(enum ibpm_run_state state);

#endif
