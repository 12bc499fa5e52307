/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm backup */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/util/files.h"
#include "tools/commands/backup/database.h"
#include "tools/commands/backup/files.h"
#include "tools/commands/backup/places.h"

/* The folder stays open and locked, so that a second backup cannot take this one for a leftover. */
static DIR *claim(const char *path)
{
	struct ibpm_error error;
	const struct dirent *entry;
	DIR *folder = ibpm_make_folder(path, &error) == 0 ? ibpm_open_folder(path, &error) : NULL;

	if (!folder)
		ibpm_die(IBPM_EXIT_FAILED, "cannot use %s: %s", path, error.text);
	else if (flock(dirfd(folder), LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		ibpm_die(IBPM_EXIT_FAILED, "another backup is writing to %s", path);
	/* cppcheck-suppress [readdirCalled,nullPointerRedundantCheck] */
	while ((entry = readdir(folder)))
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
		    strcmp(entry->d_name, IBPM_UNFINISHED) != 0 &&
		    strcmp(entry->d_name, "lost+found") != 0)
			ibpm_die(
				IBPM_EXIT_FAILED,
				"%s is not empty, and a backup replaces nothing; name a new folder",
				path);
	return folder;
}

/* The small files come last, so that they are at least as new as the database. */
static int copy(const struct ibpm_locations *places, const char *to, struct ibpm_error *error)
{
	ibpm_remove_tree(to);
	if (ibpm_make_folder(to, error) < 0)
		return ibpm_fail_because(error, "cannot create %s", to);
	if (*places->database &&
	    ibpm_copy_database(places->database, ibpm_path(to, IBPM_DATABASE_FILE).text, error) < 0)
		return -1;
	if (ibpm_copy_kept_files(places->state_dir, to, error) < 0)
		return -1;
	return ibpm_locations_write(places, to, error);
}

/* Without `from`, takes the name away again. */
static int move_out(const char *from, const char *to, const char *name, struct ibpm_error *error)
{
	if (!from)
		ibpm_remove_tree(ibpm_path(to, name).text);
	else if (rename(ibpm_path(from, name).text, ibpm_path(to, name).text) < 0 &&
		 errno != ENOENT)
		return ibpm_fail_errno(error, "cannot move %s into %s", name, to);
	return 0;
}

/* A folder is a backup once it has the locations. */
static int move_all_out(const char *from, const char *to, struct ibpm_error *error)
{
	for (const char *const *name = ibpm_kept_files; *name; name++)
		if (move_out(from, to, *name, error) < 0)
			return -1;
	if (move_out(from, to, IBPM_DATABASE_FILE, error) < 0)
		return -1;
	return move_out(from, to, IBPM_LOCATIONS_FILE, error);
}

static void check_places(struct ibpm_locations *places, const struct ibpm_cli *cli)
{
	if (access(places->state_dir, F_OK) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "cannot read the state_dir %s: %s; see --state-dir",
			 places->state_dir, strerror(errno));
	if (ibpm_flag(cli, "db") || access(places->database, F_OK) == 0 || errno != ENOENT)
		return;
	if (!ibpm_exists(ibpm_path(places->state_dir, "state_dir.lock").text))
		ibpm_die(IBPM_EXIT_FAILED, "no manager has used %s; see --state-dir",
			 places->state_dir);
	ibpm_warn("warning: there is no database at %s, so the backup has no history",
		  places->database);
	places->database[0] = '\0';
}

static int run(const struct ibpm_cli *cli)
{
	const char *path = cli->arguments[0];
	const struct ibpm_path unfinished = ibpm_path(path, IBPM_UNFINISHED);
	bool is_new = !ibpm_exists(path);
	struct ibpm_error error, ignored;
	struct ibpm_locations places;
	DIR *folder;
	int result;

	ibpm_find_places(&places, cli, NULL);
	check_places(&places, cli);
	ibpm_catch_stop_signals();
	folder = claim(path);
	ibpm_follow_all_links(false); /* state_dir may be another user's */
	result = copy(&places, unfinished.text, &error);
	if (result == 0)
		result = move_all_out(unfinished.text, path, &error);
	ibpm_remove_tree(unfinished.text);
	if (result == 0)
		result = ibpm_sync(path, &error);
	if (result < 0)
		move_all_out(NULL, path, &ignored);
	if (result < 0 && is_new)
		rmdir(path);
	closedir(folder);
	if (result < 0)
		ibpm_die(IBPM_EXIT_FAILED, "no backup was made: %s", error.text);
	ibpm_warn("backed up %s to %s", places.state_dir, path);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_backup_command = {
	.name = "backup",
	.usage = "DIR",
	.summary = "copy the database, windows, mutes and incidents, while sweeping goes on",
	.help = "DIR must be new or empty. It gets ibpm.db, which sqlite3 and --db open, beside what\n"
		"operators have told ibpm. A backup that fails leaves nothing behind. It needs root, or\n"
		"the manager's user.\n\n"
		"Example: ibpm backup /srv/backup/ibpm-$(date +%F)\n",
	.flags = (const struct ibpm_flag[]){ IBPM_STATE_DIR_FLAG, { 0 } },
	.least_arguments = 1,
	.most_arguments = 1,
	.run = run,
};
