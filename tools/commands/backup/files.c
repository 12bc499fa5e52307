/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/util/files.h"
#include "tools/commands/backup/files.h"
#include "tools/output/messages.h"

#define MAX_FILE_SIZE ((size_t)1 << 30)
#define WINDOWS "windows"

/* The cables come before the incidents, as when a manager saves them. */
const char *const ibpm_kept_files[] = { "mutes",     "cables",
					"incidents", "last-baseline.csv",
					"modules",   IBPM_NOTIFICATIONS_FILE,
					WINDOWS,     NULL };

static volatile sig_atomic_t stop_signal;

struct ibpm_path ibpm_path_with(const char *path, const char *ending)
{
	struct ibpm_path result;

	if (snprintf(result.text, PATH_MAX, "%s%s", path, ending) >= PATH_MAX)
		ibpm_die(IBPM_EXIT_USAGE, "the path %.100s... is too long", path);
	return result;
}

struct ibpm_path ibpm_path(const char *folder, const char *name)
{
	return ibpm_path_with(ibpm_path_with(folder, "/").text, name);
}

struct ibpm_path ibpm_folder_of(const char *path)
{
	struct ibpm_path copy = ibpm_path_with(path, "");

	return ibpm_path_with(dirname(copy.text), "");
}

bool ibpm_exists(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0;
}

/* A manager replaces its files in one step, so each is read whole. It may also delete one. */
static int copy_file(const char *from, const char *to, struct ibpm_error *error)
{
	struct iovec contents;
	int result;

	contents.iov_base = ibpm_file_read(from, MAX_FILE_SIZE, &contents.iov_len, error);
	if (!contents.iov_base)
		return errno == ENOENT ? 0 : -1;
	result = ibpm_file_replace(to, "new", &contents, 1, true, error);
	free(contents.iov_base);
	return result < 0 ? -1 : ibpm_check_stop(error);
}

static bool is_window(const char *name)
{
	const char *ending = strrchr(name, '.');

	return ending && (strcmp(ending, ".window") == 0 || strcmp(ending, ".run") == 0);
}

static int copy_windows(const char *from, const char *to, struct ibpm_error *error)
{
	DIR *folder = ibpm_open_folder(from, error);
	const struct dirent *entry;
	int result;

	if (!folder)
		return errno == ENOENT ? 0 : ibpm_fail_because(error, "cannot read %s", from);
	result = ibpm_make_folder(to, error);
	/* cppcheck-suppress readdirCalled */
	while (result == 0 && (entry = readdir(folder)))
		if (is_window(entry->d_name))
			result = copy_file(ibpm_path(from, entry->d_name).text,
					   ibpm_path(to, entry->d_name).text, error);
	closedir(folder);
	return result;
}

int ibpm_copy_kept_files(const char *from, const char *to, struct ibpm_error *error)
{
	for (const char *const *name = ibpm_kept_files; *name; name++)
		if ((strcmp(*name, WINDOWS) == 0 ? copy_windows : copy_file)(
			    ibpm_path(from, *name).text, ibpm_path(to, *name).text, error) < 0)
			return -1;
	return 0;
}

int ibpm_sync(const char *path, struct ibpm_error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	int result = fd < 0 || (fsync(fd) < 0 && errno != EINVAL)
			     ? ibpm_fail_errno(error, "cannot write %s", path)
			     : 0;

	ibpm_close(fd);
	return result;
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
			__attribute__((unused)) int type, __attribute__((unused)) struct FTW *place)
{
	return remove(path);
}

void ibpm_remove_tree(const char *path)
{
	nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static void note_signal(int number)
{
	stop_signal = number;
}

void ibpm_catch_stop_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };

	for (size_t i = 0; i < IBPM_COUNT(signals); i++)
		if (signal(signals[i], note_signal) == SIG_IGN) /* as under nohup */
			signal(signals[i], SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

int ibpm_check_stop(struct ibpm_error *error)
{
	return stop_signal ? ibpm_fail(error, "stopped by a signal: %s", strsignal(stop_signal))
			   : 0;
}
