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
 * Unmaps the snapshot, and waits until the file last loaded is replaced. Returns 1 if it was, 0
 * after timeout_ms (negative: no limit), and -1 with EINTR for a signal.
 */
int ibpm_reader_wait(struct ibpm_reader *reader, int timeout_ms);

/*
 * Returns the newest state table of that name, checked. It is valid until the next call of this
 * function or of close. Fails with ENOENT if the manager has published none.
 */
const struct ibpm_state_table *ibpm_reader_table(struct ibpm_reader *reader, const char *name);

/* The reason for the last failure (NULL or -1), as a message for people. */
const char *ibpm_reader_error(const struct ibpm_reader *reader);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
