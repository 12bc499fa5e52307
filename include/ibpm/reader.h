/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Reads the manager's snapshot file, with no lock and no privilege; ibpm-reader(3) is its manual.
 * One thread may use a reader at a time.
 */
#ifndef IBPM_READER_H
#define IBPM_READER_H

#include <ibpm/snapshot.h>
#include <ibpm/table.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct ibpm_reader;

/* NULL stands for $IBPM_RUN_DIR, or else /run/ibpm. The folder need not exist yet. */
struct ibpm_reader *ibpm_reader_open(const char *run_dir);
void ibpm_reader_close(struct ibpm_reader *reader);

/*
 * Maps the newest snapshot until the next load, wait or close, and checks only its header. That
 * is enough for ibpm_snapshot_find(); check other records before using them.
 */
const struct ibpm_snapshot *ibpm_reader_load(struct ibpm_reader *reader);
/* Checks one port, its totals and its node, but not its peer's record. */
const struct ibpm_port *ibpm_reader_port(struct ibpm_reader *reader, uint32_t index);
/* Checks every record, after which all of snapshot.h is safe. */
int ibpm_reader_check(struct ibpm_reader *reader);

/*
 * Lets go of the snapshot, and waits for another file than the one last loaded: 1 if there is
 * one, 0 after timeout_ms (negative: never), -1 with EINTR for a signal.
 */
int ibpm_reader_wait(struct ibpm_reader *reader, int timeout_ms);

/*
 * The newest state table of that name, checked, until the next call of this or close. It fails
 * with ENOENT if the manager has published none.
 */
const struct ibpm_state_table *ibpm_reader_table(struct ibpm_reader *reader, const char *name);

/* Why the last call that returned NULL or -1 did, for people. */
const char *ibpm_reader_error(const struct ibpm_reader *reader);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
