/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/snapshot/check.h"
#include "common/util/files.h"
#include "perfmgr/persist/folder_lock.h"
#include "perfmgr/persist/renewed_file.h"
#include "perfmgr/persist/saved.h"
#include "perfmgr/persist/state.h"

#define TOTALS_FILE "totals"
#define MAX_FILE_SIZE ((size_t)IBPM_MAX_PORTS * 1536)
#define MAX_JOURNAL_SIZE (16 << 20) /* past this, a whole snapshot is written instead */

struct ibpm_state {
	struct ibpm_renewed_file snapshot;
	char journal_path[PATH_MAX];
	char totals_path[PATH_MAX];
	int lock;
	int journal;
	off_t journal_size;
	struct ibpm_saved saved; /* of the last snapshot file */
	bool published;		 /* that file is in place, with this topology and epoch */
	uint64_t topology;
	uint64_t epoch;
	bool marked_clean; /* the copy in state_dir has IBPM_SAVED_CLEAN */
};

/* A saved store that may be restored. */
struct candidate {
	struct ibpm_store store;
	struct ibpm_saved saved;
	bool journal_is_damaged;
};

static void read_boot_id(char boot_id[IBPM_BOOT_ID_SIZE])
{
	int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);

	/* Without a boot id, no file is taken to be from this boot. */
	if (fd < 0 || read(fd, boot_id, IBPM_BOOT_ID_SIZE - 1) <= 0)
		snprintf(boot_id, IBPM_BOOT_ID_SIZE, "%lld", (long long)ibpm_wall_ns());
	if (fd >= 0)
		close(fd);
}

struct ibpm_state *ibpm_state_open(const char *run_dir, const char *state_dir,
				   struct ibpm_error *error)
{
	struct ibpm_state *state = calloc(1, sizeof(*state));

	if (!state) {
		ibpm_fail(error, "out of memory");
		return NULL;
	}
	snprintf(state->snapshot.path, PATH_MAX, "%s/" IBPM_SNAPSHOT_FILE, run_dir);
	snprintf(state->journal_path, PATH_MAX, "%s/journal", run_dir);
	snprintf(state->totals_path, PATH_MAX, "%s/" TOTALS_FILE, state_dir);
	read_boot_id(state->saved.boot_id);
	state->saved.serial = (uint64_t)ibpm_wall_ns(); /* above any file that is not restored */
	state->journal = -1;
	state->lock = ibpm_folder_lock("state_dir", state_dir, error);
	if (state->lock >= 0) {
		state->journal = ibpm_open(state->journal_path, O_WRONLY | O_CREAT | O_NOFOLLOW,
					   0644, error);
		if (state->journal >= 0)
			return state;
		ibpm_fail_because(error, "cannot write %s", state->journal_path);
	}
	ibpm_state_close(state);
	return NULL;
}

void ibpm_state_close(struct ibpm_state *state)
{
	if (!state)
		return;
	ibpm_renewed_file_release(&state->snapshot);
	if (state->journal >= 0)
		close(state->journal);
	if (state->lock >= 0)
		close(state->lock);
	free(state);
}

bool ibpm_state_is_held(const struct ibpm_state *state)
{
	return ibpm_folder_lock_is_held(state->lock);
}

static void name_aside(char aside[PATH_MAX], const char *path)
{
	snprintf(aside, PATH_MAX, "%s.damaged-%lld", path, (long long)(ibpm_wall_ns() / IBPM_MS));
}

static int keep_aside(const char *path, struct ibpm_error *set_aside, struct ibpm_error *error)
{
	const struct ibpm_error reason = *error;
	char aside[PATH_MAX];

	name_aside(aside, path);
	if (ibpm_rename(path, aside, error) < 0)
		return ibpm_fail_because(error, "%s is unusable and cannot be moved aside", path);
	ibpm_fail(set_aside, "cannot use %s: %s; kept as %s", path, reason.text, aside);
	return 0;
}

/* Leaves the candidate's store empty if there is no usable file. */
static int load(struct candidate *candidate, const char *path, struct iovec journal,
		size_t note_size, struct ibpm_error *set_aside, struct ibpm_error *error)
{
	struct iovec file;
	int result = -1, cause;

	file.iov_base = ibpm_file_read(path, MAX_FILE_SIZE, &file.iov_len, error);
	if (file.iov_base)
		result = ibpm_saved_decode(&candidate->store, note_size, &candidate->saved, file,
					   journal, error);
	cause = errno;
	free(file.iov_base);
	candidate->journal_is_damaged = result > 0;
	if (result >= 0 || cause == ENOENT)
		return 0;
	if (cause == ENOMEM || cause == EMFILE || cause == ENFILE)
		return -1;
	return keep_aside(path, set_aside, error);
}

static int keep_journal_aside(const struct ibpm_state *state, struct iovec journal,
			      struct ibpm_error *set_aside, struct ibpm_error *error)
{
	char aside[PATH_MAX];

	name_aside(aside, state->journal_path);
	ibpm_fail(set_aside, "part of %s is damaged; kept as %s", state->journal_path, aside);
	return ibpm_file_replace(aside, "new", &journal, 1, false, error);
}

static bool is_newer(const struct candidate *a, const struct candidate *b)
{
	if (!a->store.now || !b->store.now)
		return a->store.now;
	if (a->store.now->epoch != b->store.now->epoch)
		return a->store.now->epoch > b->store.now->epoch;
	return a->saved.serial > b->saved.serial;
}

static int adopt_newest(struct ibpm_state *state, struct ibpm_store *store, struct candidate *run,
			struct candidate *copy)
{
	struct candidate *best = is_newer(copy, run) ? copy : run;
	bool same_boot = memcmp(best->saved.boot_id, state->saved.boot_id, IBPM_BOOT_ID_SIZE) == 0;

	if (!best->store.now)
		return 0;
	ibpm_store_release(store);
	*store = best->store;
	best->store = (struct ibpm_store){ 0 };
	state->saved.serial = IBPM_MAX(state->saved.serial, best->saved.serial);
	state->saved.link_events_wait = best->saved.link_events_wait;
	if (!same_boot) /* long past on any monotonic clock */
		store->times->fresh_until_ns = 1;
	for (uint32_t i = 0; i < store->record_count; i++) {
		struct ibpm_port *port = &store->records[i].port;

		port->stale = 1;
		store->unread[i] = IBPM_UNREAD_RESTART;
		if (!same_boot) { /* the monotonic clock has started again */
			port->series = 0;
			port->earlier.mono_ns = 0;
			port->stuck_ns = 0;
		}
	}
	return best == run ? same_boot && !run->journal_is_damaged
			   : best->saved.clean == IBPM_SAVED_CLEAN;
}

int ibpm_state_restore(struct ibpm_state *state, struct ibpm_store *store,
		       struct ibpm_error *set_aside, struct ibpm_error *error)
{
	struct candidate run = { 0 }, copy = { 0 };
	struct iovec journal = { 0 }, none = { 0 };
	int result = -1;

	journal.iov_base = ibpm_file_read(state->journal_path, 2 * (size_t)MAX_JOURNAL_SIZE,
					  &journal.iov_len, error);
	if ((journal.iov_base || errno == EFBIG) &&
	    load(&run, state->snapshot.path, journal, store->note_size, set_aside, error) == 0 &&
	    load(&copy, state->totals_path, none, store->note_size, set_aside, error) == 0 &&
	    (!run.journal_is_damaged ||
	     keep_journal_aside(state, journal, set_aside, error) == 0)) {
		state->marked_clean = copy.store.now && copy.saved.clean;
		result = adopt_newest(state, store, &run, &copy);
	}
	free(journal.iov_base);
	ibpm_store_release(&run.store);
	ibpm_store_release(&copy.store);
	return result;
}

static int clear_mark(const struct ibpm_state *state, struct ibpm_error *error)
{
	int fd = ibpm_open(state->totals_path, O_RDWR, 0, error);
	const uint64_t not_clean = 0;
	struct ibpm_snapshot header;
	int result = 0;

	if (fd < 0)
		return ibpm_fail_because(error, "cannot write %s", state->totals_path);
	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    pwrite(fd, &not_clean, sizeof(not_clean),
		   (off_t)(header.size + offsetof(struct ibpm_saved, clean))) < 0 ||
	    fsync(fd) < 0)
		result = ibpm_fail_errno(error, "cannot write %s", state->totals_path);
	close(fd);
	return result;
}

bool ibpm_state_link_events_wait(const struct ibpm_state *state)
{
	return state->saved.link_events_wait;
}

void ibpm_state_set_link_events_wait(struct ibpm_state *state, bool wait)
{
	state->saved.link_events_wait = wait;
}

int ibpm_state_unmark_clean(struct ibpm_state *state, struct ibpm_error *error)
{
	return state->marked_clean ? clear_mark(state, error) : 0;
}

int ibpm_state_publish(struct ibpm_state *state, const struct ibpm_store *store,
		       const struct ibpm_snapshot *shown, struct ibpm_error *error)
{
	struct ibpm_error ignored;
	struct iovec parts[IBPM_SAVED_PARTS];

	state->saved.serial++;
	ibpm_saved_encode(store, shown, &state->saved, parts);
	state->published =
		ibpm_renewed_file_write(&state->snapshot, parts, IBPM_SAVED_PARTS, error) == 0;
	if (!state->published)
		return ibpm_unlink(state->snapshot.path, &ignored) == 0 || errno == ENOENT ? 1 : -1;
	state->topology = store->now->topology;
	state->epoch = store->now->epoch;
	state->journal_size = 0;
	/* If this fails, the old entries name another file and do no harm. */
	if (ftruncate(state->journal, 0) < 0)
		errno = 0;
	return 0;
}

bool ibpm_state_prepare(struct ibpm_state *state)
{
	return ibpm_renewed_file_prepare(&state->snapshot);
}

int ibpm_state_record(struct ibpm_state *state, const struct ibpm_store *store, uint32_t index,
		      struct ibpm_error *error)
{
	struct ibpm_journal_entry entry;

	if (!state->published)
		return ibpm_fail(error, "cannot write %s", state->snapshot.path);
	if (state->topology != store->now->topology || state->epoch != store->now->epoch ||
	    state->journal_size >= MAX_JOURNAL_SIZE)
		return 1;
	ibpm_journal_encode(store, index, state->saved.checksum, &entry);
	errno = ENOSPC; /* what a short write means */
	if (pwrite(state->journal, &entry, sizeof(entry), state->journal_size) != sizeof(entry))
		return ibpm_fail_errno(error, "cannot write %s", state->journal_path);
	state->journal_size += (off_t)sizeof(entry);
	return 0;
}

int ibpm_state_save_final(struct ibpm_state *state, const struct ibpm_store *store,
			  struct ibpm_error *error)
{
	struct ibpm_saved saved = state->saved;
	struct iovec parts[IBPM_SAVED_PARTS];

	saved.serial++;
	saved.clean = IBPM_SAVED_CLEAN;
	ibpm_saved_encode(store, store->now, &saved, parts);
	return ibpm_file_replace(state->totals_path, "last", parts, IBPM_SAVED_PARTS, true, error);
}

int ibpm_state_copy(const char *run_dir, const char *state_dir, struct ibpm_error *error)
{
	char from[PATH_MAX], to[PATH_MAX];
	struct iovec file = { MAP_FAILED, 0 };
	struct stat status;
	int fd, result;

	snprintf(from, sizeof(from), "%s/" IBPM_SNAPSHOT_FILE, run_dir);
	snprintf(to, sizeof(to), "%s/" TOTALS_FILE, state_dir);
	fd = ibpm_open(from, O_RDONLY, 0, error);
	if (fd < 0)
		return ibpm_fail_because(error, "cannot read %s", from);
	/* The copy is readable by all, so it must not be of another file that was put there. */
	if (ibpm_file_has_magic(fd, IBPM_SNAPSHOT_MAGIC) && fstat(fd, &status) == 0) {
		/* Only the kernel reads this mapping, so a truncated file raises no signal. */
		file.iov_len = (size_t)status.st_size;
		file.iov_base = mmap(NULL, file.iov_len, PROT_READ, MAP_SHARED, fd, 0);
	}
	if (file.iov_base == MAP_FAILED) {
		result = ibpm_fail_errno(error, "cannot read %s", from);
	} else {
		result = ibpm_file_replace(to, "new", &file, 1, true, error);
		munmap(file.iov_base, file.iov_len);
	}
	close(fd);
	return result;
}
