/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The store as bytes on a disk: a snapshot, a struct ibpm_saved, then the last raw readings: packed
 * for each port, and then those that did not fit. The first release wrote each port's whole. In the
 * middle of a sweep the snapshot still has the last sweep's totals, so the ports' newer records
 * follow at the end. A reader skips whatever comes after those. A journal adds single ports to one
 * such file. Nothing here touches a file.
 */
#ifndef IBPM_PERSIST_SAVED_H
#define IBPM_PERSIST_SAVED_H

#include <sys/uio.h>

#include "perfmgr/store/store.h"

#define IBPM_BOOT_ID_SIZE 40

struct ibpm_saved {
	uint64_t checksum; /* of the whole file but this field and the next */
	uint64_t clean;	   /* IBPM_SAVED_CLEAN: the manager stopped, and nothing came after this */
	uint64_t serial;   /* rises with every file written */
	uint32_t size;
	uint32_t raw_stride;
	char boot_id[IBPM_BOOT_ID_SIZE];
	/* The first release's struct ends here. */
	uint32_t has_newer_records;
	uint32_t link_events_wait; /* some had not been stored when this was written */
	uint32_t packed_stride;	   /* 0 if no readings are packed */
	uint32_t whole_count;	   /* of readings that follow the packed ones */
};

#define IBPM_SAVED_PARTS 5

#define IBPM_SAVED_CLEAN UINT64_C(0x636c65616e656e64)

struct ibpm_journal_entry {
	uint64_t checksum;
	uint64_t file_checksum; /* names the file that this adds to */
	uint64_t index;
	struct ibpm_record record;
	struct ibpm_raw raw;
};

/* Completes `saved`, and points `parts` at the file's contents. `shown` has the store's ports. */
void ibpm_saved_encode(const struct ibpm_store *store, const struct ibpm_snapshot *shown,
		       struct ibpm_saved *saved, struct iovec parts[IBPM_SAVED_PARTS]);

void ibpm_journal_encode(const struct ibpm_store *store, uint32_t index, uint64_t file_checksum,
			 struct ibpm_journal_entry *entry);

/*
 * Builds a store from a file and its journal. Returns 0, or 1 if the journal is damaged and only
 * its start was applied. With -1, errno is EBADMSG for damage, ENOTSUP for a later format, or
 * ENOMEM.
 */
int ibpm_saved_decode(struct ibpm_store *store, size_t note_size, struct ibpm_saved *saved,
		      struct iovec file, struct iovec journal, struct ibpm_error *error);

#endif
