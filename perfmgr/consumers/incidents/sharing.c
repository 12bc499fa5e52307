/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/files.h"
#include "perfmgr/consumers/incidents/internal.h"
#include "perfmgr/consumers/incidents/sharing.h"
#include "perfmgr/control/requests.h"

/* The last one says when all were saved, so it must not arrive before the others. */
static const char *const names[] = { IBPM_CABLES_FILE, IBPM_MUTES_FILE, IBPM_NOTIFICATIONS_FILE,
				     IBPM_INCIDENTS_FILE };

struct sharer {
	const struct ibpm_host *services;
	struct ibpm_sharing *sharing;
	const char *own, *shared;
	char copy[PATH_MAX];
	/* The files as they were when they were last copied. */
	struct stat fetched[IBPM_COUNT(names)], sent[IBPM_COUNT(names)];
	int64_t sent_ns; /* when the state that was last sent had been saved */
};

static int copy_file(const char *from, const char *to, const char *name, struct stat *seen,
		     struct ibpm_error *error)
{
	char path[PATH_MAX];
	struct iovec bytes;
	int result = -1;

	snprintf(path, sizeof(path), "%s/%s", from, name);
	if (!ibpm_file_changed(path, seen))
		return 0;
	bytes.iov_base = ibpm_file_read(path, IBPM_MOST_SAVED_BYTES, &bytes.iov_len, error);
	if (!bytes.iov_base && errno == ENOENT)
		return 0;
	snprintf(path, sizeof(path), "%s/%s", to, name);
	if (bytes.iov_base)
		result = ibpm_file_replace(path, "new", &bytes, 1, true, error);
	free(bytes.iov_base);
	if (result < 0)
		*seen = (struct stat){ 0 };
	return result;
}

static int copy_files(const char *from, const char *to, struct stat *seen, struct ibpm_error *error)
{
	if (ibpm_make_folder(to, error) < 0)
		return ibpm_fail_because(error, "cannot create %s", to);
	for (size_t i = 0; i < IBPM_COUNT(names); i++)
		if (copy_file(from, to, names[i], &seen[i], error) < 0)
			return -1;
	return 0;
}

static int fetch(struct sharer *sharer, struct ibpm_error *error)
{
	if (copy_files(sharer->shared, sharer->copy, sharer->fetched, error) < 0)
		return -1;
	sharer->sharing->fetched_ns = ibpm_saved_at(sharer->copy, error);
	return 0;
}

static int send(struct sharer *sharer, int64_t shared_ns, struct ibpm_error *error)
{
	int result;

	if (shared_ns != sharer->sent_ns)
		memset(sharer->sent, 0, sizeof(sharer->sent));
	result = copy_files(sharer->own, sharer->shared, sharer->sent, error);
	if (result == 0)
		sharer->sent_ns = ibpm_saved_at(sharer->shared, error);
	return result;
}

static bool is_same_folder(const char *one, const char *other)
{
	struct stat a, b;

	return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

/* Nothing is written over a state that could not be read, or that this master has not taken in. */
static void flush(void *context)
{
	struct sharer *sharer = context;
	struct ibpm_error error;
	int64_t known_ns = sharer->sharing->known_ns;
	int64_t shared_ns = ibpm_saved_at(sharer->shared, &error);
	int result = shared_ns < 0 ? -1 : 0;

	if (is_same_folder(sharer->own, sharer->shared))
		result = ibpm_fail(&error, "it is state_dir, which each manager needs for itself");
	else if (shared_ns > known_ns && shared_ns != sharer->sent_ns)
		result = fetch(sharer, &error);
	else if (shared_ns >= 0 && known_ns && ibpm_saved_at(sharer->own, &error) >= shared_ns)
		result = send(sharer, shared_ns, &error);
	sharer->sharing->has_looked = true;
	sharer->services->set_fault(sharer->services, result < 0 ? error.text : NULL);
}

static int open_sharer(const struct ibpm_host *services, void **context)
{
	struct sharer *sharer = calloc(1, sizeof(*sharer));

	if (!sharer) {
		services->set_fault(services, "out of memory");
		return -1;
	}
	sharer->services = services;
	sharer->sharing = *context;
	sharer->own = services->option(services, "state_dir");
	sharer->shared = services->option(services, "shared_dir");
	snprintf(sharer->copy, sizeof(sharer->copy), "%s/" IBPM_SHARED_COPY, sharer->own);
	*context = sharer;
	return 0;
}

static void close_sharer(void *context)
{
	struct sharer *sharer = context;

	flush(sharer);
	sharer->sharing->has_looked = false;
	free(sharer);
}

/* A new table only wakes it, so that a change is sent at once. */
static void take_table(__attribute__((unused)) void *context,
		       __attribute__((unused)) const struct ibpm_state_table *table)
{
}

const struct ibpm_plugin ibpm_sharer = {
	IBPM_PLUGIN_HEADER,
	.open = open_sharer,
	.flush = flush,
	.close = close_sharer,
	.tables = (const char *const[]){ IBPM_INCIDENTS_TABLE, IBPM_SM_STATE_TABLE, NULL },
	.table = take_table,
};
